// The sums of one tile of outputs: a pass for each windowed axis, through scratch in the cache.
// A sum depends only on its own window, never on the tile around it.
#pragma once

#include <cstdint>

#include "window/sum_pass.h"
#include "window/window_nest.h"

namespace sylvite::internal {

using Box = FixedVector<IndexRange, kMaxWindowAxes>;
using AxisValues = FixedVector<int64_t, kMaxWindowAxes>;

class TileSummer {
public:
    // Borrows `nest`.
    TileSummer(Call &call, const WindowNest &nest, SumKind kind);

    [[nodiscard]] int sum_size() const { return sum_size_; }
    [[nodiscard]] int pass_count() const { return steps_.size(); }
    [[nodiscard]] int first_level() const { return steps_[0].level; }

    // The most sums that a pass before the last writes, for a tile of these extents.
    [[nodiscard]] int64_t intermediate_count(const AxisValues &extents) const;
    [[nodiscard]] int64_t scratch_bytes(const AxisValues &extents) const;

    // Writes the sums of `box` from `to` on, with these byte strides. `nest` is the one given to
    // the constructor, or that with its windows shortened and moved.
    void sum(const WindowNest &nest, Box box, char *to, const AxisValues &strides, char *scratch,
             int64_t scratch_size) const;

private:
    struct Step {
        int level;
        SumPass pass;
    };

    const WindowNest &nest_;
    int sum_size_;
    FixedVector<Step, kMaxWindowAxes> steps_;
};

// The elements of the source that `sums` neighbouring windows can reach.
inline int64_t source_reach(const WindowAxis &axis, int64_t sums) {
    return std::min(((sums - 1) * axis.window.stride) + axis.window.size, axis.source_extent);
}

}  // namespace sylvite::internal
