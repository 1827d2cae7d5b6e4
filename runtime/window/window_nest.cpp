#include "window/window_nest.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"

namespace sylvite::internal {
namespace {

// Merges `outer` into `inner` if one axis can stand for both.
bool merge(WindowAxis &inner, const WindowAxis &outer) {
    const bool whole = inner.is_whole() && outer.is_whole();
    if ((!whole && (inner.is_windowed() || outer.is_windowed())) ||
        inner.source_stride * inner.source_extent != outer.source_stride ||
        !continues(inner.consumer, outer.consumer)) {
        return false;
    }
    inner.source_extent *= outer.source_extent;
    inner.sum_extent *= outer.sum_extent;
    inner.consumer.extent *= outer.consumer.extent;
    if (whole) {
        inner.window = {inner.source_extent, inner.source_extent, 0};
    }
    return true;
}

// Broadcast axes go outermost: vectors gain nothing along them.
int64_t sort_key(const WindowAxis &axis) {
    return axis.source_stride == 0 ? INT64_MAX : std::abs(axis.source_stride);
}

}  // namespace

Window clamped_window(int64_t size, int64_t stride, int64_t lead, int64_t extent) {
    // Only an empty tensor, which is never summed, has longer axes than this.
    extent = std::clamp<int64_t>(extent, 1, int64_t{1} << 56);
    // A window that starts `extent` before the axis starts before it for every output; likewise
    // for its end. One that ends that early is always empty.
    const int64_t end = std::clamp(size - lead, -extent, extent);
    const int64_t start = std::min(std::max(-lead, 1 - extent), end - 1);
    return {end - start, std::min(stride, extent), -start};
}

int64_t WindowNest::rounding_depth() const {
    int64_t depth = 1;
    for (const WindowAxis &axis : axes) {
        depth += axis.terms() - 1;
    }
    return depth;
}

int64_t WindowNest::terms() const {
    int64_t product = 1;
    for (const WindowAxis &axis : axes) {
        product *= axis.terms();
    }
    return product;
}

int64_t WindowNest::source_bytes() const {
    int64_t bytes = dtype_info(source_type).size;
    for (const WindowAxis &axis : axes) {
        bytes *= axis.source_extent;
    }
    return bytes;
}

WindowNest fold_windows(const Tensor &x, const Windows &windows, const LoopNest &consumer) {
    WindowNest nest;
    nest.source = x.data();
    nest.source_type = x.dtype();
    nest.consumer_origin = consumer.origin;
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
        const WindowAxis folded = {windows[axis], x.extent(axis), x.byte_stride(axis),
                                   ceil_div(x.extent(axis), windows[axis].stride),
                                   consumer.loops[level_of(axis, x)]};
        if (folded.source_extent > 1 || !folded.is_whole()) {
            nest.axes.push_back(folded);
        }
    }
    nest.axes.sort(
        [](const WindowAxis &a, const WindowAxis &b) { return sort_key(a) < sort_key(b); });
    int kept = 0;
    for (const WindowAxis &axis : nest.axes) {
        if (kept == 0 || !merge(nest.axes[kept - 1], axis)) {
            nest.axes[kept++] = axis;
        }
    }
    nest.axes.truncate(kept);
    if (kept == 0) {
        nest.axes.push_back({kNoWindow, 1, 0, 1, kUnitLoop});
    }
    return nest;
}

}  // namespace sylvite::internal
