// Chooses pow's kernels (pow_kernels.cpp) and takes dense runs through them (pow_run.cpp).
#pragma once

#include <cstdint>

#include "core/call.h"
#include "core/fixed_vector.h"
#include "core/problems.h"

struct halide_buffer_t;

namespace sylvite::internal {

// A kernel leaves a mark in the elements that it passes on to a later one.
struct PowKernels {
    using Power = int(halide_buffer_t *x, halide_buffer_t *y, halide_buffer_t *out);
    using Scan = int(halide_buffer_t *words, halide_buffer_t *maxima);

    sylvite_dtype dtype;
    bool scalar_exponent = false;
    FixedVector<Power *, 3> tiers = {};  // Quickest first. The last takes every operand.
    Power *settle = nullptr;             // Or null, if the last tier leaves no rounding in doubt.
    Scan *scan = nullptr;
};

// Construct it on the calling thread, where it reports its kernel; then any thread may call it.
class DensePower {
public:
    // An exponent for each base. Fast accuracy is for pow in f32, and high for pow.
    DensePower(Call &call, PowFunction function, sylvite_dtype dtype, sylvite_accuracy accuracy);

    // pow at default accuracy in f32 or f64, where `y` always points to this one exponent.
    static DensePower with_scalar_exponent(Call &call, sylvite_dtype dtype, double exponent);

    // `count` is at least kShortestRun, and `out` overlaps neither input.
    void operator()(const void *x, const void *y, void *out, int32_t count) const;

    // Of one element, as Call::parallel_ranges counts it.
    [[nodiscard]] int64_t cost() const { return kernels_.dtype == SYLVITE_F64 ? 200 : 80; }

private:
    explicit DensePower(const PowKernels &kernels) : kernels_(kernels) {}

    PowKernels kernels_;
};

}  // namespace sylvite::internal
