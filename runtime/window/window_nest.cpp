#include "window/window_nest.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "families/sum_order.h"

namespace sylvite::internal {
namespace {

// Merges `outer` into `inner` if one axis can stand for both.
bool merge(WindowAxis &inner, const WindowAxis &outer) {
    const bool whole = inner.is_whole() && outer.is_whole();
    if ((!whole && (inner.is_windowed() || outer.is_windowed())) ||
        !continues(inner.loop, outer.loop)) {
        return false;
    }
    inner.loop.extent *= outer.loop.extent;
    inner.sum_extent *= outer.sum_extent;
    if (whole) {
        inner.window = {inner.loop.extent, inner.loop.extent, 0};
    }
    return true;
}

}  // namespace

bool WindowNest::is_shallow() const {
    int64_t roundings = 1;
    for (const WindowAxis &axis : axes) {
        roundings += axis.terms() - 1;
    }
    return roundings <= kDeepestChain;
}

int64_t WindowNest::terms() const {
    int64_t product = 1;
    for (const WindowAxis &axis : axes) {
        product *= axis.terms();
    }
    return product;
}

int64_t WindowNest::elements() const {
    int64_t product = 1;
    for (const WindowAxis &axis : axes) {
        product *= axis.loop.extent;
    }
    return product;
}

WindowNest WindowNest::mirrored() const {
    WindowNest nest = *this;
    for (WindowAxis &axis : nest.axes) {
        axis.window.lead = axis.window.size - 1 - axis.window.lead;
    }
    return nest;
}

WindowNest fold_windows(const Loops &loops, const Windows &windows, int lead) {
    WindowNest nest;
    for (int axis = loops.size() - 1; axis >= 0; --axis) {
        const WindowAxis folded = {windows[axis], loops[axis],
                                   ceil_div(loops[axis].extent, windows[axis].stride)};
        if (folded.loop.extent > 1 || !folded.is_whole()) {
            nest.axes.push_back(folded);
        }
    }
    nest.axes.sort([=](const WindowAxis &a, const WindowAxis &b) {
        return place_in_memory(a.loop.stride[lead]) < place_in_memory(b.loop.stride[lead]);
    });
    int kept = 0;
    for (const WindowAxis &axis : nest.axes) {
        if (kept == 0 || !merge(nest.axes[kept - 1], axis)) {
            nest.axes[kept++] = axis;
        }
    }
    nest.axes.truncate(kept);
    if (kept == 0) {
        nest.axes.push_back({kNoWindow, kUnitLoop, 1});
    }
    return nest;
}

}  // namespace sylvite::internal
