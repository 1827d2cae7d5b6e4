#include "move/relay.h"

#include "core/arithmetic.h"
#include "core/streaming.h"

namespace sylvite::internal {

Relay::Relay(const Tiles &tiles, size_t legs) : tiles_(tiles) {
    for (const Tile &tile : tiles) {
        if (tile.size < tile.whole) {
            walked_.push_back(tile);
            count_ *= ceil_div(tile.whole, tile.size);
        }
    }
    legs_.reserve(legs);
}

const char *Relay::add(const Call &call, CopyNest nest, Ends ends, bool stream) {
    CopyHints hints{stream, 0, count_};
    CopyLoops walk;
    for (int level = 0; level < tiles_.size(); ++level) {
        CopyLoop &loop = nest.loops[level];
        loop.extent = tiles_[level].size;
        if (loop.extent < tiles_[level].whole) {
            walk.push_back(
                {1, ends == kToTensor ? loop.to : 0, ends == kFromTensor ? loop.from : 0});
            const int64_t starts = loop.extent | tiles_[level].whole;
            hints.steps |= (walk.back().to | walk.back().from) * (starts & -starts);
        }
    }
    legs_.emplace_back(call, nest, hints).walk = walk;
    return legs_.back().copy.kernel_name();
}

void Relay::run() const {
    for_each_tile(walked_, [&](const int64_t *starts) {
        for (const Leg &leg : legs_) {
            const CopyLoop moved = offsets_at(leg.walk, starts);
            leg.copy.run(moved.to, moved.from);
        }
    });
    if (legs_.back().copy.streams()) {
        finish_streaming();
    }
}

float Relay::cycles() const {
    constexpr float kCyclesToCall = 60;
    float each = 0;
    for (const Leg &leg : legs_) {
        each += kCyclesToCall + leg.copy.cycles();
    }
    return each * static_cast<float>(count_);
}

RowTiles::RowTiles(const CopyLoops &loops, int64_t row_bytes, int64_t bytes)
    : tile_bytes(row_bytes) {
    bool is_full = false;
    for (const CopyLoop &loop : loops) {
        // Tiles of whole vectors can be streamed.
        const int64_t granule = is_full ? 1 : 16 >> __builtin_ctzll(tile_bytes | 16);
        tiles.push_back(tile_of(loop.extent, is_full ? 1 : bytes / tile_bytes,
                                tile_bytes > bytes ? 1 : granule));
        strides.push_back(tile_bytes);
        tile_bytes *= tiles.back().size;
        is_full |= tiles.back().size < loop.extent;
    }
}

CopyNest RowTiles::between(CopyNest nest, char *to, const char *from) const {
    for (int level = 0; level < strides.size(); ++level) {
        CopyLoop &loop = nest.loops[level];
        loop.to = to != nullptr ? strides[level] : loop.to;
        loop.from = from != nullptr ? strides[level] : loop.from;
    }
    nest.to = to != nullptr ? to : nest.to;
    nest.from = from != nullptr ? from : nest.from;
    return nest;
}

}  // namespace sylvite::internal
