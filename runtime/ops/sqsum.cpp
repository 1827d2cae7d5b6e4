#include "sylvite/sqsum.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"
#include "core/blocks.h"
#include "core/call.h"
#include "core/options.h"
#include "core/overlap.h"
#include "core/packing.h"
#include "kernels/sqsum.h"
#include "window/window_sums.h"

namespace sylvite::internal {
namespace {

void store_as_f32(SumTile &tile) {
    round_sums_to_f32(tile);
    fold(tile.nest);
    for_each_block(tile.nest, 1, [](const Block &block) {
        const Loop &line = block.loops[0];
        copy_strided(block.origin[0], line.stride[0], block.origin[kSumOperand],
                     line.stride[kSumOperand], line.extent, sizeof(float));
    });
}

// Whether the tensor is small, and its short windows simply tile its memory.
bool is_few_packed_windows(const SqsumProblem &problem) {
    const Tensor &x = problem.x;
    const Window &last = problem.windows[x.rank() - 1];
    const auto holds_one = [](const Window &window) {
        return window.size == 1 && window.lead == 0;
    };
    return x.count() <= kMostUnplannedElements && x.is_row_major() && problem.out.is_row_major() &&
           last.lead == 0 && last.size == last.stride && last.size <= kDeepestShortSum &&
           problem.out.count() * last.size == x.count() &&
           x.extent(x.rank() - 1) % last.size == 0 &&
           std::all_of(problem.windows.begin(), &last, holds_one);
}

void sqsum_on_cpu(Call &call, const SqsumProblem &problem) {
    if (is_few_packed_windows(problem)) {
        SumPass(call, SumKind::kShort, problem.x.dtype(), problem.square, false)
            .run_on_packed_rows(problem.x.data(), problem.out.count(),
                                problem.windows[problem.x.rank() - 1].size, problem.out.data());
        return;
    }
    WindowNest nest = fold_windows(problem.x, problem.windows, nest_over({&problem.out}));
    nest.square = problem.square;
    const SumKind kind =
        nest.rounding_depth() <= kDeepestShortSum ? SumKind::kShort : SumKind::kLong;
    const auto store = [](SumTile &tile) { store_as_f32(tile); };
    const SumConsumer rounding = {16, store};
    sum_windows(call, nest, kind,
                sum_type(kind, problem.x.dtype()) == problem.out.dtype() ? nullptr : &rounding);
}

void require_at_least(const char *name, int64_t value, int64_t least) {
    if (value < least) {
        refuse("%s is %" PRId64 ", but must be at least %" PRId64, name, value, least);
    }
}

Windows checked_windows(const Tensor &x, const sylvite_sqsum_options &options) {
    require_float(x);
    if (options.axis_count < 1 || options.axis_count > x.rank()) {
        refuse("window covers %d axes, but must cover at least one and x has rank %d",
               options.axis_count, x.rank());
    }
    Windows windows;
    while (windows.size() < x.rank() - options.axis_count) {
        windows.push_back(kNoWindow);
    }
    for (int i = 0; i < options.axis_count; ++i) {
        const int64_t stride = options.stride[i] != 0 ? options.stride[i] : options.window[i];
        require_at_least("window", options.window[i], 1);
        require_at_least("stride", stride, 1);
        require_at_least("lead", options.lead[i], 0);
        windows.push_back(
            clamped_window(options.window[i], stride, options.lead[i], x.extent(windows.size())));
    }
    return windows;
}

Shape output_shape(const Tensor &x, const Windows &windows) {
    Shape shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
        shape.push_back(ceil_div(x.extent(axis), windows[axis].stride));
    }
    return shape;
}

// Dense, with its axes in the order of x's strides. A broadcast axis keeps its row-major place.
sylvite_tensor described_output(const Tensor &x, const Shape &shape) {
    sylvite_tensor out = sylvite_view(nullptr, sum_type(SumKind::kShort, x.dtype()), x.rank(),
                                      shape.begin(), nullptr);
    FixedVector<int, SYLVITE_MAX_RANK> strided;
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
        if (x.stride(axis) != 0) {
            strided.push_back(axis);
        }
    }
    strided.sort([&](int a, int b) { return std::abs(x.stride(a)) < std::abs(x.stride(b)); });
    int64_t stride = 1;
    for (int place = x.rank() - 1, next = 0; place >= 0; --place) {
        const int axis = x.stride(place) != 0 ? strided[next++] : place;
        out.strides[axis] = stride;
        stride = saturating_product(stride, shape[axis]);
    }
    return out;
}

}  // namespace
}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvite_sqsum(sylvite_context *context, const sylvite_tensor *x,
                             const sylvite_tensor *out, const sylvite_sqsum_options *options) {
    return run_operation("sqsum", context, [&](Call &call) {
        const Tensor input = call.tensor("x", x);
        const Tensor output = call.tensor("out", out);
        const auto known = read_options(options, sylvite_sqsum_defaults());
        const SqsumProblem problem = {input, output, checked_windows(input, known),
                                      known.square != 0};
        require_dtype(output, sum_type(SumKind::kShort, input.dtype()));
        require_shape(output, output_shape(input, problem.windows).begin(), input.rank());
        require_distinct_elements(output);
        require_disjoint(output, input);
        dispatch(call, problem, sqsum_on_cpu, {&sylvitek_sqsum_grain, &sylvitek_sqsum_tiles});
    });
}

sylvite_status sylvite_sqsum_describe(const sylvite_tensor *x, sylvite_tensor *out,
                                      const sylvite_sqsum_options *options) {
    return guarded([&] {
        const Tensor input("x", x);
        const Windows windows =
            checked_windows(input, read_options(options, sylvite_sqsum_defaults()));
        require_pointer("out", out) = described_output(input, output_shape(input, windows));
    });
}
