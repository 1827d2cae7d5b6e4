// Cutting a loop nest into the pieces that threads take and that kernels can address.
#pragma once

#include <cstdint>

#include "core/call.h"
#include "core/function_ref.h"
#include "core/kernel.h"
#include "core/loop_nest.h"

namespace sylvite::internal {

// The most bytes that one axis of a kernel's buffer may span: four of them add up within int32.
inline constexpr int64_t kKernelSpan = int64_t{1} << 29;

// The first loops of a nest, from one origin.
struct Block {
    const Loop *loops;
    const Pointers &origin;

    [[nodiscard]] KernelAxis axis(int level, int operand, int element_size) const {
        // Element sizes are powers of two that divide the strides.
        return {loops[level].extent, loops[level].stride[operand] >> __builtin_ctz(element_size)};
    }

    [[nodiscard]] KernelBuffer<2> matrix(int operand, int element_size) const {
        return KernelBuffer<2>(origin[operand], axis(0, operand, element_size),
                               axis(1, operand, element_size));
    }
};

// Covers the nest with blocks of `rank` loops, each within kKernelSpan. Pads `nest` to that rank.
void for_each_block(LoopNest &nest, int rank, FunctionRef<void(const Block &)> visit);

// Covers the nest with slices of one of its loops, on as many threads as the work repays.
void for_each_slice(Call &call, LoopNest &nest, int64_t iteration_cost,
                    FunctionRef<void(LoopNest &)> visit);

}  // namespace sylvite::internal
