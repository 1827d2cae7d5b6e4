// Chooses pow's kernels and takes dense runs through them.
#pragma once

#include <cstdint>

#include "core/call.h"
#include "core/problems.h"

struct halide_buffer_t;

namespace sylvite::internal {

// Construct it on the calling thread, where it reports its kernel; then any thread may call it.
class DensePower {
public:
    // An exponent for each base.
    DensePower(Call &call, PowFunction function, sylvite_dtype dtype, sylvite_accuracy accuracy);

    // pow at default accuracy, in f32 or f64, where `y` points to one exponent for the whole run.
    static DensePower with_scalar_exponent(Call &call, sylvite_dtype dtype);

    // `count` is at least kShortestRun, and `out` overlaps neither input.
    void operator()(const void *x, const void *y, void *out, int32_t count) const;

    // Of one element, as Call::parallel_ranges counts it.
    [[nodiscard]] int64_t cost() const;

private:
    using PowKernel = int(halide_buffer_t *x, halide_buffer_t *y, halide_buffer_t *out);
    using ScanKernel = int(halide_buffer_t *words, halide_buffer_t *maxima);

    explicit DensePower(sylvite_dtype dtype) : dtype_(dtype) {}

    template <class Word>
    void run_and_settle(const Word *x, const Word *y, Word *out, int32_t count) const;

    sylvite_dtype dtype_;
    PowKernel *main_ = nullptr;
    PowKernel *settle_ = nullptr;  // Only where main_ may leave a rounding in doubt.
    ScanKernel *scan_ = nullptr;
};

}  // namespace sylvite::internal
