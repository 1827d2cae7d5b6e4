// Cuts the outputs of a window nest into tiles that stay in the cache. No result depends on it.
#pragma once

#include <cstdint>

#include "core/arithmetic.h"
#include "window/tile_summer.h"
#include "window/window_nest.h"

namespace sylvite::internal {

inline int64_t product(const AxisValues &values) {
    int64_t result = 1;
    for (const int64_t value : values) {
        result = saturating_product(result, value);
    }
    return result;
}

class Tiling {
public:
    // With `whole_axes`, no tile cuts an axis that has windows, so tiles need nothing of each
    // other.
    Tiling(const Call &call, const WindowNest &nest, const TileSummer &summer, int source_size,
           bool whole_axes);

    [[nodiscard]] const AxisValues &extents() const { return extents_; }
    [[nodiscard]] int64_t count() const { return product(counts_); }
    [[nodiscard]] Box box(int64_t tile) const;
    // From an element of an input to its like in the next tile, or 0 if that is far or there is
    // none.
    [[nodiscard]] int32_t bytes_to_next(int operand) const;

private:
    void share_rows(int threads);
    [[nodiscard]] int64_t most_for_source(const TileSizes &sizes, int level,
                                          int64_t bytes_per_step) const;
    [[nodiscard]] int64_t evened(int64_t extent, int level) const;

    const WindowNest &nest_;
    AxisValues extents_;
    AxisValues counts_;
};

}  // namespace sylvite::internal
