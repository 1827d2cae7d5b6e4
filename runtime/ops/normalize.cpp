#include "kernels/normalize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/call.h"
#include "core/options.h"
#include "core/overlap.h"
#include "core/scratch.h"
#include "sylvite/sqsum.h"
#include "window/rescale.h"
#include "window/window_sums.h"

namespace sylvite::internal {
namespace {

// The scalar scale, times each entry of the vector if there is one.
void write_scales(const NormalizeProblem &problem, sylvite_dtype type, char *to) {
    const Tensor *vector = problem.scale_vector;
    if (vector == nullptr) {
        store_float(problem.scale, to, type);
        return;
    }
    for (int64_t i = 0; i < vector->count(); ++i) {
        const double entry =
            load_float(vector->data() + (i * vector->byte_stride(0)), vector->dtype());
        store_float(problem.scale * entry, to + (i * dtype_info(type).size), type);
    }
}

constexpr int64_t kMostUnplannedRows = 64;

bool is_few_packed_rows(const NormalizeProblem &problem) {
    const Tensor &x = problem.x;
    const int last = x.rank() - 1;
    return x.count() <= kMostUnplannedElements &&
           x.count() <= kMostUnplannedRows * x.extent(last) && problem.axes == 1U << last &&
           problem.scale_vector == nullptr && x.is_row_major() && problem.out.is_row_major();
}

// A tile holds whole sums and is rescaled only after they are taken, so x may be overwritten.
void normalize_on_cpu(Call &call, const NormalizeProblem &problem) {
    const Tensor &x = problem.x;
    const Rescaler rescaler(call, x.dtype());
    const bool narrow_factors = rescaler.factor_type() == SYLVITE_F32;
    const int factor_size = dtype_info(rescaler.factor_type()).size;
    auto *const make_factors =
        call.choose(narrow_factors ? kernels::normalize_factor_f32 : kernels::normalize_factor_f64);

    const Tensor *vector = problem.scale_vector;
    const Scratch scales((vector != nullptr ? vector->count() : 1) * factor_size);
    write_scales(problem, rescaler.factor_type(), scales.data());
    if (is_few_packed_rows(problem)) {
        const int64_t length = x.extent(x.rank() - 1);
        const int64_t rows = x.count() / length;
        const int64_t size = x.element_size();
        alignas(double) std::array<char, kMostUnplannedRows * sizeof(double)> sums;
        alignas(double) decltype(sums) factors;
        SumPass(call, SumKind::kLong, x.dtype(), true, length >= kShortestRow)
            .run_on_packed_rows(x.data(), rows, length, sums.data());
        make_factors(dense_buffer(sums.data(), rows), problem.eps, problem.eps_mode,
                     dense_buffer(factors.data(), rows));
        LoopNest nest = {{{length, {size, size}}, {rows, {length * size, length * size}}},
                         {problem.out.data(), x.data()}};
        nest.origin[kScaleOperand] = scales.data();
        nest.origin[kSumOperand] = factors.data();
        nest.loops[1].stride[kSumOperand] = factor_size;
        rescaler.run(nest, 0);
        return;
    }
    LoopNest operands = nest_over({&problem.out, &x});
    operands.origin[kScaleOperand] = scales.data();
    if (vector != nullptr) {
        operands.loops[level_of(problem.scale_axis, x)].stride[kScaleOperand] = factor_size;
    }
    Windows windows;
    for (int axis = 0; axis < x.rank(); ++axis) {
        const bool summed = ((problem.axes >> axis) & 1U) != 0;
        windows.push_back(summed ? Window{x.extent(axis), x.extent(axis), 0} : kNoWindow);
    }

    const int64_t element_cost = 4 + x.element_size();
    const auto rescale_tile = [&](SumTile &tile) {
        make_factors(dense_buffer(tile.sums(), tile.sum_count), problem.eps, problem.eps_mode,
                     dense_buffer(tile.spare, tile.sum_count));
        if (narrow_factors) {
            point_at_f32_in_spare(tile);
        } else {
            tile.nest.origin[kSumOperand] = tile.spare;
        }
        fold(tile.nest);
        if (tile.on_calling_thread) {
            for_each_slice(call, tile.nest, element_cost,
                           [&](LoopNest &slice) { rescaler.run(slice, 0); });
        } else {
            rescaler.run(tile.nest, tile.next_source);
        }
    };
    const SumConsumer consumer = {element_cost, rescale_tile};
    sum_windows(call, fold_windows(x, windows, operands), SumKind::kLong, &consumer);
}

NormalizeProblem checked_problem(const Tensor &x, const Tensor &out,
                                 const sylvite_normalize_options &options) {
    require_reserved(options.reserved == 0 && options.reserved_pointer == nullptr);
    require_float(x);
    const uint32_t axes = checked_axes(options.axes, options.axis_count, x);
    if (!std::isfinite(options.eps) || options.eps < 0) {
        refuse("eps is %g, but must be finite and not negative", options.eps);
    }
    if (options.eps_mode < SYLVITE_EPS_ADD || options.eps_mode > SYLVITE_EPS_MAX_SUM) {
        refuse("eps_mode is %d, but must be add (0), max_norm (1) or max_sum (2)",
               options.eps_mode);
    }
    require_dtype(out, x.dtype());
    require_same_shape(out, x);
    require_distinct_elements(out);
    require_same_view_or_disjoint(out, x);
    return {x, out, axes, options.eps_mode, options.eps, options.scale, nullptr, 0};
}

void add_scale_vector(NormalizeProblem &problem, const Tensor &vector, int32_t axis) {
    problem.scale_vector = &vector;
    problem.scale_axis = checked_axis("scale_axis", axis, problem.x);
    require_float(vector);
    require_shape(vector, &problem.x.view().shape[problem.scale_axis], 1);
    require_disjoint(problem.out, vector);
}

}  // namespace
}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvite_normalize(sylvite_context *context, const sylvite_tensor *x,
                                 const sylvite_tensor *out,
                                 const sylvite_normalize_options *options) {
    return run_operation("normalize", context, [&](Call &call) {
        const Tensor input = call.tensor("x", x);
        const Tensor output = call.tensor("out", out);
        const auto known = read_options(options, sylvite_normalize_defaults());
        NormalizeProblem problem = checked_problem(input, output, known);
        std::optional<Tensor> vector;
        if (known.scale_vector != nullptr) {
            vector = call.tensor("scale", known.scale_vector);
            add_scale_vector(problem, *vector, known.scale_axis);
        }
        dispatch(call, problem, normalize_on_cpu,
                 {&sylvitek_normalize_grain, &sylvitek_normalize_tiles});
    });
}
