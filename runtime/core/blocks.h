// Cutting a loop nest into the pieces that threads take and that kernels can address.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "core/call.h"
#include "core/function_ref.h"
#include "core/kernel.h"
#include "core/loop_nest.h"

namespace sylvite::internal {

// The most bytes that one axis of a kernel's buffer may span: four of them add up within int32.
inline constexpr int64_t kKernelSpan = int64_t{1} << 29;

inline bool kernel_reaches(int64_t extent, int64_t byte_stride) {
    return (extent - 1) * std::abs(byte_stride) < kKernelSpan;
}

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

    [[nodiscard]] KernelBuffer<3> volume(int operand, int element_size) const {
        return KernelBuffer<3>(origin[operand], axis(0, operand, element_size),
                               axis(1, operand, element_size), axis(2, operand, element_size));
    }

    // The volume with a window of `terms` elements, `term_stride` bytes apart, as its second axis.
    [[nodiscard]] KernelBuffer<4> windows(int operand, int element_size, int64_t terms,
                                          int64_t term_stride) const {
        return KernelBuffer<4>(origin[operand], axis(0, operand, element_size),
                               KernelAxis{terms, term_stride >> __builtin_ctz(element_size)},
                               axis(1, operand, element_size), axis(2, operand, element_size));
    }
};

// Covers the nest with blocks of `rank` loops, each within kKernelSpan. Pads `nest` to that rank.
void for_each_block(LoopNest &nest, int rank, FunctionRef<void(const Block &)> visit);

// Covers the nest with slices of one of its loops, on as many threads as the work repays.
void for_each_slice(Call &call, LoopNest &nest, int64_t iteration_cost,
                    FunctionRef<void(LoopNest &)> visit);

}  // namespace sylvite::internal
