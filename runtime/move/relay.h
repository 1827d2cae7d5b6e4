// Copies that hand a tile on through scratch memory in the first-level cache, for a move that no
// one kernel does well. Each is planned once and then runs on every tile.
#pragma once

#include <vector>

#include "move/permuted_copy.h"

namespace sylvite::internal {

class Relay {
public:
    // Which end of a leg is a tensor, and so moves from tile to tile.
    enum Ends : uint8_t { kWithinScratch = 0, kFromTensor = 1, kToTensor = 2 };

    Relay(const Tiles &tiles, size_t legs);

    // The first loops of `nest` are the tiled ones, in the tiles' order; their extents are ignored.
    // Only the last leg may stream. Returns the name of its kernel.
    const char *add(const Call &call, CopyNest nest, Ends ends, bool stream = false);

    void run() const;

    [[nodiscard]] float cycles() const;

private:
    struct Leg {
        Leg(const Call &call, const CopyNest &nest, const CopyHints &hints)
            : copy(call, nest, hints) {}
        PermutedCopy copy;
        CopyLoops walk;  // Along `walked_`.
    };

    Tiles tiles_;
    Tiles walked_;  // Those that are not whole.
    int64_t count_ = 1;
    std::vector<Leg> legs_;
};

// Tiles of about `bytes`, which take as many of the first loops as fit. An iteration has
// `row_bytes`. Their rows in scratch follow each other, so loop i has the stride strides[i] there.
struct RowTiles {
    RowTiles(const CopyLoops &loops, int64_t row_bytes, int64_t bytes);

    // The loops between the given ends, where a null end stays that of `nest`.
    [[nodiscard]] CopyNest between(CopyNest nest, char *to, const char *from) const;

    Tiles tiles;
    FixedVector<int64_t, kMostCopyLoops> strides;
    int64_t tile_bytes;
};

}  // namespace sylvite::internal
