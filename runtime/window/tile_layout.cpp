#include "window/tile_layout.h"

#include <algorithm>

#include "core/arithmetic.h"

namespace sylvite::internal {
namespace {

// Of the source: fewer do not repay a copy, and more would leave the cache.
constexpr int64_t kFewestCopied = 512;
constexpr int64_t kMostCopied = 128 << 10;
constexpr int64_t kShortestRun = 12;

// How many sums a kernel takes in a row with axis 0 innermost. An axis without windows joins a
// sliding one that follows it.
int64_t run_as_it_lies(const WindowNest &nest, const TileSide &source, const TileSide &sums) {
    const int64_t first = sums.extents[0];
    const auto continues = [&](const TileSide &side) {
        return side.view.strides[1] == first * side.view.strides[0];
    };
    const bool joins = nest.axes.size() > 1 && !nest.axes[0].is_windowed() &&
                       nest.axes[1].window.stride == 1 && continues(source) && continues(sums);
    return joins ? first * sums.extents[1] : first;
}

void copy_side(const Call &call, Packer &packer, const TileSide &side, const Strided &to,
               const Strided &from) {
    CopyNest nest = {{}, to.data, from.data, side.size};
    for (int level = 0; level < side.extents.size(); ++level) {
        nest.add({side.extents[level], to.strides[level], from.strides[level]});
    }
    packer.copy(call, nest);
}

}  // namespace

TileLayout::TileLayout(const WindowNest &nest, const TileSide &source, const TileSide &sums)
    : source_(source), sums_(sums) {
    int64_t count = 1;
    for (int level = 0; level < nest.axes.size(); ++level) {
        const Window &window = nest.axes[level].window;
        // A copy would also take what lies between such windows.
        if (window.stride > window.size && sums.extents[level] > 1) {
            return;
        }
        count = saturating_product(count, source.extents[level]);
    }
    copies_ = count >= kFewestCopied && count <= kMostCopied;
    const int64_t run = copies_ ? run_as_it_lies(nest, source, sums) : kShortestRun;
    // A long window along a dense row is a kernel's run by itself.
    if (run >= kShortestRun || nest.axes[0].terms() >= 4 * kShortestRun * run) {
        return;
    }
    int64_t best = 2 * run;
    for (int level = 1; level < nest.axes.size(); ++level) {
        const int64_t worth = sums.extents[level] / (nest.axes[level].window.stride > 1 ? 2 : 1);
        if (worth > best) {
            best = worth;
            innermost_ = level;
        }
    }
}

Strided TileLayout::dense(const TileSide &side, Room &room) const {
    Strided view = side.view;
    int64_t bytes = side.size;
    for (int place = 0; place < side.extents.size(); ++place) {
        view.strides[level_at(place)] = bytes;
        bytes *= side.extents[level_at(place)];
    }
    view.data = room.for_bytes(bytes);
    return view;
}

Strided TileLayout::source(const Call &call, DenseCopy &copy) const {
    if (!needs_copy(source_)) {
        return source_.view;
    }
    const Strided packed = dense(source_, copy.room);
    copy_side(call, copy.packer, source_, packed, source_.view);
    return packed;
}

Strided TileLayout::sums(DenseCopy &copy) const {
    return needs_copy(sums_) ? dense(sums_, copy.room) : sums_.view;
}

void TileLayout::deliver(const Call &call, DenseCopy &copy, const Strided &written) const {
    if (needs_copy(sums_)) {
        copy_side(call, copy.packer, sums_, sums_.view, written);
    }
}

}  // namespace sylvite::internal
