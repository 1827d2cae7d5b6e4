#include "move/copy_nest.h"

#include "core/arithmetic.h"

namespace sylvite::internal {
namespace {

// The outermost loop that shares out evenly, so that threads write apart; or else the longest.
int level_to_share(const CopyLoops &loops, int64_t cost, int threads) {
    int longest = 0;
    for (int level = loops.size() - 1; level >= 0; --level) {
        const int64_t extent = loops[level].extent;
        const int64_t idle = round_up(extent, threads) - extent;
        if (idle <= extent / 6 && cost / extent <= Call::kLongestUncutCost) {
            return level;
        }
        longest = extent > loops[longest].extent ? level : longest;
    }
    return longest;
}

}  // namespace

CopyNest copy_between(const Tensor &out, const Tensor &x, uint32_t except) {
    CopyNest nest;
    nest.to = out.data();
    nest.from = x.data();
    nest.size = x.element_size();
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
        if ((except >> axis & 1) == 0) {
            nest.add({x.extent(axis), out.byte_stride(axis), x.byte_stride(axis)});
        }
    }
    return nest;
}

void fold(CopyNest &nest) {
    CopyLoops &loops = nest.loops;
    for (CopyLoop &loop : loops) {
        if (loop.to < 0) {
            nest.to += loop.to * (loop.extent - 1);
            nest.from += loop.from * (loop.extent - 1);
            loop = {loop.extent, -loop.to, -loop.from};
        }
    }
    loops.sort([](const CopyLoop &a, const CopyLoop &b) { return a.to < b.to; });
    int kept = 0;
    for (const CopyLoop &loop : loops) {
        CopyLoop &inner = loops[std::max(kept - 1, 0)];
        if (kept > 0 && inner.to * inner.extent == loop.to &&
            inner.from * inner.extent == loop.from) {
            inner.extent *= loop.extent;
        } else if (loop.extent != 1) {
            loops[kept++] = loop;
        }
    }
    loops.truncate(kept);
}

void fold_into_words(CopyNest &nest, int64_t steps) {
    fold(nest);
    CopyLoops &loops = nest.loops;
    if (loops.empty() || loops[0].to != nest.size || loops[0].from != nest.size) {
        loops.insert(0, {1, 0, 0});
    }
    const int64_t run = loops[0].extent * nest.size;
    uint64_t low_bits = reinterpret_cast<uintptr_t>(nest.to) |
                        reinterpret_cast<uintptr_t>(nest.from) | run | steps | 8;
    for (int level = 1; level < loops.size(); ++level) {
        low_bits |= loops[level].to | loops[level].from;
    }
    const int shift = __builtin_ctzll(low_bits);
    nest.size = 1 << shift;
    loops[0] = {run >> shift, nest.size, nest.size};
}

void share_out(Call &call, const CopyLoops &loops, int64_t cost,
               FunctionRef<const char *(const Slice &)> visit) {
    const int threads = call.threads_for(cost);
    if ((threads == 1 && cost <= Call::kLongestUncutCost) || loops.empty()) {
        call.report_kernel(visit({-1, 0, 0}));
        return;
    }
    const int level = level_to_share(loops, cost, threads);
    const CopyLoop &loop = loops[level];
    // Slices of a long loop start at the same place in a cache line.
    const int64_t whole_lines = kLineBytes >> __builtin_ctzll(loop.to | kLineBytes);
    const int64_t granule = loop.extent >= 8 * whole_lines * threads ? whole_lines : 1;
    const int64_t granules = ceil_div(loop.extent, granule);
    call.parallel_ranges(granules, cost / granules, [&](int64_t begin, int64_t end) {
        const int64_t first = begin * granule;
        const char *kernel = visit({level, first, std::min(end * granule, loop.extent) - first});
        if (begin == 0) {
            call.report_kernel(kernel);
        }
    });
}

Tile tile_of(int64_t whole, int64_t most, int64_t granule) {
    const int64_t even = ceil_div(whole, ceil_div(whole, std::max<int64_t>(most, 1)));
    return {whole, std::min(round_up(even, granule), whole)};
}

}  // namespace sylvite::internal
