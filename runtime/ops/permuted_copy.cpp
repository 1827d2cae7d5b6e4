#include "ops/permuted_copy.h"

#include <array>
#include <cstdlib>

#include "kernels/shuffle.h"

namespace sylvite::internal {
namespace {

// Whether every run is one aligned word of 1, 2, 4 or 8 bytes.
bool runs_are_words(const LoopNest &nest, int64_t run_bytes) {
    uint64_t low_bits =
        reinterpret_cast<uintptr_t>(nest.origin[0]) | reinterpret_cast<uintptr_t>(nest.origin[1]);
    for (const Loop &loop : nest.loops) {
        low_bits |= loop.stride[0] | loop.stride[1];
    }
    return run_bytes <= 8 && ((low_bits | run_bytes) & (run_bytes - 1)) == 0;
}

// Loop 0 is the output's densest. Puts the input's densest among the rest after it.
void pair_densest_loops(Loops &loops) {
    int densest = 1;
    for (int level = 2; level < loops.size(); ++level) {
        const int64_t stride = std::abs(loops[level].stride[1]);
        if (stride != 0 && stride < std::abs(loops[densest].stride[1])) {
            densest = level;
        }
    }
    if (densest != 1) {
        loops.insert(1, loops.take(densest));
    }
}

}  // namespace

PermutedCopy::PermutedCopy(Call &call, const LoopNest &nest, int element_size) : nest_(nest) {
    fold(nest_);
    Loops &loops = nest_.loops;
    int64_t run_bytes = element_size;
    if (!loops.empty() && loops[0].stride[0] == element_size &&
        loops[0].stride[1] == element_size) {
        run_bytes *= loops.take(0).extent;
    }
    if (runs_are_words(nest_, run_bytes)) {
        static constexpr std::array kByWidth = {
            &kernels::shuffle_lanes_8, &kernels::shuffle_lanes_16, &kernels::shuffle_lanes_32,
            &kernels::shuffle_lanes_64};
        unit_ = static_cast<int>(run_bytes);
        kernel_ = call.choose(*kByWidth[__builtin_ctz(unit_)]);
        pair_densest_loops(loops);
    } else {
        kernel_ = call.choose(kernels::shuffle_runs);
    }
    loops.insert(0, {run_bytes / unit_, {unit_, unit_}});
}

void PermutedCopy::run_on_threads(Call &call) {
    for_each_slice(call, nest_, int64_t{2} * unit_, [&](LoopNest &slice) { run(slice); });
}

void PermutedCopy::run_at(int64_t to_offset, int64_t from_offset) const {
    LoopNest moved = nest_;
    moved.origin[0] += to_offset;
    moved.origin[1] += from_offset;
    run(moved);
}

void PermutedCopy::run(LoopNest &nest) const {
    for_each_block(nest, 4, [&](const Block &block) {
        const auto to = [&](int level) { return block.axis(level, 0, unit_); };
        const auto from = [&](int level) { return block.axis(level, 1, unit_); };
        kernel_(KernelBuffer(block.origin[1], from(0), from(2), from(1), from(3)),
                KernelBuffer(block.origin[0], to(0), to(1), to(2), to(3)));
    });
}

}  // namespace sylvite::internal
