// A copy between two strided views, which is what every shuffle is once its axes are split.
// Two operands keep these loops a third the size of a LoopNest's, and small calls cheap.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/call.h"
#include "core/fixed_vector.h"
#include "core/function_ref.h"
#include "core/tensor.h"

namespace sylvite::internal {

inline constexpr int64_t kLineBytes = 64;
// The loops that a shuffle kernel takes.
inline constexpr int kCopyKernelRank = 4;

struct CopyLoop {
    int64_t extent;
    int64_t to, from;  // Strides in bytes.
};

// Room for every axis, two of them split, a loop over an element's bytes and one to spare.
inline constexpr int kMostCopyLoops = SYLVITE_MAX_RANK + 4;
using CopyLoops = FixedVector<CopyLoop, kMostCopyLoops>;

struct CopyNest {
    CopyLoops loops;
    char *to = nullptr;
    const char *from = nullptr;
    int size = 1;  // Of an element.

    [[nodiscard]] int64_t bytes() const {
        int64_t product = size;
        for (const CopyLoop &loop : loops) {
            product *= loop.extent;
        }
        return product;
    }

    // Units are left out.
    void add(const CopyLoop &loop) {
        if (loop.extent != 1) {
            loops.push_back(loop);
        }
    }

    // The two loops that take the place of a channel axis with these strides.
    void add_shuffle(int64_t groups, int64_t group_size, int64_t to_stride, int64_t from_stride) {
        add({groups, to_stride, from_stride * group_size});
        add({group_size, to_stride * groups, from_stride});
    }
};

// With a loop for each axis whose bit is not in `except`, the last axis first.
CopyNest copy_between(const Tensor &out, const Tensor &x, uint32_t except);

// Visits the same elements with the fewest loops, in the output's ascending order.
void fold(CopyNest &nest);

// Folds, and makes loop 0 the run that is contiguous in both views, of the widest words that
// everything is aligned to. The origins may later move by multiples of the bits in `steps`.
void fold_into_words(CopyNest &nest, int64_t steps = 0);

// A range of one loop, or with a level of -1 the whole nest.
struct Slice {
    int level;
    int64_t first;
    int64_t extent;

    void narrow(CopyNest &nest) const {
        if (level >= 0) {
            nest.to += first * nest.loops[level].to;
            nest.from += first * nest.loops[level].from;
            nest.loops[level].extent = extent;
        }
    }
};

// Covers loops that are in the output's order with slices, on as many threads as `cost` repays.
// `visit` returns the name of its kernel, and the call reports the first slice's.
void share_out(Call &call, const CopyLoops &loops, int64_t cost,
               FunctionRef<const char *(const Slice &)> visit);

// A loop cut into pieces of one size. The last is moved inwards, so one plan serves them all.
struct Tile {
    int64_t whole;
    int64_t size;
};
using Tiles = FixedVector<Tile, kMostCopyLoops>;

// Even tiles of about `most`, and a multiple of `granule` unless they are the whole.
Tile tile_of(int64_t whole, int64_t most, int64_t granule = 1);

// How far both views have moved at these indices, as a loop of one iteration.
inline CopyLoop offsets_at(const CopyLoops &loops, const int64_t *indices) {
    CopyLoop moved = {1, 0, 0};
    for (int level = 0; level < loops.size(); ++level) {
        moved.to += indices[level] * loops[level].to;
        moved.from += indices[level] * loops[level].from;
    }
    return moved;
}

// Calls visit(starts) with the first index of each tile along each loop, the first loop fastest.
template <class Visit> void for_each_tile(const Tiles &tiles, const Visit &visit) {
    FixedVector<int64_t, kMostCopyLoops> starts;
    for (int level = 0; level < tiles.size(); ++level) {
        starts.push_back(0);
    }
    for (int level = -1; level < tiles.size();) {
        visit(starts.begin());
        for (level = 0; level < tiles.size(); ++level) {
            const int64_t last = tiles[level].whole - tiles[level].size;
            if (starts[level] < last) {
                starts[level] = std::min(starts[level] + tiles[level].size, last);
                break;
            }
            starts[level] = 0;
        }
    }
}

}  // namespace sylvite::internal
