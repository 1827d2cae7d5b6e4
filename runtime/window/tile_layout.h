// Kernels want a long dense loop. A tile that has none is summed in dense copies, with its best
// axis innermost. No sum depends on this.
#pragma once

#include <cstdint>

#include "core/scratch.h"
#include "move/packer.h"
#include "window/window_nest.h"

namespace sylvite::internal {

using AxisValues = FixedVector<int64_t, SYLVITE_MAX_RANK>;

// Elements on the axes of a nest.
struct Strided {
    char *data;
    AxisValues strides;  // In bytes.
};

// One side of a tile: the elements under its windows, or their sums.
struct TileSide {
    Strided view;
    AxisValues extents;
    int size;  // Of an element.
};

// What one thread keeps for the copies of one side.
struct DenseCopy {
    Room room;
    Packer packer;
};

class TileLayout {
public:
    TileLayout(const WindowNest &nest, const TileSide &source, const TileSide &sums);

    // The axis that the passes take as their loop `place`, and the reverse.
    [[nodiscard]] int level_at(int place) const {
        return place == 0 ? innermost_ : place - (place <= innermost_ ? 1 : 0);
    }
    [[nodiscard]] int place_of(int level) const {
        return level == innermost_ ? 0 : level + (level < innermost_ ? 1 : 0);
    }

    // Where the first pass reads, which this fills if it is a copy.
    Strided source(const Call &call, DenseCopy &copy) const;
    // Where the last pass writes.
    Strided sums(DenseCopy &copy) const;
    // Takes the sums from there to their own place.
    void deliver(const Call &call, DenseCopy &copy, const Strided &written) const;

private:
    [[nodiscard]] bool needs_copy(const TileSide &side) const {
        return copies_ && side.view.strides[innermost_] != side.size;
    }
    Strided dense(const TileSide &side, Room &room) const;

    const TileSide &source_, &sums_;
    int innermost_ = 0;
    bool copies_ = false;
};

}  // namespace sylvite::internal
