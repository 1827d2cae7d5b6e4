// Folding for the window family.
#pragma once

#include <cstdint>

#include "core/fixed_vector.h"
#include "families/grid.h"

namespace sylvite::internal {

struct WindowAxis {
    Window window;
    // Over the inputs. An output's stride leads from one window to the next.
    Loop loop;
    int64_t sum_extent;

    [[nodiscard]] bool is_windowed() const {
        return window.size != 1 || window.stride != 1 || window.lead != 0;
    }
    // The most elements that one window holds.
    [[nodiscard]] int64_t terms() const { return std::min(window.size, loop.extent); }
    // Whether its only window holds all of it.
    [[nodiscard]] bool is_whole() const {
        return sum_extent == 1 && window.lead >= 0 && window.size - window.lead >= loop.extent;
    }
    // From the first element of the first of these windows to the last of the last.
    [[nodiscard]] IndexRange elements_under(IndexRange sums) const {
        return {
            std::max<int64_t>((sums.begin * window.stride) - window.lead, 0),
            std::min(((sums.end - 1) * window.stride) - window.lead + window.size, loop.extent)};
    }
    // The most elements that this many neighbouring windows reach.
    [[nodiscard]] int64_t reach(int64_t sums) const {
        return std::min(((sums - 1) * window.stride) + window.size, loop.extent);
    }
};

struct WindowNest {
    FixedVector<WindowAxis, SYLVITE_MAX_RANK> axes;  // Innermost first, and never none.

    // Whether sum_order.h has these windows added from left to right.
    [[nodiscard]] bool is_shallow() const;
    // The most elements in one sum.
    [[nodiscard]] int64_t terms() const;
    [[nodiscard]] int64_t elements() const;
    // Each element's window is replaced by the elements whose windows hold it.
    [[nodiscard]] WindowNest mirrored() const;
};

// `loops` and `windows` have an entry for each axis. Drops unit axes, orders the rest by the
// strides of operand `lead`, and merges neighbours that are both unwindowed or both whole.
WindowNest fold_windows(const Loops &loops, const Windows &windows, int lead);

}  // namespace sylvite::internal
