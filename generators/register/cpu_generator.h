// What the CPU generators share. They see both an algorithm and a schedule.
#pragma once

#include <Halide.h>

#include "generators/compile/table.h"
#include "generators/math/float_formats.h"
#include "schedules/cpu/prefetch.h"
#include "schedules/knobs.h"

namespace sylvite::generators {

using algorithms::Format;
using Halide::Buffer;
using Halide::Expr;
using Halide::Func;
using Halide::GeneratorParam;
using Halide::Var;

template <int Rank> using AnyBuffer = Buffer<void, Rank>;

template <class Derived> class CpuGenerator : public Halide::Generator<Derived> {
public:
    GeneratorParam<int> vector_bytes{"vector_bytes", 0, 0, 256};
    GeneratorParam<int> unroll{"unroll", 1, 1, 16};
    GeneratorParam<int> prefetch_bytes{"prefetch_bytes", 0, 0, 1 << 20};

protected:
    [[nodiscard]] schedules::CpuKnobs knobs() const {
        return {vector_bytes, unroll, prefetch_bytes};
    }

    template <class T> static std::string name_of(const Halide::GeneratorInput<T> &input) {
        return Halide::ImageParam(input).name();
    }
    template <class T> static std::string name_of(const Halide::GeneratorOutput<T> &output) {
        return Func(output).name();
    }

    // Prefetches these buffers as far ahead as the knob says. Call it once outputs are defined.
    template <class... Buffers> void prefetch(const Buffers &...buffers) {
        prefetch_by({{name_of(buffers), static_cast<int>(prefetch_bytes)}...});
    }

    // The same with given distances; the knob only turns it on.
    void prefetch_by(const schedules::PrefetchDistances &distances) {
        if (prefetch_bytes != 0) {
            schedules::prefetch_ahead(this->get_pipeline(), distances);
        }
    }

    // The runtime's buffers start at index 0 along every axis.
    template <class... Buffers> static void start_at_zero(Buffers &...buffers) {
        const auto constrain = [](auto &buffer) {
            for (int axis = 0; axis < buffer.dimensions(); ++axis) {
                buffer.dim(axis).set_min(0);
            }
        };
        (constrain(buffers), ...);
    }

    // Halide assumes a unit stride along the first axis unless told otherwise.
    template <class... Buffers> static void allow_any_strides(Buffers &...buffers) {
        start_at_zero(buffers...);
        (buffers.dim(0).set_stride(Expr()), ...);
    }

    // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): FixedGenerator lies between.
    CpuGenerator() = default;
};

// Moves elements of any type from its `x` to its `out`, as unsigned integers of their width.
template <class Derived> class Mover : public CpuGenerator<Derived> {
public:
    GeneratorParam<int> bits{"bits", 32};

    void configure() {
        auto &own = static_cast<Derived &>(*this);
        own.x.set_type(Halide::UInt(bits));
        own.out.set_type(Halide::UInt(bits));
    }

private:
    friend Derived;
    Mover() = default;
};

}  // namespace sylvite::generators
