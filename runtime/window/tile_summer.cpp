#include "window/tile_summer.h"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.h"

namespace sylvite::internal {
namespace {

// The outputs in `range` whose windows hold any element.
IndexRange without_empty_windows(const WindowAxis &axis, IndexRange range) {
    const Window &window = axis.window;
    if (window.lead >= window.size) {
        range.begin = std::max(range.begin, ((window.lead - window.size) / window.stride) + 1);
    }
    if (window.lead < 0) {
        const int64_t room = std::max<int64_t>(axis.source_extent + window.lead, 0);
        range.end = std::min(range.end, ceil_div(room, window.stride));
    }
    return range;
}

void write_zeros(const Box &box, char *to, const AxisValues &strides, int size) {
    Loops loops;
    for (int level = 0; level < box.size(); ++level) {
        loops.push_back({box[level].size(), {strides[level]}});
    }
    for_each_iteration(loops, 0, {to}, 0, iteration_count(loops, 0),
                       [&](const Pointers &at) { std::memset(at[0], 0, size); });
}

}  // namespace

// Outer axes go first, as their passes are plain vector additions. The exception is a long window
// along dense rows, which shrinks the data most.
TileSummer::TileSummer(Call &call, const WindowNest &nest, SumKind kind)
    : nest_(nest), sum_size_(dtype_info(sum_type(kind, nest.source_type)).size) {
    const WindowAxis &inner = nest.axes[0];
    const bool rows_first = kind == SumKind::kLong && inner.terms() >= kShortestRow &&
                            inner.source_stride == dtype_info(nest.source_type).size;
    FixedVector<int, kMaxWindowAxes> order;
    for (int level = nest.axes.size() - 1; level >= 0; --level) {
        if (nest.axes[level].is_windowed()) {
            order.insert(level == 0 && rows_first ? 0 : order.size(), level);
        }
    }
    if (order.empty()) {
        order.push_back(0);  // Windows of one element are still squared and converted.
    }
    // In reverse, so that the call reports the kernel that reads the source.
    for (int step = order.size() - 1; step > 0; --step) {
        const sylvite_dtype sums = sum_type(kind, nest.source_type);
        steps_.insert(0, {order[step], SumPass(call, kind, sums, false, order[step] == 0)});
    }
    steps_.insert(0, {order[0], SumPass(call, kind, nest.source_type, nest.square, rows_first)});
}

// No pass lengthens an axis, so the first one writes the most.
int64_t TileSummer::intermediate_count(const AxisValues &extents) const {
    if (steps_.size() == 1) {
        return 0;
    }
    int64_t count = 1;
    for (int level = 0; level < extents.size(); ++level) {
        count *= level == steps_[0].level ? extents[level]
                                          : source_reach(nest_.axes[level], extents[level]);
    }
    return count;
}

// Three or more passes alternate between two halves.
int64_t TileSummer::scratch_bytes(const AxisValues &extents) const {
    return round_up(intermediate_count(extents) * sum_size_, 64) * (steps_.size() > 2 ? 2 : 1);
}

void TileSummer::sum(const WindowNest &nest, Box box, char *to, const AxisValues &strides,
                     char *scratch, int64_t scratch_size) const {
    LoopNest pass;
    pass.origin[1] = const_cast<char *>(nest.source);
    for (int level = 0; level < box.size(); ++level) {
        const WindowAxis &axis = nest.axes[level];
        const IndexRange filled = without_empty_windows(axis, box[level]);
        if (filled.size() != box[level].size()) {
            write_zeros(box, to, strides, sum_size_);
            if (filled.size() <= 0) {
                return;
            }
            to += (filled.begin - box[level].begin) * strides[level];
            box[level] = filled;
        }
        const IndexRange elements = elements_under(axis, filled);
        pass.loops.push_back({elements.size(), {0, axis.source_stride}});
        pass.origin[1] += elements.begin * axis.source_stride;
    }
    for (int step = 0; step < steps_.size(); ++step) {
        const int summed = steps_[step].level;
        const bool last = step == steps_.size() - 1;
        pass.loops[summed].extent = box[summed].size();
        pass.origin[0] = last ? to : scratch + (step % 2 * scratch_size / 2);
        int64_t dense_stride = sum_size_;
        for (int level = 0; level < box.size(); ++level) {
            pass.loops[level].stride[0] = last ? strides[level] : dense_stride;
            dense_stride *= pass.loops[level].extent;
        }
        steps_[step].pass.run(pass, summed, nest.axes[summed], box[summed]);
        pass.origin[1] = pass.origin[0];
        for (Loop &loop : pass.loops) {
            loop.stride[1] = loop.stride[0];
        }
    }
}

}  // namespace sylvite::internal
