#include "window/window_sums.h"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.h"
#include "core/elementwise.h"
#include "core/scratch.h"
#include "window/tile_summer.h"
#include "window/tiling.h"

namespace sylvite::internal {
namespace {

// Longer sums are made in parts of at most this many terms, which threads share. It decides the
// order of additions, so it is no tuning knob.
constexpr int64_t kLongestPart = int64_t{1} << 15;

// Fills in the consumer's view of a box, and returns the byte strides of its dense sums.
AxisValues place_tile(const WindowNest &nest, const Box &box, int sum_size, SumTile &tile) {
    AxisValues strides;
    tile.nest.origin = nest.consumer_origin;
    tile.sum_count = 1;
    for (int level = 0; level < box.size(); ++level) {
        const WindowAxis &axis = nest.axes[level];
        Loop loop = axis.consumer;
        tile.nest.origin = advanced(tile.nest.origin, loop, box[level].begin);
        strides.push_back(tile.sum_count * sum_size);
        if (loop.extent == axis.sum_extent) {
            loop.extent = box[level].size();
            loop.stride[kSumOperand] = strides.back();
        }
        tile.nest.loops.push_back(loop);
        tile.sum_count *= box[level].size();
    }
    return strides;
}

void sum_tiles(Call &call, const WindowNest &nest, const TileSummer &summer,
               const SumConsumer *consumer, bool on_calling_thread) {
    const Tiling tiling(call, nest, summer,
                        on_calling_thread ? 1 : call.threads_for(nest.source_bytes()));
    const int64_t sums = product(tiling.extents());
    const int64_t scratch_size = summer.scratch_bytes(tiling.extents());
    const int64_t buffer_size = consumer != nullptr ? round_up(sums, kShortestRun) * 8 : 0;
    const int64_t next_source = on_calling_thread ? 0 : tiling.source_step();
    const auto sum_range = [&](int64_t begin, int64_t end) {
        const Scratch scratch(scratch_size + (2 * buffer_size));
        for (int64_t index = begin; index < end; ++index) {
            const Box box = tiling.box(index);
            SumTile tile;
            AxisValues strides = place_tile(nest, box, summer.sum_size(), tile);
            char *to = scratch.data() + scratch_size;
            if (consumer == nullptr) {
                to = tile.nest.origin[0];
                for (int level = 0; level < box.size(); ++level) {
                    strides[level] = tile.nest.loops[level].stride[0];
                }
            }
            summer.sum(nest, box, to, strides, scratch.data(), scratch_size);
            if (consumer != nullptr) {
                tile.nest.origin[kSumOperand] = to;
                tile.spare = to + buffer_size;
                tile.next_source = next_source;
                tile.on_calling_thread = on_calling_thread;
                consumer->consume(tile);
            }
        }
    };
    if (on_calling_thread) {
        sum_range(0, tiling.count());
        return;
    }
    int64_t consumed = sums;
    for (const WindowAxis &axis : nest.axes) {
        consumed *= axis.sum_extent == 1 ? axis.consumer.extent : 1;
    }
    const int64_t sum_cost = (nest.terms() * dtype_info(nest.source_type).size) + summer.sum_size();
    call.parallel_ranges(tiling.count(),
                         (sums * sum_cost) +
                             (consumer != nullptr ? consumed * consumer->element_cost : 0),
                         sum_range);
}

// Each window is cut into the same grid of parts. All parts are summed into a temporary, some
// 2^15 times smaller than the work, and the totals are then whole windows over that.
void sum_in_parts(Call &call, const WindowNest &nest, const SumConsumer *consumer) {
    WindowNest first_part = nest;
    WindowNest totals = nest;
    AxisValues part_counts;
    AxisValues strides;
    int64_t room = kLongestPart;
    int64_t part_bytes = sizeof(double);
    for (int level = 0; level < nest.axes.size(); ++level) {
        const WindowAxis &axis = nest.axes[level];
        const int64_t length = axis.terms() <= room ? axis.window.size : room;
        first_part.axes[level].window.size = length;
        part_counts.push_back(ceil_div(axis.window.size, length));
        room /= first_part.axes[level].terms();
        strides.push_back(part_bytes);
        totals.axes[level] = {kNoWindow, axis.sum_extent, part_bytes, axis.sum_extent,
                              axis.consumer};
        part_bytes = saturating_product(part_bytes, axis.sum_extent);
    }
    const int64_t parts = product(part_counts);
    const Scratch partial_sums(saturating_product(parts, part_bytes));
    totals.source = partial_sums.data();
    totals.source_type = SYLVITE_F64;
    totals.square = false;
    totals.axes.push_back({{parts, parts, 0}, parts, part_bytes, 1, kUnitLoop});

    const TileSummer total_summer(call, totals, SumKind::kLong);
    const TileSummer summer(call, first_part, SumKind::kLong);
    const Tiling tiling(call, first_part, summer, 1);
    const int64_t scratch_size = summer.scratch_bytes(tiling.extents());
    const int64_t cost =
        product(tiling.extents()) * first_part.terms() * dtype_info(nest.source_type).size;
    call.parallel_ranges(parts * tiling.count(), cost, [&](int64_t begin, int64_t end) {
        const Scratch scratch(scratch_size);
        WindowNest part = first_part;
        for (int64_t index = begin; index < end; ++index) {
            const Box box = tiling.box(index / parts);
            char *to = partial_sums.data() + (index % parts * part_bytes);
            int64_t rest = index % parts;
            for (int level = 0; level < box.size(); ++level) {
                const Window &whole = nest.axes[level].window;
                const int64_t length = first_part.axes[level].window.size;
                const int64_t skipped = rest % part_counts[level] * length;
                rest /= part_counts[level];
                part.axes[level].window = {std::min(length, whole.size - skipped), whole.stride,
                                           whole.lead - skipped};
                to += box[level].begin * strides[level];
            }
            summer.sum(part, box, to, strides, scratch.data(), scratch_size);
        }
    });
    sum_tiles(call, totals, total_summer, consumer, true);
}

}  // namespace

void sum_windows(Call &call, const WindowNest &nest, SumKind kind, const SumConsumer *consumer) {
    if (kind == SumKind::kLong && nest.terms() > kLongestPart) {
        sum_in_parts(call, nest, consumer);
    } else {
        sum_tiles(call, nest, TileSummer(call, nest, kind), consumer, false);
    }
}

void point_at_f32_in_spare(SumTile &tile) {
    tile.nest.origin[kSumOperand] = tile.spare;
    for (Loop &loop : tile.nest.loops) {
        loop.stride[kSumOperand] /= 2;
    }
}

void round_sums_to_f32(SumTile &tile) {
    const char *from = tile.sums();
    char *to = tile.spare;
    for (int64_t i = 0, count = tile.sum_count; i < count; ++i) {
        double wide = 0;
        std::memcpy(&wide, from + (i * sizeof wide), sizeof wide);
        const auto rounded = static_cast<float>(wide);
        std::memcpy(to + (i * sizeof rounded), &rounded, sizeof rounded);
    }
    point_at_f32_in_spare(tile);
}

}  // namespace sylvite::internal
