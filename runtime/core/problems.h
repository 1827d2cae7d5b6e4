// Operations whose arguments have passed every check, as the CPU and devices receive them. No
// output is empty, axes are not negative, and defaults are resolved.
#pragma once

#include <array>
#include <cstdint>

#include "core/function_ref.h"
#include "core/tensor.h"
#include "generators/pow_exponents.h"
#include "sylvite/sylvite.h"

namespace sylvite::internal {

// Always forward: a backward shuffle arrives with `groups` and `group_size` exchanged.
struct ShuffleProblem {
    const Tensor &x;
    const Tensor &out;
    int axis;
    int block_axis;  // -1 unless channel-blocked. The channel count is groups * group_size.
    int64_t groups;
    int64_t group_size;
};

// A loop that takes `out_step` along an axis of the output for each `x_step` along one of the
// input.
struct AxisPair {
    int64_t extent;
    int out_axis;
    int64_t out_step;
    int x_axis;
    int64_t x_step;
};

// A copy from part of an input to part of the output. Its loops replace the axes that they name,
// which are the same in both tensors; it covers all of the other axes.
struct Rearrangement {
    const Tensor *x;
    FixedVector<AxisPair, 5> loops;
    int64_t out_start = 0;  // Along the axes of loop 0.
    int64_t x_start = 0;

    [[nodiscard]] uint32_t axes() const {
        uint32_t mask = 0;
        for (const AxisPair &loop : loops) {
            mask |= 1U << loop.x_axis;
        }
        return mask;
    }
};

// The pixel shuffles and concat_shuffle: parts that together write each element of `out` once.
// Those of one input follow each other.
struct RearrangeProblem {
    using Visit = FunctionRef<void(const Rearrangement &)>;
    const Tensor &out;
    FunctionRef<void(Visit)> for_each_part;
};

using algorithms::PowFunction;

// x and y broadcast to out, and either may be the same view as out. y is i32 for pown and rootn.
struct PowProblem {
    const Tensor &x;
    const Tensor &y;
    const Tensor &out;
    PowFunction function;
    sylvite_accuracy accuracy;
};

}  // namespace sylvite::internal
