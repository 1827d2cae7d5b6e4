#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/call.h"
#include "core/elementwise.h"
#include "core/options.h"
#include "core/overlap.h"
#include "kernels/normalize.h"
#include "ops/pow_kernels.h"
#include "sylvite/sqsum.h"
#include "window/rescale.h"
#include "window/tiling.h"
#include "window/window_sums.h"

namespace sylvite::internal {
namespace {

constexpr int64_t kThreeQuartersCost = 20;

// Whether f32 arithmetic keeps the result within 4e-6, which is 67 roundings. It does not if the
// base can cancel or leave the normal range, or if beta magnifies the errors too much.
bool f32_suffices(const LrnProblem &problem, int64_t sum_depth) {
    const auto moderate = [](double value) { return value >= 0x1p-60 && value <= 0x1p60; };
    constexpr double kLargestLogarithm = 89;
    const double base_roundings = static_cast<double>(sum_depth) + 4;
    const double beta_error = std::fabs(problem.beta - static_cast<float>(problem.beta)) * 0x1p24;
    return moderate(problem.gain) && moderate(problem.k) &&
           (std::fabs(problem.beta) * base_roundings) + (beta_error * kLargestLogarithm) <= 56;
}

// Beta 0.75 along one axis: one kernel sums and responds. Operand 2 is x at the window's centre.
void respond_in_one_pass(Call &call, const LrnProblem &problem, const WindowNest &nest,
                         const TileSummer &summer) {
    static constexpr std::array kByType = {&kernels::lrn_fused_f16, &kernels::lrn_fused_bf16,
                                           &kernels::lrn_fused_f32};
    auto *const respond = call.choose(*kByType[float_index(problem.x.dtype())]);
    const int size = problem.x.element_size();
    const int level = summer.first_level();
    const WindowAxis &axis = nest.axes[level];
    const auto respond_to_equal_windows = [&](LoopNest &part, int64_t terms) {
        for_each_block(part, 3, [&](const Block &block) {
            respond(block.windows(1, size, terms, axis.source_stride), block.volume(2, size),
                    static_cast<float>(problem.gain), static_cast<float>(problem.k),
                    block.volume(0, size));
        });
    };
    const Tiling tiling(call, nest, summer, call.threads_for(nest.source_bytes()));
    const int64_t tile_cost = product(tiling.extents()) * kThreeQuartersCost;
    call.parallel_ranges(tiling.count(), tile_cost, [&](int64_t begin, int64_t end) {
        for (int64_t index = begin; index < end; ++index) {
            const Box box = tiling.box(index);
            LoopNest tile;
            tile.origin = nest.consumer_origin;
            tile.origin[2] = tile.origin[1];
            for (int i = 0; i < box.size(); ++i) {
                const Strides &stride = nest.axes[i].consumer.stride;
                tile.loops.push_back({box[i].size(), {stride[0], stride[1], stride[1]}});
                tile.origin = advanced(tile.origin, tile.loops[i], box[i].begin);
            }
            tile.origin[1] -=
                (box[level].begin - elements_under(axis, box[level]).begin) * axis.source_stride;
            for_each_equal_windows(tile, level, axis, box[level], respond_to_equal_windows);
        }
    });
}

void respond_with_three_quarters(Call &call, const LrnProblem &problem, const WindowNest &nest) {
    const TileSummer summer(call, nest, SumKind::kShort);
    const WindowAxis &axis = nest.axes[summer.first_level()];
    if (summer.pass_count() == 1 && kernel_reaches(axis.terms(), axis.source_stride)) {
        respond_in_one_pass(call, problem, nest, summer);
        return;
    }
    static constexpr std::array kByType = {&kernels::lrn_three_quarters_f16,
                                           &kernels::lrn_three_quarters_bf16,
                                           &kernels::lrn_three_quarters_f32};
    const auto &kernel = *kByType[float_index(problem.x.dtype())];
    auto *const respond = call.choose(kernel);
    const int size = problem.x.element_size();
    const auto consume = [&](SumTile &tile) {
        fold(tile.nest);
        for_each_block(tile.nest, 2, [&](const Block &block) {
            respond(block.matrix(1, size), block.matrix(kSumOperand, sizeof(float)),
                    static_cast<float>(problem.gain), static_cast<float>(problem.k),
                    block.matrix(0, size));
        });
    };
    const SumConsumer consumer = {kThreeQuartersCost, consume};
    sum_windows(call, nest, SumKind::kShort, &consumer);
    call.choose(kernel);  // Reported in place of the kernel that summed.
}

void respond_with_pow(Call &call, const LrnProblem &problem, WindowNest nest, SumKind kind) {
    const sylvite_dtype type = sum_type(kind, problem.x.dtype());
    const int size = dtype_info(type).size;
    auto *const make_bases =
        call.choose(type == SYLVITE_F32 ? kernels::lrn_base_f32 : kernels::lrn_base_f64);
    const DensePower power = DensePower::with_scalar_exponent(call, type, -problem.beta);
    const Rescaler rescaler(call, problem.x.dtype());
    alignas(double) std::array<char, sizeof(double)> exponent{};
    alignas(double) std::array<char, sizeof(double)> one{};
    store_float(-problem.beta, exponent.data(), type);
    store_float(1, one.data(), rescaler.factor_type());
    nest.consumer_origin[kScaleOperand] = one.data();

    const auto consume = [&](SumTile &tile) {
        const int64_t count = std::max<int64_t>(tile.sum_count, kShortestRun);
        std::memset(tile.sums() + (tile.sum_count * size), 0, (count - tile.sum_count) * size);
        make_bases(dense_buffer(tile.sums(), count), problem.gain, problem.k,
                   dense_buffer(tile.spare, count));
        power(tile.spare, exponent.data(), tile.sums(), static_cast<int32_t>(count));
        if (type != rescaler.factor_type()) {
            round_sums_to_f32(tile);
        }
        fold(tile.nest);
        rescaler.run(tile.nest, tile.next_source);
    };
    const SumConsumer consumer = {power.cost() + 16, consume};
    sum_windows(call, nest, kind, &consumer);
}

void lrn_on_cpu(Call &call, const LrnProblem &problem) {
    const WindowNest nest =
        fold_windows(problem.x, problem.windows, nest_over({&problem.out, &problem.x}));
    const int64_t depth = nest.rounding_depth();
    const bool is_f64 = problem.x.dtype() == SYLVITE_F64;
    if (depth > kDeepestShortSum || (!is_f64 && !f32_suffices(problem, depth))) {
        respond_with_pow(call, problem, nest, SumKind::kLong);
    } else if (problem.beta == 0.75 && !is_f64) {
        respond_with_three_quarters(call, problem, nest);
    } else {
        respond_with_pow(call, problem, nest, SumKind::kShort);
    }
}

void require_finite(const char *name, double value) {
    if (!std::isfinite(value)) {
        refuse("%s is %g, but must be finite", name, value);
    }
}

LrnProblem checked_problem(const Tensor &x, const Tensor &out, const sylvite_lrn_options &options) {
    require_reserved(options.reserved == 0);
    require_float(x);
    const uint32_t axes = checked_axes(options.axes, options.axis_count, x);
    if (options.size < 1) {
        refuse("size is %" PRId64 ", but must be at least 1", options.size);
    }
    const int64_t lead =
        options.lead == SYLVITE_LRN_CENTERED ? (options.size - 1) / 2 : options.lead;
    if (lead < 0 || lead >= options.size) {
        refuse("lead is %" PRId64 ", but must be from 0 to %" PRId64 " as size is %" PRId64, lead,
               options.size - 1, options.size);
    }
    require_finite("alpha", options.alpha);
    require_finite("beta", options.beta);
    require_finite("k", options.k);
    require_dtype(out, x.dtype());
    require_same_shape(out, x);
    require_distinct_elements(out);
    require_disjoint(out, x);

    Windows windows;
    double volume = 1;
    for (int axis = 0; axis < x.rank(); ++axis) {
        const bool summed = ((axes >> axis) & 1U) != 0;
        windows.push_back(summed ? clamped_window(options.size, 1, lead, x.extent(axis))
                                 : kNoWindow);
        volume *= summed ? static_cast<double>(options.size) : 1;
    }
    return {x, out, windows, options.alpha / volume, options.beta, options.k};
}

}  // namespace
}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvite_lrn(sylvite_context *context, const sylvite_tensor *x,
                           const sylvite_tensor *out, const sylvite_lrn_options *options) {
    return run_operation("lrn", context, [&](Call &call) {
        const Tensor input = call.tensor("x", x);
        const Tensor output = call.tensor("out", out);
        const auto known = read_options(options, sylvite_lrn_defaults());
        dispatch(call, checked_problem(input, output, known), lrn_on_cpu,
                 {&sylvitek_lrn_grain, &sylvitek_lrn_tiles});
    });
}
