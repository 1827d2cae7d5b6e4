#include "window/tile_summer.h"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.h"
#include "kernels/plain_sums.h"

namespace sylvite::internal {
namespace {

// The outputs in `range` whose windows hold any element.
IndexRange without_empty_windows(const WindowAxis &axis, IndexRange range) {
    const Window &window = axis.window;
    if (window.lead >= window.size) {
        range.begin = std::max(range.begin, ((window.lead - window.size) / window.stride) + 1);
    }
    if (window.lead < 0) {
        const int64_t room = std::max<int64_t>(axis.loop.extent + window.lead, 0);
        range.end = std::min(range.end, ceil_div(room, window.stride));
    }
    return range;
}

void write_zeros(const Box &box, const Strided &to, int size) {
    Loops loops;
    for (int level = 0; level < box.size(); ++level) {
        loops.push_back({box[level].size(), {to.strides[level]}});
    }
    for_each_iteration(loops, 0, {to.data}, 0, iteration_count(loops, 0),
                       [&](const Pointers &at) { std::memset(at[0], 0, size); });
}

}  // namespace

// Chains take outer axes first, as those passes are plain vector additions. Trees take inner ones
// first, as long windows along dense rows shrink the data most.
TileSummer::TileSummer(const WindowNest &nest, sylvite_dtype sum_type)
    : sum_type_(sum_type), adds_chains_(nest.is_shallow()) {
    for (int level = 0; level < nest.axes.size(); ++level) {
        if (nest.axes[level].is_windowed()) {
            levels_.insert(adds_chains_ ? 0 : levels_.size(), level);
        }
    }
    if (levels_.empty()) {
        levels_.push_back(0);  // Windows of one element still have a term to work out.
    }
}

const sylvitek_stage &TileSummer::first_pass(const sylvitek_stage &stage) const {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): stages are static records.
    return stage.chain != nullptr ? stage : *sylvitek_plain_sum(sum_type_);
}

// No pass lengthens an axis, so the first one writes the most.
int64_t TileSummer::intermediate_count(const WindowNest &nest, const AxisValues &extents) const {
    if (levels_.size() == 1) {
        return 0;
    }
    int64_t count = 1;
    for (int level = 0; level < extents.size(); ++level) {
        count *= level == levels_[0] ? extents[level] : nest.axes[level].reach(extents[level]);
    }
    return count;
}

void TileSummer::sum(const Site &site, const sylvitek_stage &stage, const WindowNest &nest, Box box,
                     const Strided &to, const Strided &from, const AxisValues &first,
                     PassRooms &rooms) const {
    TileSide source = {from, {}, dtype_info(first_pass(stage).ports[0].type).size};
    TileSide sums = {to, {}, sum_size()};
    for (int level = 0; level < box.size(); ++level) {
        const WindowAxis &axis = nest.axes[level];
        const IndexRange filled = without_empty_windows(axis, box[level]);
        if (filled.size() != box[level].size()) {
            write_zeros(box, sums.view, sum_size());
            if (filled.size() <= 0) {
                return;
            }
            sums.view.data += (filled.begin - box[level].begin) * to.strides[level];
            box[level] = filled;
        }
        const IndexRange elements = axis.elements_under(filled);
        source.view.data += (elements.begin - first[level]) * from.strides[level];
        source.extents.push_back(elements.size());
        sums.extents.push_back(filled.size());
    }
    const TileLayout layout(nest, source, sums);
    const Strided terms = layout.source(site.call, rooms.source);
    const Strided written = layout.sums(rooms.sums);
    LoopNest pass;
    pass.origin[1] = terms.data;
    for (int place = 0; place < box.size(); ++place) {
        const int level = layout.level_at(place);
        pass.loops.push_back({source.extents[level], {0, terms.strides[level]}});
    }
    // Three or more passes alternate between two halves.
    const int64_t half =
        round_up(intermediate_count(nest, sums.extents) * sum_size(), Room::kAlignment);
    char *scratch = rooms.between.for_bytes(levels_.size() > 2 ? 2 * half : half);
    for (int step = 0; step < levels_.size(); ++step) {
        const int summed = levels_[step];
        const bool last = step == levels_.size() - 1;
        pass.loops[layout.place_of(summed)].extent = box[summed].size();
        pass.origin[0] = last ? written.data : scratch + (step % 2 * half);
        int64_t dense_stride = sum_size();
        for (int place = 0; place < box.size(); ++place) {
            pass.loops[place].stride[0] =
                last ? written.strides[layout.level_at(place)] : dense_stride;
            dense_stride *= pass.loops[place].extent;
        }
        sum_along_axis(site, step == 0 ? first_pass(stage) : *sylvitek_plain_sum(sum_type_),
                       adds_chains_, pass, layout.place_of(summed), nest.axes[summed], box[summed]);
        pass.origin[1] = pass.origin[0];
        for (Loop &loop : pass.loops) {
            loop.stride[1] = loop.stride[0];
        }
    }
    layout.deliver(site.call, rooms.sums, written);
}

}  // namespace sylvite::internal
