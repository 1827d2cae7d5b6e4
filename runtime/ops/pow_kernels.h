// Chooses pow's kernels (pow_kernels.cpp) and takes dense runs through them (pow_run.cpp).
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "core/call.h"
#include "core/fixed_vector.h"
#include "generators/pow_exponents.h"

namespace sylvite::internal {

using algorithms::PowFunction;

struct PowRequest {
    PowFunction function;
    sylvite_dtype dtype;
    sylvite_accuracy accuracy;  // Fast is for pow in f32, and high for pow.
    int64_t count;              // No run is longer.
    // The one base or exponent of all elements, if there is only one. `dtype` holds it exactly.
    std::optional<double> base = {};
    std::optional<double> exponent = {};
    // Whether results may differ in a last bit from those for a tensor full of `exponent`.
    bool exponent_is_scalar = false;
};

// Construct it on the calling thread, where it reports its kernel; then any thread may call it.
class DensePower {
public:
    DensePower(Call &call, PowRequest request);

    // Takes any count. `out` may be `x` or `y`. An operand that the request holds is not read.
    void operator()(const void *x, const void *y, void *out, int64_t count) const;

    // Of one element, as Call::parallel_ranges counts it.
    [[nodiscard]] int64_t cost() const;

private:
    template <class Word, class Exponent> friend class PowRun;
    using Code = int(void **arguments);

    // What a kernel takes at a time, so that its results and bytes stay in the first-level cache.
    static constexpr int kBlockBytes = 8192;
    using Block = std::array<char, kBlockBytes>;

    // Which tier suits the data, as far as it has been seen. No result depends on this.
    struct Plan {
        uint8_t tier = 0;
        bool has_served = false;  // Until then the tier gets short blocks.
        uint8_t blocks_left = 0;  // Before the first tier is tried again.
        uint8_t stretch = 0;      // What blocks_left started from.
    };

    void choose_tiers(Call &call, const PowRequest &request);
    [[nodiscard]] int block_length() const;

    sylvite_dtype dtype_;
    bool integer_exponent_ = false;
    bool rounds_correctly_;
    FixedVector<Code *, 3> tiers_;  // Quickest first. The last takes every operand.
    Code *shortcut_ = nullptr;      // Leaves what it does not finish to the last tier, if any.
    int32_t which_shortcut_ = -1;
    bool has_one_base_;
    bool has_one_exponent_;
    alignas(64) Block repeated_base_;
    alignas(64) Block repeated_exponent_;
    mutable std::atomic<uint32_t> plan_ = 0;  // A Plan's bytes, passed from run to run.
};

}  // namespace sylvite::internal
