#include "core/blocks.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"

namespace sylvite::internal {
namespace {

LoopNest slice(LoopNest nest, int level, int64_t begin, int64_t end) {
    nest.origin = advanced(nest.origin, nest.loops[level], begin);
    nest.loops[level].extent = end - begin;
    return nest;
}

// The outermost loop that shares out evenly, so that threads write apart; or else the longest.
int level_to_share(const Loops &loops, int threads) {
    int longest = 0;
    for (int level = loops.size() - 1; level >= 0; --level) {
        const int64_t extent = loops[level].extent;
        if (extent >= int64_t{8} * threads ||
            (level == loops.size() - 1 && extent % threads == 0)) {
            return level;
        }
        longest = extent > loops[longest].extent ? level : longest;
    }
    return longest;
}

}  // namespace

void for_each_block(LoopNest &nest, int rank, FunctionRef<void(const Block &)> visit) {
    while (nest.loops.size() < rank) {
        nest.loops.push_back(kUnitLoop);
    }
    for (int level = 0; level < rank; ++level) {
        const Loop &loop = nest.loops[level];
        if (loop.extent == 1) {
            continue;
        }
        int64_t widest = 1;
        for (const int64_t stride : loop.stride) {
            widest = std::max(widest, std::abs(stride));
        }
        if (!kernel_reaches(loop.extent, widest)) {
            const int64_t step = ceil_div(kKernelSpan, widest);
            for (int64_t begin = 0; begin < loop.extent; begin += step) {
                LoopNest part = slice(nest, level, begin, std::min(begin + step, loop.extent));
                for_each_block(part, rank, visit);
            }
            return;
        }
    }
    if (nest.loops.size() == rank) {
        visit({nest.loops.begin(), nest.origin});
        return;
    }
    for_each_iteration(nest.loops, rank, nest.origin, 0, iteration_count(nest.loops, rank),
                       [&](const Pointers &at) { visit({nest.loops.begin(), at}); });
}

void for_each_slice(Call &call, LoopNest &nest, int64_t iteration_cost,
                    FunctionRef<void(LoopNest &)> visit) {
    const int64_t cost = saturating_product(nest.count(), iteration_cost);
    const int threads = call.threads_for(cost);
    if ((threads == 1 && cost <= Call::kLongestUncutCost) || nest.loops.empty()) {
        visit(nest);
        return;
    }
    // One thread cuts as two would, only so that it can be interrupted.
    const int level = level_to_share(nest.loops, std::max(threads, 2));
    const int64_t extent = nest.loops[level].extent;
    call.parallel_ranges(extent, cost / extent, [&](int64_t begin, int64_t end) {
        LoopNest part = slice(nest, level, begin, end);
        visit(part);
    });
}

}  // namespace sylvite::internal
