// The sums of one tile of outputs: a pass for each windowed axis, through scratch in the cache.
// A sum depends only on its own window, never on the tile around it.
#pragma once

#include <cstdint>

#include "window/sum_pass.h"
#include "window/tile_layout.h"
#include "window/window_nest.h"

namespace sylvite::internal {

using Box = FixedVector<IndexRange, SYLVITE_MAX_RANK>;

// What one thread keeps from tile to tile.
struct PassRooms {
    Room between;
    DenseCopy source, sums;
};

class TileSummer {
public:
    // `sum_type` is that of arithmetic.
    TileSummer(const WindowNest &nest, sylvite_dtype sum_type);

    [[nodiscard]] int sum_size() const { return dtype_info(sum_type_).size; }
    [[nodiscard]] bool adds_chains() const { return adds_chains_; }
    [[nodiscard]] bool is_one_chain() const { return adds_chains_ && levels_.size() == 1; }
    [[nodiscard]] int first_level() const { return levels_[0]; }

    // The stage whose kernels make the first pass of `stage`.
    [[nodiscard]] const sylvitek_stage &first_pass(const sylvitek_stage &stage) const;

    // The most sums that a pass before the last writes, for a tile of these extents.
    [[nodiscard]] int64_t intermediate_count(const WindowNest &nest,
                                             const AxisValues &extents) const;

    // Sums the windows of `box`. `to` starts at its first sum, and `from` at the index `first`.
    void sum(const Site &site, const sylvitek_stage &stage, const WindowNest &nest, Box box,
             const Strided &to, const Strided &from, const AxisValues &first,
             PassRooms &rooms) const;

private:
    sylvite_dtype sum_type_;
    bool adds_chains_;
    FixedVector<int, SYLVITE_MAX_RANK> levels_;  // Of the passes, in their order.
};

}  // namespace sylvite::internal
