#include "ops/blocked_shuffle.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/arithmetic.h"
#include "core/scratch.h"
#include "kernels/shuffle.h"
#include "ops/permuted_copy.h"

namespace sylvite::internal {
namespace {

struct BlockedLayout {
    explicit BlockedLayout(const ShuffleProblem &problem)
        : pixels(nest_over({&problem.out, &problem.x})),
          lanes(std::exchange(pixels.loops[level_of(problem.block_axis, problem.x)], kUnitLoop)),
          blocks(std::exchange(pixels.loops[level_of(problem.axis, problem.x)], kUnitLoop)) {
        fold(pixels);
        if (pixels.loops.empty()) {
            pixels.loops.push_back(kUnitLoop);
        }
    }

    LoopNest pixels;  // Loop 0 is a line of them.
    Loop lanes;
    Loop blocks;
};

// For any layout: a few pixels at a time are unblocked into channels-last rows in the L1 cache,
// shuffled there, and blocked again.
class ThroughRows {
public:
    ThroughRows(const ShuffleProblem &problem, const BlockedLayout &layout)
        : problem_(problem), layout_(layout), size_(problem.x.element_size()),
          row_bytes_(layout.lanes.extent * layout.blocks.extent * size_) {}

    void run(Call &call, LoopNest pixels) const {
        // Planned here too, so that the call reports the kernel that does the permuting.
        const Scratch aligned(0);
        transposition(call, {aligned.data(), aligned.data()}, 1);
        for_each_slice(call, pixels, 4 * row_bytes_, [&](const LoopNest &slice) {
            Call planner = call;
            run_slice(planner, slice);
        });
    }

private:
    static constexpr int64_t kTileBytes = 8 << 10;

    PermutedCopy transposition(Call &call, const Pointers &rows, int64_t count) const {
        LoopNest nest{{{count, {row_bytes_, row_bytes_}}}, rows};
        append_transposition(nest.loops, {size_, size_}, problem_);
        return {call, nest, size_};
    }

    // Between `count` pixels of `operand` and as many rows.
    PermutedCopy reblocking(Call &call, const LoopNest &slice, int operand, char *rows,
                            int64_t count) const {
        LoopNest nest;
        const auto add = [&](int64_t extent, const Loop &blocked, int64_t stride_in_rows) {
            nest.loops.push_back({extent, {stride_in_rows, stride_in_rows}});
            nest.loops.back().stride[operand] = blocked.stride[operand];
        };
        add(layout_.lanes.extent, layout_.lanes, size_);
        add(layout_.blocks.extent, layout_.blocks, layout_.lanes.extent * size_);
        add(count, slice.loops[0], row_bytes_);
        nest.origin = {rows, rows};
        nest.origin[operand] = slice.origin[operand];
        return {call, nest, size_};
    }

    void run_slice(Call &call, const LoopNest &slice) const {
        const Loop &line = slice.loops[0];
        const int64_t tiles = ceil_div(line.extent, ceil_div(kTileBytes, row_bytes_));
        const int64_t count = ceil_div(line.extent, tiles);
        const Scratch before(count * row_bytes_);
        const Scratch after(count * row_bytes_);
        std::memset(after.data(), 0, count * row_bytes_);  // The padding channels.
        const PermutedCopy unblock = reblocking(call, slice, 1, before.data(), count);
        const PermutedCopy transpose = transposition(call, {after.data(), before.data()}, count);
        const PermutedCopy reblock = reblocking(call, slice, 0, after.data(), count);
        for_each_iteration(slice.loops, 1, slice.origin, 0, iteration_count(slice.loops, 1),
                           [&](const Pointers &at) {
                               for (int64_t first = 0; first < line.extent; first += count) {
                                   // The last tile overlaps the one before it, so that all share
                                   // one plan.
                                   const Pointers tile =
                                       advanced(at, line, std::min(first, line.extent - count));
                                   unblock.run_at(0, tile[1] - slice.origin[1]);
                                   transpose.run_at(0, 0);
                                   reblock.run_at(tile[0] - slice.origin[0], 0);
                               }
                           });
    }

    const ShuffleProblem &problem_;
    const BlockedLayout &layout_;
    int size_;
    int64_t row_bytes_;
};

// For the usual group counts and packs: one pass, in registers. Its loads reach into the pixels on
// either side, so it cannot take the ends of a line.
class InRegisters {
public:
    static bool suits(const ShuffleProblem &problem, const BlockedLayout &layout) {
        const int64_t size = problem.x.element_size();
        const int64_t groups = problem.groups;
        const int64_t lanes = layout.lanes.extent;
        const Loop &line = layout.pixels.loops[0];
        // generators/operations/shuffle.cpp has the same lists.
        return (groups == 2 || groups == 3 || groups == 4 || groups == 8) &&
               (lanes == 4 || lanes == 8 || lanes == 16) && size <= 4 &&
               layout.lanes.stride[0] == size && layout.lanes.stride[1] == size &&
               line.extent >= kShortestLine && line.stride[0] == lanes * size &&
               line.stride[1] == lanes * size && layout.blocks.stride[1] >= 0 &&
               kernel_reaches(layout.blocks.extent + 1, layout.blocks.stride[0]) &&
               kernel_reaches(layout.blocks.extent + 1, layout.blocks.stride[1]);
    }

    InRegisters(Call &call, const ShuffleProblem &problem, const BlockedLayout &layout)
        : problem_(problem), layout_(layout), size_(problem.x.element_size()) {
        static constexpr std::array kByWidth = {
            &kernels::shuffle_blocks_8, &kernels::shuffle_blocks_16, &kernels::shuffle_blocks_32};
        kernel_ = call.choose(*kByWidth[__builtin_ctz(size_)]);
    }

    void run(Call &call, LoopNest pixels) const {
        const int64_t cost = 2 * layout_.lanes.extent * layout_.blocks.extent * size_;
        for_each_slice(call, pixels, cost, [&](const LoopNest &slice) {
            const Loop &line = slice.loops[0];
            for_each_iteration(slice.loops, 1, slice.origin, 0, iteration_count(slice.loops, 1),
                               [&](const Pointers &at) {
                                   for (int64_t first = 0; first < line.extent; first += kPixels) {
                                       run_pixels(advanced(at, line, first),
                                                  std::min(kPixels, line.extent - first));
                                   }
                               });
        });
    }

private:
    static constexpr int64_t kShortestLine = 8;
    // Most input blocks are read twice, and this many pixels of them are still in L2 by then.
    static constexpr int64_t kPixels = 1024;

    // Each step takes a block's worth of members from every group.
    void run_pixels(const Pointers &at, int64_t count) const {
        const int64_t groups = problem_.groups;
        const int64_t lanes = layout_.lanes.extent;
        const int lane_bits = __builtin_ctz(lanes);
        const Loop &blocks = layout_.blocks;
        const int64_t x_step = blocks.stride[1] / size_;
        const int64_t out_step = blocks.stride[0] / size_;
        std::array<std::array<int32_t, 3>, 8> plan;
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
            kernel_(
                dense_buffer(at[1] - (lanes * size_),
                             (blocks.extent * x_step) + ((count + 2) * lanes)),
                KernelBuffer(plan.data(), KernelAxis{3, 1}, KernelAxis{groups, 3}),
                static_cast<int32_t>(std::min(lanes, problem_.group_size - member)),
                KernelBuffer(at[0] + (first_block * blocks.stride[0]), KernelAxis{lanes, 1},
                             KernelAxis{std::min(groups, blocks.extent - first_block), out_step},
                             KernelAxis{count, lanes}));
        }
    }

    const ShuffleProblem &problem_;
    const BlockedLayout &layout_;
    int size_;
    int (*kernel_)(halide_buffer_t *, halide_buffer_t *, int32_t, halide_buffer_t *);
};

}  // namespace

void shuffle_blocked(Call &call, const ShuffleProblem &problem) {
    const BlockedLayout layout(problem);
    const ThroughRows through_rows(problem, layout);
    if (!InRegisters::suits(problem, layout)) {
        through_rows.run(call, layout.pixels);
        return;
    }
    const Loop &line = layout.pixels.loops[0];
    LoopNest ends = layout.pixels;
    ends.loops[0] = {2, {line.stride[0] * (line.extent - 1), line.stride[1] * (line.extent - 1)}};
    through_rows.run(call, ends);
    LoopNest inside = layout.pixels;
    inside.loops[0].extent -= 2;
    inside.origin = advanced(inside.origin, line, 1);
    InRegisters(call, problem, layout).run(call, inside);
}

}  // namespace sylvite::internal
