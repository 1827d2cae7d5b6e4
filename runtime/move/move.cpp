#include "move/move.h"

#include <cstdlib>

#include "core/arithmetic.h"
#include "core/scratch.h"
#include "core/streaming.h"
#include "move/relay.h"

namespace sylvite::internal {
namespace {

// Small enough that reading the next tile overlaps the writing of this one.
constexpr int64_t kStreamedTileBytes = 2048;
constexpr int64_t kTransposedTileBytes = 8192;
// Cycles a byte, below which no three passes win.
constexpr float kSlowCycles = 0.2F;
constexpr float kCyclesToPlanRelay = 4000;

// Like the next, it returns the name of the kernel that permutes, or null if it has done nothing.
// The copy goes to a dense tile, which is then streamed to the output.
const char *stream_through_tiles(const Call &call, const CopyNest &nest) {
    // The tile has the loops that share lines of the input, so that each line is fetched once.
    const CopyLoops &loops = nest.loops;
    Tiles tiles;
    int64_t span = nest.size;
    int64_t pieces = 1;
    bool is_open = true;
    for (const CopyLoop &loop : loops) {
        is_open = is_open && loop.to == span && 2 * span <= kStreamedTileBytes + span / 2;
        if (is_open) {
            const int64_t granule = kLineBytes >> __builtin_ctzll(span | kLineBytes);
            tiles.push_back(
                tile_of(loop.extent, ceil_div(kStreamedTileBytes, span),
                        std::min(granule, std::max<int64_t>(4 * kStreamedTileBytes / span, 1))));
            span *= tiles.back().size;
            is_open = tiles.back().size == loop.extent;
        } else {
            const bool shares_lines = loop.from != 0 && std::abs(loop.from) < kLineBytes;
            tiles.push_back(
                tile_of(loop.extent, shares_lines ? kLineBytes / std::abs(loop.from) : 1));
            pieces *= tiles.back().size;
        }
    }
    if (span < kStreamedTileBytes / 4 || span % 16 != 0 || pieces > 16) {
        return nullptr;
    }
    const Scratch scratch(span * pieces);
    CopyNest gather = nest;
    CopyNest scatter = nest;
    scatter.from = gather.to = scratch.data();
    int64_t stride = nest.size;
    for (int level = 0; level < loops.size(); ++level) {
        scatter.loops[level].from = gather.loops[level].to = stride;
        stride *= tiles[level].size;
    }
    Relay relay(tiles, 2);
    const char *kernel = relay.add(call, gather, Relay::kFromTensor);
    relay.add(call, scatter, Relay::kToTensor, true);
    relay.run();
    return kernel;
}

// A transposition whose sides are several loops, or have gaps, becomes a plain one between two
// tiles. One side of the matrix is made of the output's densest loops, the other of the input's.
const char *transpose_through_tiles(const Call &call, const CopyNest &nest, float direct_cycles,
                                    bool stream) {
    const CopyLoops &loops = nest.loops;
    Tiles tiles;
    for (const CopyLoop &loop : loops) {
        tiles.push_back({loop.extent, 1});
    }
    std::array<int64_t, 2> sides = {1, 1};
    // For each loop in a side: which, and its stride within that side.
    std::array<std::pair<int, int64_t>, kMostCopyLoops> places{};
    const int64_t area = kTransposedTileBytes / nest.size;
    for (int placed = 1; placed < loops.size() && 2 * sides[0] * sides[1] <= area; ++placed) {
        const int side = sides[1] < sides[0] ? 1 : 0;
        const auto stride = [&](int i) {
            return side == 0 ? loops[i].to : std::abs(loops[i].from);
        };
        int next = 0;
        for (int level = 1; level < loops.size(); ++level) {
            if (places[level].second == 0 && (next == 0 || stride(level) < stride(next))) {
                next = level;
            }
        }
        const int64_t other =
            placed + 1 < loops.size() ? std::max<int64_t>(sides[1 - side], 64) : sides[1 - side];
        tiles[next] = tile_of(loops[next].extent, std::max<int64_t>(area / other / sides[side], 2),
                              sides[side] == 1 ? 16 : 1);
        places[next] = {side, sides[side]};
        sides[side] *= tiles[next].size;
    }
    const int64_t bytes = round_up(sides[0] * sides[1] * nest.size, kLineBytes);
    const Scratch scratch(2 * bytes);
    CopyNest gather = nest;
    CopyNest turn = nest;
    CopyNest scatter = nest;
    turn.from = gather.to = scratch.data();
    scatter.from = turn.to = scratch.data() + bytes;
    for (int level = 1; level < loops.size(); ++level) {
        const auto [side, stride] = places[level];
        turn.loops[level].from = gather.loops[level].to =
            stride * nest.size * (side == 0 ? sides[1] : 1);
        scatter.loops[level].from = turn.loops[level].to =
            stride * nest.size * (side == 1 ? sides[0] : 1);
    }
    Relay relay(tiles, 3);
    relay.add(call, gather, Relay::kFromTensor);
    const char *kernel = relay.add(call, turn, Relay::kWithinScratch);
    relay.add(call, scatter, Relay::kToTensor, stream);
    if (relay.cycles() >= direct_cycles) {
        return nullptr;
    }
    relay.run();
    return kernel;
}

const char *move_slice(const Call &call, CopyNest &nest, bool stream) {
    const PermutedCopy direct(call, nest, {stream});
    const float spare = direct.cycles() - (kSlowCycles * static_cast<float>(nest.bytes()));
    const char *kernel = nullptr;
    if (spare > kCyclesToPlanRelay) {
        fold_into_words(nest);
        if (nest.loops[0].extent == 1 && nest.loops.size() > 2) {
            kernel = transpose_through_tiles(call, nest, direct.cycles(), stream);
        }
    }
    if (kernel == nullptr && stream && !direct.streams()) {
        fold(nest);
        kernel = stream_through_tiles(call, nest);
    }
    if (kernel == nullptr) {
        direct.run();
        kernel = direct.kernel_name();
        if (direct.streams()) {
            finish_streaming();
        }
    }
    return kernel;
}

}  // namespace

CopyNest nest_of(const Tensor &out, const Rearrangement &part) {
    const Tensor &x = *part.x;
    CopyNest nest = copy_between(out, x, part.axes());
    for (const AxisPair &loop : part.loops) {
        nest.add({loop.extent, loop.out_step * out.byte_stride(loop.out_axis),
                  loop.x_step * x.byte_stride(loop.x_axis)});
    }
    nest.to += part.out_start * out.byte_stride(part.loops[0].out_axis);
    nest.from += part.x_start * x.byte_stride(part.loops[0].x_axis);
    return nest;
}

void move(Call &call, CopyNest &nest, bool stream) {
    const int64_t cost = saturating_product(nest.bytes(), 2);
    if (cost < 8192) {
        const PermutedCopy copy(call, nest);
        copy.run();
        call.report_kernel(copy.kernel_name());
        return;
    }
    fold(nest);
    share_out(call, nest.loops, cost, [&](const Slice &slice) {
        CopyNest part = nest;
        slice.narrow(part);
        return move_slice(call, part, stream);
    });
}

}  // namespace sylvite::internal
