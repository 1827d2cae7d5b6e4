#include "sylvite/shuffle.h"

#include "core/arithmetic.h"
#include "core/call.h"
#include "core/options.h"
#include "core/overlap.h"
#include "kernels/shuffle.h"
#include "move/move.h"
#include "ops/blocked_shuffle.h"

namespace sylvite::internal {
namespace {

void shuffle_plain(Call &call, const ShuffleProblem &problem) {
    const Tensor &x = problem.x;
    CopyNest nest = copy_between(problem.out, x, 1U << problem.axis);
    nest.add_shuffle(problem.groups, problem.group_size, problem.out.byte_stride(problem.axis),
                     x.byte_stride(problem.axis));
    move(call, nest, should_stream_copy(x));
}

void shuffle_on_cpu(Call &call, const ShuffleProblem &problem) {
    if (problem.block_axis < 0) {
        shuffle_plain(call, problem);
    } else {
        shuffle_blocked(call, problem);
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
        dispatch(call, checked_problem(input, output, known), shuffle_on_cpu,
                 {&sylvitek_shuffle_grain});
    });
}
