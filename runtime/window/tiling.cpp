#include "window/tiling.h"

#include <algorithm>

#include "families/sum_order.h"

namespace sylvite::internal {
namespace {

constexpr int64_t kShortestTileRow = 256;
constexpr int64_t kLongestTileRowAcross = 2048;
// Whole vectors, and whole cache lines of 16-bit elements.
constexpr int64_t kRowMultiple = 32;

constexpr int64_t kWindowsInLadder = 4;

// One tile is right for so little source, whatever the windows.
constexpr int64_t kTinySourceBytes = 8 << 10;

}  // namespace

Tiling::Tiling(const Call &call, const WindowNest &nest, const TileSummer &summer, int source_size,
               bool whole_axes)
    : nest_(nest) {
    const int64_t all_bytes = saturating_product(nest.elements(), source_size);
    const bool one_tile = all_bytes <= kTinySourceBytes;
    const TileSizes sizes = one_tile ? TileSizes{} : call.tile_sizes();
    // The source that one more step along the current axis adds; sliding windows share theirs.
    int64_t source_bytes = source_size;
    for (const WindowAxis &axis : nest.axes) {
        const bool uncut = whole_axes && axis.is_windowed();
        const bool shares =
            !summer.adds_chains() && climbs_ladder(axis.window.size, axis.window.stride);
        // Sums that share their work need many neighbours to repay the margin around the tile.
        const int64_t fewest = shares && axis.is_windowed()
                                   ? kWindowsInLadder * axis.window.size / axis.window.stride
                                   : 1;
        extents_.push_back(one_tile || uncut ? axis.sum_extent : std::min(fewest, axis.sum_extent));
        counts_.push_back(1);
        source_bytes *= uncut ? axis.loop.extent : std::min(axis.terms(), axis.window.stride);
    }
    for (int level = 0; level < nest.axes.size(); ++level) {
        const WindowAxis &axis = nest.axes[level];
        if (extents_[level] == axis.sum_extent) {
            continue;
        }
        const int64_t sums =
            std::max(product(extents_), summer.intermediate_count(nest, extents_)) /
            extents_[level];
        const int64_t step = level == summer.first_level() ? 1 : axis.window.stride;
        const int64_t most = std::min(sizes.tile_bytes / summer.sum_size() / sums / step,
                                      most_for_source(sizes, level, source_bytes));
        const int64_t fewest = std::max(extents_[level], level > 0    ? 1
                                                         : whole_axes ? kShortestTileRow
                                                                      : 2 * kRowMultiple);
        extents_[level] = evened(std::min(std::max(most, fewest), axis.sum_extent), level);
        counts_[level] = ceil_div(axis.sum_extent, extents_[level]);
        source_bytes *= extents_[level];
    }
    const int threads = call.threads_for(all_bytes);
    if (threads > 1 && count() < int64_t{4} * threads &&
        !(whole_axes && nest.axes[0].is_windowed())) {
        share_rows(threads);
    }
}

// A few tall tiles would leave threads idle, so the innermost axis is cut to give each as many.
void Tiling::share_rows(int threads) {
    const int64_t total = nest_.axes[0].sum_extent;
    const int64_t others = count() / counts_[0];
    const int64_t cuts = ceil_div(round_up(count(), threads), others);
    extents_[0] = std::min(round_up(ceil_div(total, cuts), kRowMultiple), extents_[0]);
    counts_[0] = ceil_div(total, extents_[0]);
}

Box Tiling::box(int64_t tile) const {
    Box result;
    for (int level = 0; level < extents_.size(); ++level) {
        int64_t begin = 0;
        if (counts_[level] > 1) {
            begin = tile % counts_[level] * extents_[level];
            tile /= counts_[level];
        }
        result.push_back({begin, std::min(begin + extents_[level], nest_.axes[level].sum_extent)});
    }
    return result;
}

int32_t Tiling::bytes_to_next(int operand) const {
    for (int level = 0; level < extents_.size(); ++level) {
        if (counts_[level] > 1) {
            const WindowAxis &axis = nest_.axes[level];
            const int64_t reach = axis.is_windowed() ? axis.window.size - 1 - axis.window.lead : 0;
            const int64_t bytes =
                ((extents_[level] * axis.window.stride) + reach) * axis.loop.stride[operand];
            return std::abs(bytes) < INT32_MAX ? static_cast<int32_t>(bytes) : 0;
        }
    }
    return 0;
}

int64_t Tiling::most_for_source(const TileSizes &sizes, int level, int64_t bytes_per_step) const {
    if (level > 0 || nest_.axes[0].is_windowed()) {
        return sizes.tile_bytes / bytes_per_step;
    }
    return std::clamp(sizes.band_bytes / bytes_per_step, kShortestTileRow,
                      nest_.terms() > 1 ? kLongestTileRowAcross : INT64_MAX);
}

// As many tiles, of nearly equal size; the innermost extent stays whole vectors.
int64_t Tiling::evened(int64_t extent, int level) const {
    const int64_t total = nest_.axes[level].sum_extent;
    const int64_t even = ceil_div(total, ceil_div(total, extent));
    return level == 0 && even > kRowMultiple ? std::min(round_up(even, kRowMultiple), total) : even;
}

}  // namespace sylvite::internal
