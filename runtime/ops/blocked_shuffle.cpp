#include "ops/blocked_shuffle.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <optional>

#include "core/blocks.h"
#include "core/scratch.h"
#include "generators/shuffle_forms.h"
#include "kernels/shuffle.h"
#include "move/move.h"
#include "move/relay.h"

namespace sylvite::internal {
namespace {
constexpr int64_t kTileBytes = 8192;

struct BlockedLayout {
    explicit BlockedLayout(const ShuffleProblem &problem)
        : pixels(
              copy_between(problem.out, problem.x, 1U << problem.axis | 1U << problem.block_axis)),
          lanes(loop_along(problem, problem.block_axis)), blocks(loop_along(problem, problem.axis)),
          row_bytes(lanes.extent * blocks.extent * pixels.size) {
        fold(pixels);
        if (pixels.loops.empty()) {
            pixels.loops.push_back({1, 0, 0});
        }
    }

    static CopyLoop loop_along(const ShuffleProblem &problem, int axis) {
        return {problem.x.extent(axis), problem.out.byte_stride(axis), problem.x.byte_stride(axis)};
    }

    CopyNest pixels;  // Loop 0 is a line of them.
    CopyLoop lanes;
    CopyLoop blocks;
    int64_t row_bytes;  // Of a pixel's channels, with the padding.
};

// For any layout: a few pixels at a time are unblocked into channels-last rows in the L1 cache,
// shuffled there, and blocked again. Returns the name of the kernel that permutes.
const char *shuffle_through_rows(const Call &call, const ShuffleProblem &problem,
                                 const BlockedLayout &layout, const CopyNest &pixels, bool stream) {
    const RowTiles rows(pixels.loops, layout.row_bytes, kTileBytes);
    const int64_t size = pixels.size;
    const int64_t block_bytes = layout.lanes.extent * size;
    const int64_t tile_bytes = round_up(rows.tile_bytes, kLineBytes);
    const Scratch scratch(2 * tile_bytes);
    char *const before = scratch.data();
    char *const after = before + tile_bytes;
    if (problem.groups * problem.group_size * size < layout.row_bytes) {
        std::memset(after, 0, tile_bytes);  // The padding channels.
    }
    Relay relay(rows.tiles, 3);

    CopyNest unblock = rows.between(pixels, before, nullptr);
    unblock.add({layout.lanes.extent, size, layout.lanes.from});
    unblock.add({layout.blocks.extent, block_bytes, layout.blocks.from});
    relay.add(call, unblock, Relay::kFromTensor);

    CopyNest shuffle = rows.between(pixels, after, before);
    shuffle.add_shuffle(problem.groups, problem.group_size, size, size);
    const char *kernel = relay.add(call, shuffle, Relay::kWithinScratch);

    CopyNest reblock = rows.between(pixels, nullptr, after);
    reblock.add({layout.lanes.extent, layout.lanes.to, size});
    reblock.add({layout.blocks.extent, layout.blocks.to, block_bytes});
    relay.add(call, reblock, Relay::kToTensor, stream);

    relay.run();
    return kernel;
}

// For the usual group counts and packs: one pass, in registers. Its loads reach into the pixels on
// either side, so it cannot take the ends of a line.
class InRegisters {
public:
    static bool suits(const ShuffleProblem &problem, const BlockedLayout &layout) {
        const int64_t size = problem.x.element_size();
        const int64_t groups = problem.groups;
        const int64_t lanes = layout.lanes.extent;
        const CopyLoop &line = layout.pixels.loops[0];
        const auto has = [](const auto &list, int64_t value) {
            return std::find(list.begin(), list.end(), value) != list.end();
        };
        return has(shuffle_forms::kFew, groups) && has(shuffle_forms::kPacks, lanes) && size <= 4 &&
               layout.lanes.to == size && layout.lanes.from == size &&
               line.extent >= kShortestLine && line.to == lanes * size &&
               line.from == lanes * size && layout.blocks.from >= 0 &&
               kernel_reaches(layout.blocks.extent + 1, layout.blocks.to) &&
               kernel_reaches(layout.blocks.extent + 1, layout.blocks.from);
    }

    InRegisters(const Call &call, const ShuffleProblem &problem, const BlockedLayout &layout)
        : problem_(problem), layout_(layout), size_(problem.x.element_size()) {
        static constexpr std::array kByWidth = {
            &sylvitek_shuffle_blocks_8, &sylvitek_shuffle_blocks_16, &sylvitek_shuffle_blocks_32};
        code_ = &call.code_of(*kByWidth[__builtin_ctz(size_)]);
    }

    // Returns the kernel's name.
    [[nodiscard]] const char *run(const CopyNest &pixels) const {
        Tiles tiles;
        for (const CopyLoop &loop : pixels.loops) {
            tiles.push_back(tile_of(loop.extent, tiles.empty() ? kPixels : 1));
        }
        for_each_tile(tiles, [&](const int64_t *starts) {
            const CopyLoop moved = offsets_at(pixels.loops, starts);
            run_pixels(pixels.to + moved.to, pixels.from + moved.from, tiles[0].size);
        });
        return code_->name;
    }

private:
    static constexpr int64_t kShortestLine = 8;
    // Most input blocks are read twice, and this many pixels of them are still in L2 by then.
    static constexpr int64_t kPixels = 1024;

    // Each step takes a block's worth of members from every group.
    void run_pixels(char *to, const char *from, int64_t count) const {
        const int64_t groups = problem_.groups;
        const int64_t lanes = layout_.lanes.extent;
        const int lane_bits = __builtin_ctz(lanes);
        const CopyLoop &blocks = layout_.blocks;
        const int64_t x_step = blocks.from / size_;
        const int64_t out_step = blocks.to / size_;
        using Buffer = halide_buffer_t *;
        const auto kernel =
            reinterpret_cast<int (*)(Buffer, Buffer, int32_t, Buffer)>(code_->direct);
        std::array<std::array<int32_t, 3>, shuffle_forms::kFew.back()> plan;
        for (int64_t member = 0, first_block = 0; member < problem_.group_size;
             member += lanes, first_block += groups) {
            for (int64_t group = 0; group < groups; ++group) {
                const int64_t channel = (group * problem_.group_size) + member;
                const int64_t block = channel >> lane_bits;
                const int64_t lane = channel & (lanes - 1);
                // From the pixel before, so that no offset is negative.
                const int64_t here = (block * x_step) + lanes + lane;
                const int64_t next = block + 1 < blocks.extent ? here + x_step - lanes : here;
                plan[group] = {static_cast<int32_t>(here), static_cast<int32_t>(next),
                               static_cast<int32_t>(lanes - lane)};
            }
            kernel(dense_buffer(from - (lanes * size_),
                                (blocks.extent * x_step) + ((count + 2) * lanes)),
                   KernelBuffer(plan.data(), KernelAxis{3, 1}, KernelAxis{groups, 3}),
                   static_cast<int32_t>(std::min(lanes, problem_.group_size - member)),
                   KernelBuffer(to + (first_block * blocks.to), KernelAxis{lanes, 1},
                                KernelAxis{std::min(groups, blocks.extent - first_block), out_step},
                                KernelAxis{count, lanes}));
        }
    }

    const ShuffleProblem &problem_;
    const BlockedLayout &layout_;
    int size_;
    const sylvitek_code *code_;
};

// For any few groups, where there is a table kernel: one pass, with a table for each block of the
// output.
class ByTables {
public:
    ByTables(const Call &call, const ShuffleProblem &problem, const BlockedLayout &layout)
        : layout_(layout), size_(problem.x.element_size()),
          code_(suits() ? PermutationTable::kernel_for(call, size_) : nullptr),
          room_(code_ != nullptr ? layout.blocks.extent * sizeof(PermutationTable) : 0),
          tables_(reinterpret_cast<PermutationTable *>(room_.data())) {
        for (int64_t block = 0; block < layout.blocks.extent && code_ != nullptr; ++block) {
            code_ = plan(problem, block) ? code_ : nullptr;
        }
    }

    [[nodiscard]] bool takes(const CopyNest &pixels) const {
        return code_ != nullptr && pixels.loops[0].extent >= step();
    }

    // Returns the kernel's name.
    [[nodiscard]] const char *run(const CopyNest &pixels) const {
        Tiles tiles;
        for (const CopyLoop &loop : pixels.loops) {
            tiles.push_back(tile_of(loop.extent, tiles.empty() ? kVectors * step() : 1));
        }
        const CopyLoop &line = pixels.loops[0];
        const CopyLoop vector = {shuffle_forms::kTableBytes / size_, size_, size_};
        const CopyNest nest = {
            {vector, {tiles[0].size, line.to, line.from}, {1, 0, 0}, {1, 0, 0}}, {}, {}, size_};
        for_each_tile(tiles, [&](const int64_t *starts) {
            const CopyLoop moved = offsets_at(pixels.loops, starts);
            for (int64_t block = 0; block < layout_.blocks.extent; ++block) {
                tables_[block].run(*code_, nest, {step(), 1},
                                   pixels.to + moved.to + (block * layout_.blocks.to),
                                   pixels.from + moved.from);
            }
        });
        return code_->name;
    }

private:
    // Several blocks of the output read each of the input, which should stay in the cache.
    static constexpr int64_t kVectors = 128;
    static constexpr int64_t kFewestVectors = 32;

    // The pixels in a vector.
    [[nodiscard]] int32_t step() const {
        return static_cast<int32_t>(shuffle_forms::kTableBytes / (layout_.lanes.extent * size_));
    }

    [[nodiscard]] bool suits() const {
        const CopyLoop &lanes = layout_.lanes;
        const CopyLoop &line = layout_.pixels.loops[0];
        return size_ <= 4 && lanes.to == size_ && lanes.from == size_ && step() > 0 &&
               line.to == lanes.extent * size_ && line.from == line.to &&
               line.extent >= kFewestVectors * step() &&
               kernel_reaches(layout_.blocks.extent, layout_.blocks.from);
    }

    bool plan(const ShuffleProblem &problem, int64_t block) {
        using Element = PermutationTable::Element;
        const auto lanes = static_cast<int32_t>(layout_.lanes.extent);
        const auto used = static_cast<int32_t>(
            std::clamp<int64_t>((problem.groups * problem.group_size) - (block * lanes), 0, lanes));
        std::array<Element, shuffle_forms::kTableBytes> listed;
        int count = 0;
        for (int32_t lane = 0; lane < used; ++lane) {
            const int64_t to = (block * lanes) + lane;
            const int64_t from = (to % problem.groups * problem.group_size) + (to / problem.groups);
            const auto offset =
                static_cast<int32_t>((from / lanes * layout_.blocks.from / size_) + (from % lanes));
            for (int32_t pixel = 0; pixel < step(); ++pixel) {
                listed[count++] = {(pixel * lanes) + lane, (pixel * lanes) + offset};
            }
        }
        std::sort(listed.begin(), listed.begin() + count,
                  [](const Element &a, const Element &b) { return a.from < b.from; });
        PermutationTable &table = *new (tables_ + block) PermutationTable;
        if (!table.plan(listed.data(), count, size_, shuffle_forms::kWindowCounts.back())) {
            return false;
        }
        for (int32_t lane = 0; lane < lanes * step(); ++lane) {
            if (lane % lanes >= used) {
                table.store_zero(lane);
            }
        }
        return true;
    }

    const BlockedLayout &layout_;
    int size_;
    const sylvitek_code *code_;
    Scratch room_;
    PermutationTable *tables_;
};

}  // namespace

void shuffle_blocked(Call &call, const ShuffleProblem &problem) {
    const BlockedLayout layout(problem);
    const bool stream = should_stream_copy(problem.out);
    const int64_t cost = saturating_product(problem.out.count(), 4 * int64_t{layout.pixels.size});
    const bool in_registers = InRegisters::suits(problem, layout) && !stream;
    std::optional<ByTables> tables;
    // Bytes gain nothing by tables, and from 8 groups on their windows cost more than other ways.
    if (!stream && layout.pixels.size > 1 && problem.groups < 8 &&
        (!in_registers || problem.groups == 3)) {
        tables.emplace(call, problem, layout);
    }
    share_out(call, layout.pixels.loops, cost, [&](const Slice &slice) {
        CopyNest pixels = layout.pixels;
        slice.narrow(pixels);
        if (tables && tables->takes(pixels)) {
            return tables->run(pixels);
        }
        const CopyLoop &line = pixels.loops[0];
        if (!in_registers || line.extent <= 2) {
            return shuffle_through_rows(call, problem, layout, pixels, stream);
        }
        CopyNest inside = pixels;
        inside.loops[0].extent -= 2;
        inside.to += line.to;
        inside.from += line.from;
        const char *kernel = InRegisters(call, problem, layout).run(inside);
        CopyNest ends = pixels;
        ends.loops[0] = {2, line.to * (line.extent - 1), line.from * (line.extent - 1)};
        shuffle_through_rows(call, problem, layout, ends, false);
        return kernel;
    });
}

}  // namespace sylvite::internal
