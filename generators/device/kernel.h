// The parts from which every GPU kernel is composed: a thread's place in the box, the operands'
// elements, and the stages that a schedule receives.
#pragma once

#include <functional>
#include <vector>

#include "generators/device/scalars.h"

namespace sylvite::algorithms::gpu {

using device::Arguments;
using device::Constants;

// An intermediate result, as a function of (item, lane, group).
struct Stage {
    enum Readers : uint8_t {
        kNextStep,      // Only its own thread reads it, before any exchange with others.
        kAfterBarrier,  // Only its own thread reads it, but also after an exchange.
        kWorkgroup      // Other lanes read it.
    };
    Func func;
    Readers readers;
    int most_items;
};

// The functions that define kernels fill in a blank one, which the schedule's knobs have sized.
struct Kernel {
    explicit Kernel(int workgroup_size) : lanes(workgroup_size) {}

    int lanes;
    Var item{"item"};
    Var lane{"lane"};
    Var group{"group"};
    std::vector<Stage> stages;
    Func output{kOperandPrefix + std::string("0")};
    Halide::RDom work;  // Over items, lanes and groups. No two points write one element.

    // The index of a thread that has a place in the box to itself.
    [[nodiscard]] Expr thread() const { return word(group * lanes + lane); }

    Func stage(const std::vector<Expr> &values, Stage::Readers readers, int most_items) {
        Func func("stage");
        func(item, lane, group) = Halide::Tuple(values);
        stages.push_back({func, readers, most_items});
        return func;
    }

    // A stage's values for this thread and item, or another item.
    [[nodiscard]] Halide::Tuple own(const Func &func) const { return own(func, item); }
    [[nodiscard]] Halide::Tuple own(const Func &func, const Expr &which) const {
        return values_of(func(which, lane, group));
    }

    // Those of another lane, which must be one of the workgroup's.
    [[nodiscard]] Halide::Tuple of_lane(const Func &func, const Expr &which,
                                        const Expr &other) const {
        const Expr index = Halide::cast<int32_t>(other);
        return values_of(func(which, Halide::unsafe_promise_clamped(index, 0, lanes - 1), group));
    }

    static Halide::Tuple values_of(const Halide::FuncRef &call) {
        return call.size() == 1 ? Halide::Tuple(Expr(call)) : Halide::Tuple(call);
    }

    // `value`, worked out for all of a thread's items before it goes on.
    Expr for_all_items(const Expr &value) {
        return own(stage({value}, Stage::kNextStep, device::kMaxItems))[0];
    }

    // Writes `value` at `address` where `wanted`, for the first `items` items of each thread.
    // The wanted items of a thread come before its others.
    void store(const Expr &value, const Expr &address, const Expr &wanted, const Expr &items) {
        static const Halide::Param<int32_t> groups("groups");
        Func write("write");
        write(item, lane, group) = {value, address, wanted};
        work = Halide::RDom(0, items, 0, lanes, 0, groups, "work");
        const Halide::FuncRef at = write(work.x, work.y, work.z);
        work.where(at[2]);
        output(Var("address")) = Halide::undef(value.type());
        output(as_index(at[1])) = at[0];
    }

    // A binding is under 2^30 bytes. Halide drops a promise that it can prove, such as a looser one
    // about a quarter of a word, and then finds no bounds.
    static constexpr int kLastIndex = (1 << 30) - 2;
    static Expr as_index(const Expr &address) {
        return Halide::unsafe_promise_clamped(Halide::cast<int32_t>(address), 0, kLastIndex);
    }
};

inline Expr items() { return constant(&Constants::items); }
inline Expr is_set(int32_t Constants::*flag) { return constant(flag) != 0; }

// An Affine in Arguments.
struct AffineMap {
    Expr offset;
    std::vector<Expr> stride;

    template <class Field> AffineMap(Field Arguments::*field, int index) {
        const int first = index * (device::kBoxRank + 1);
        offset = argument(field, first);
        for (int d = 0; d < device::kBoxRank; ++d) {
            stride.push_back(argument(field, first + 1 + d));
        }
    }
};

inline AffineMap operand_map(int operand) { return {&Arguments::operand, operand}; }
inline AffineMap position_map() { return {&Arguments::position, 0}; }
inline Expr axis_stride(int operand) { return argument(&Arguments::axis_stride, operand); }

inline Expr is_item_dimension(int d) { return constant(&Constants::item_dimension) == d; }

inline Expr along_items(const std::vector<Expr> &per_dimension) {
    return mux(constant(&Constants::item_dimension), per_dimension);
}

// A thread's place in the box of threads. One that is past its end is moved back inside.
struct BoxPlace {
    explicit BoxPlace(Expr thread) {
        const Expr rank = constant(&Constants::rank);
        for (int d = 0; d < device::kBoxRank; ++d) {
            threads.push_back(argument(&Arguments::threads, d));
            Expr coordinate = min(thread, threads[d] - 1);
            is_inside = is_inside && (rank != d + 1 || thread < threads[d]);
            if (d + 1 < device::kBoxRank) {
                const Expr shift = (argument(&Arguments::shifts) >> (8 * d)) & u32(0xFF);
                const Expr quotient = divide(thread, argument(&Arguments::multiplier, d), shift);
                coordinate = select(rank > d + 1, thread - quotient * threads[d], coordinate);
                thread = quotient;
            }
            coordinates.push_back(select(rank > d, coordinate, u32(0)));
        }
    }

    std::vector<Expr> threads, coordinates;
    Expr is_inside = Halide::Internal::const_true();
};

// Where a thread lies in the box, worked out once for all its items. Threads and items past the
// end are moved back inside, so that they may load without a branch; only their stores are guarded.
class Place {
public:
    Place(Kernel &kernel, const Expr &thread, Stage::Readers readers = Stage::kNextStep)
        : kernel_(kernel), readers_(readers) {
        auto [threads, coordinates, in_box] = BoxPlace(thread);
        const Expr interleaved = is_set(&Constants::interleaved);
        const Expr first = along_items(coordinates) * select(interleaved, u32(1), word(items()));
        coordinates.push_back(select(in_box, first, item_extent()));
        coordinates_ = kernel.own(kernel.stage(coordinates, readers, 1), 0).as_vector();
        item_step_ = select(interleaved, along_items(threads), u32(1));
    }

    // The item's coordinate along the item dimension; past its end if there is no such element.
    [[nodiscard]] Expr coordinate(const Expr &item) const {
        return coordinates_.back() + word(item) * item_step_;
    }

    [[nodiscard]] Expr exists(const Expr &item) const { return coordinate(item) < item_extent(); }

    // The map's value at coordinate 0 of the item dimension.
    Expr base(const AffineMap &map) {
        Expr &staged = bases_[map.offset];
        if (!staged.defined()) {
            Expr sum = map.offset;
            for (int d = 0; d < device::kBoxRank; ++d) {
                sum += select(is_item_dimension(d), u32(0), coordinates_[d] * map.stride[d]);
            }
            staged = once(sum);
        }
        return staged;
    }

    // What the item dimension adds to that.
    [[nodiscard]] Expr along(const AffineMap &map, const Expr &item) const {
        return min(coordinate(item), item_extent() - 1) * along_items(map.stride);
    }

    Expr at(const AffineMap &map, const Expr &item) { return base(map) + along(map, item); }

    // `value`, which is the same for all of a thread's items, computed once.
    Expr once(const Expr &value) { return kernel_.own(kernel_.stage({value}, readers_, 1), 0)[0]; }

private:
    static Expr item_extent() { return argument(&Arguments::item_extent); }

    Kernel &kernel_;
    Stage::Readers readers_;
    std::vector<Expr> coordinates_;  // In the box of threads, and last that of item 0.
    Expr item_step_;
    std::map<Expr, Expr, Halide::ExprCompare> bases_;
};

// An input operand, as a flat array.
class Input {
public:
    Input(int operand, Type type)
        : operand_(operand), buffer_(type, 1, kOperandPrefix + std::to_string(operand)) {
        buffer_.dim(0).set_min(0);
    }

    Expr operator()(const Expr &address) const { return buffer_(Kernel::as_index(address)); }

    // For operands that the runtime may pass as one value instead of in a buffer.
    [[nodiscard]] Expr or_immediate(const Expr &address) const {
        const Type type = buffer_.type();
        const std::vector<Expr> words = operand_map(operand_).stride;
        const Expr bits = type.bits() == 64 ? join_words(words[0], words[1])
                                            : cast(Halide::UInt(type.bits()), words[0]);
        const Expr is_immediate = (constant(&Constants::immediates) & (1 << operand_)) != 0;
        return select(is_immediate, reinterpret(type, bits),
                      (*this)(select(is_immediate, u32(0), address)));
    }

private:
    int operand_;
    Halide::ImageParam buffer_;
};

// Two 16-bit elements in a word, the first in its low half.
inline Expr half_of(const Expr &pair, int which) {
    return Halide::cast<uint16_t>(which == 0 ? pair : pair >> 16);
}

inline Expr pack_word(const std::vector<Expr> &elements) {
    Expr packed = word(elements[0]);
    for (size_t i = 1; i < elements.size(); ++i) {
        packed = packed | word(elements[i]) << static_cast<int>(i * 32 / elements.size());
    }
    return packed;
}

// widen() and narrow(), by the GPU's own f16 conversions where the probe found them exact.
inline Expr load_real(const Target &target, Format format, const Expr &stored) {
    const Expr value = widen(target, format, stored);
    return format != Format::kF16
               ? value
               : select(is_set(&Constants::exact_halves),
                        f32_from_bits(instruction(kWidenHalfName, {word(stored)})), value);
}

inline Expr store_real(const Target &target, Format format, const Expr &value) {
    const Expr stored = narrow(target, format, value);
    return format != Format::kF16
               ? stored
               : select(is_set(&Constants::exact_halves),
                        half_of(instruction(kNarrowHalfName, {f32_bits(value)}), 0), stored);
}

}  // namespace sylvite::algorithms::gpu
