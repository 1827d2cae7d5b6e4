#include "sylvite/shuffle.h"

#include <cstring>
#include <utility>

#include "core/arithmetic.h"
#include "core/call.h"
#include "core/options.h"
#include "core/overlap.h"
#include "core/scratch.h"
#include "ops/permuted_copy.h"

namespace sylvite::internal {
namespace {

// Adds the two loops that take the place of the channel axis, whose strides `channel` gives.
void append_transposition(Loops &loops, const Strides &channel, const ShuffleProblem &problem) {
    loops.push_back({problem.groups, {channel[0], channel[1] * problem.group_size}});
    loops.push_back({problem.group_size, {channel[0] * problem.groups, channel[1]}});
}

int level_of(int axis, const Tensor &tensor) { return tensor.rank() - 1 - axis; }

void shuffle_plain(Call &call, const ShuffleProblem &problem) {
    LoopNest nest = nest_over({&problem.out, &problem.x});
    const Loop channel = nest.loops.take(level_of(problem.axis, problem.x));
    append_transposition(nest.loops, channel.stride, problem);
    PermutedCopy(call, nest, problem.x.element_size()).run_on_threads(call);
}

// A group may start anywhere in a block. So a few pixels at a time are unblocked into channels-last
// rows in the L1 cache, shuffled there, and blocked again.
class BlockedShuffle {
public:
    explicit BlockedShuffle(const ShuffleProblem &problem)
        : problem_(problem), size_(problem.x.element_size()),
          pixels_(nest_over({&problem.out, &problem.x})) {
        Loop &lanes = pixels_.loops[level_of(problem.block_axis, problem.x)];
        Loop &blocks = pixels_.loops[level_of(problem.axis, problem.x)];
        lanes_ = std::exchange(lanes, kUnitLoop);
        blocks_ = std::exchange(blocks, kUnitLoop);
        fold(pixels_);
        if (pixels_.loops.empty()) {
            pixels_.loops.push_back(kUnitLoop);
        }
        row_bytes_ = lanes_.extent * blocks_.extent * size_;
    }

    void run(Call &call) {
        // Planned here too, so that the call reports the kernel that does the permuting.
        const Scratch aligned(0);
        transposition(call, {aligned.data(), aligned.data()}, 1);
        for_each_slice(call, pixels_, 4 * row_bytes_, [&](const LoopNest &slice) {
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
        add(lanes_.extent, lanes_, size_);
        add(blocks_.extent, blocks_, lanes_.extent * size_);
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
    int size_;
    LoopNest pixels_;
    Loop lanes_{};
    Loop blocks_{};
    int64_t row_bytes_ = 0;
};

void shuffle_on_cpu(Call &call, const ShuffleProblem &problem) {
    if (problem.block_axis < 0) {
        shuffle_plain(call, problem);
    } else {
        BlockedShuffle(problem).run(call);
    }
}

int64_t checked_channels(const Tensor &x, int axis, int block_axis, int64_t given) {
    const int64_t lanes = block_axis < 0 ? 1 : x.extent(block_axis);
    const int64_t room = saturating_product(x.extent(axis), lanes);
    if (given != 0 && (given < 0 || given > room || given <= room - lanes)) {
        refuse("channels is %" PRId64 ", but must end in the last of the %" PRId64
               " blocks of %" PRId64 " that x has",
               given, x.extent(axis), lanes);
    }
    return given != 0 ? given : room;
}

ShuffleProblem checked_problem(const Tensor &x, const Tensor &out,
                               const sylvite_shuffle_options &options) {
    require_reserved(options.reserved == 0);
    const int axis = checked_axis("axis", options.axis, x);
    const int block_axis = options.block_axis == SYLVITE_NO_AXIS
                               ? -1
                               : checked_axis("block_axis", options.block_axis, x);
    if (block_axis == axis) {
        refuse("block_axis is %d, but must differ from axis", options.block_axis);
    }
    const int64_t channels = checked_channels(x, axis, block_axis, options.channels);
    const bool by_groups = options.groups != 0;
    if (by_groups == (options.group_size != 0)) {
        refuse("groups is %" PRId64 " and group_size is %" PRId64
               ", but exactly one of them must be given, and be at least 1",
               options.groups, options.group_size);
    }
    const int64_t given = by_groups ? options.groups : options.group_size;
    if (given < 1 || channels % given != 0) {
        refuse("%s is %" PRId64 ", but must be a positive divisor of the %" PRId64 " channels",
               by_groups ? "groups" : "group_size", given, channels);
    }
    require_dtype(out, x.dtype());
    require_same_shape(out, x);
    require_distinct_elements(out);
    require_disjoint(out, x);
    const int64_t other = channels / given;
    const bool given_is_groups = by_groups == (options.backward == 0);
    return {
        x, out, axis, block_axis, given_is_groups ? given : other, given_is_groups ? other : given};
}

}  // namespace
}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvite_shuffle(sylvite_context *context, const sylvite_tensor *x,
                               const sylvite_tensor *out, const sylvite_shuffle_options *options) {
    return run_operation("shuffle", context, [&](Call &call) {
        const Tensor input = call.tensor("x", x);
        const Tensor output = call.tensor("out", out);
        const auto known = read_options(options, sylvite_shuffle_defaults());
        dispatch(call, checked_problem(input, output, known), shuffle_on_cpu);
    });
}
