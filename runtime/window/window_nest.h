// Folding for the operations that sum windows: sqsum, normalize and lrn.
#pragma once

#include <cstdint>

#include "core/fixed_vector.h"
#include "core/loop_nest.h"
#include "core/problems.h"

namespace sylvite::internal {

inline constexpr Window kNoWindow = {1, 1, 0};

// A window, cut to the part that can ever meet an axis of `extent` elements.
Window clamped_window(int64_t size, int64_t stride, int64_t lead, int64_t extent);

struct WindowAxis {
    Window window;
    int64_t source_extent;
    int64_t source_stride;  // In bytes.
    int64_t sum_extent;
    // Over the tensors that consume the sums. Its extent is sum_extent, unless one sum serves the
    // whole axis as in normalize.
    Loop consumer;

    [[nodiscard]] bool is_windowed() const {
        return window.size != 1 || window.stride != 1 || window.lead != 0;
    }
    // The most elements that one window holds.
    [[nodiscard]] int64_t terms() const { return std::min(window.size, source_extent); }
    // Whether its only window holds all of it.
    [[nodiscard]] bool is_whole() const {
        return sum_extent == 1 && window.lead >= 0 && window.size - window.lead >= source_extent;
    }
};

// One more than the highest rank, for the parts of a long window.
inline constexpr int kMaxWindowAxes = SYLVITE_MAX_RANK + 1;

struct WindowNest {
    FixedVector<WindowAxis, kMaxWindowAxes> axes;  // Innermost first, and never none.
    const char *source = nullptr;
    sylvite_dtype source_type = SYLVITE_F32;
    bool square = true;
    Pointers consumer_origin{};

    // The most roundings that an element meets on its way into a short sum.
    [[nodiscard]] int64_t rounding_depth() const;
    // The most elements in one sum.
    [[nodiscard]] int64_t terms() const;
    // The size of all the source's elements.
    [[nodiscard]] int64_t source_bytes() const;
};

// `consumer` has a loop for each axis of x, as from nest_over(). Drops unit axes, orders the rest
// by x's strides, and merges neighbours that are both unwindowed or both whole.
WindowNest fold_windows(const Tensor &x, const Windows &windows, const LoopNest &consumer);

}  // namespace sylvite::internal
