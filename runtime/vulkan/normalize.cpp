#include <algorithm>
#include <limits>

#include "core/arithmetic.h"
#include "kernels/shaders.h"
#include "vulkan/sums.h"

namespace sylvite::internal::vulkan {
namespace {

constexpr int kScale = 2;  // Its operand in the one-pass kernel.
constexpr int kWarpBits = 5;
constexpr int kMostStridedSliceBits = 5;  // Fewer than eight places side by side waste bandwidth.

// A positive eps must stay so, also where subnormals are flushed, or zeros would become NaNs.
double representable_eps(double eps, sylvite_dtype real) {
    const double least = real == SYLVITE_F32 ? std::numeric_limits<float>::min()
                                             : std::numeric_limits<double>::min();
    return eps > 0 ? std::max(eps, least) : eps;
}

// The whole scale in the type of the sums, broadcast to the rank of x.
View prepare_scale(Work &work, const NormalizeProblem &problem) {
    const sylvite_dtype real = sum_type(problem.x.dtype());
    if (problem.scale_vector == nullptr) {
        return constant_view(problem.scale, real);
    }
    View scale = work.input(*problem.scale_vector);
    if (scale.dtype != real || problem.scale != 1) {
        const ShaderByType to_f32 = {
            &shaders::prepare_scale_f16_to_f32, &shaders::prepare_scale_bf16_to_f32,
            &shaders::prepare_scale_f32_to_f32, &shaders::prepare_scale_f64_to_f32};
        const ShaderByType to_f64 = {
            &shaders::prepare_scale_f16_to_f64, &shaders::prepare_scale_bf16_to_f64,
            &shaders::prepare_scale_f32_to_f64, &shaders::prepare_scale_f64_to_f64};
        const View prepared = work.scratch(real, scale.shape, scale);
        Launch launch = work.launch(for_type(real == SYLVITE_F64 ? to_f64 : to_f32, scale),
                                    {&prepared, &scale});
        launch.set_real(0, problem.scale, real);
        work.record(launch);
        scale = prepared;
    }
    for (int axis = problem.scale_axis + 1; axis < problem.x.rank(); ++axis) {
        scale.shape.push_back(1);
        scale.strides.push_back(0);
    }
    return scale;
}

// Makes the elements of 16-bit tensors travel two to a word, if they lie that way along `inner`.
bool pair_along(Box &inner, const Box &other, Launch &launch) {
    if (inner.dimensions.empty() || inner.dimensions[0].extent % 2 != 0) {
        return false;
    }
    for (const int operand : {0, 1}) {
        if (inner.dimensions[0].step[operand] != 2 || !inner.is_aligned(operand, 4, 1) ||
            !other.is_aligned(operand, 4, 0)) {
            return false;
        }
    }
    const int64_t scale_step = inner.dimensions[0].step[kScale];
    launch.set_unit(0, 4);
    launch.set_unit(1, 4);
    launch.operands[kScale].reach(2, scale_step);
    launch.arguments.pair_stride = static_cast<uint32_t>(scale_step / launch.operands[kScale].unit);
    inner.coarsen(2);
    return true;
}

ShaderRow &one_pass_shader(const View &x, bool paired, bool contiguous) {
    using namespace shaders;
    if (paired) {
        return contiguous
                   ? for_type({&normalize_f16_paired, &normalize_bf16_paired}, x)
                   : for_type({&normalize_strided_f16_paired, &normalize_strided_bf16_paired}, x);
    }
    return contiguous
               ? for_type({&normalize_f16, &normalize_bf16, &normalize_f32, &normalize_f64}, x)
               : for_type({&normalize_strided_f16, &normalize_strided_bf16, &normalize_strided_f32,
                           &normalize_strided_f64},
                          x);
}

// Nothing if the axes do not fold into one that a workgroup's registers hold.
std::optional<Launch> plan_one_pass(const Work &work, const View &x, const View &scale,
                                    uint32_t axes) {
    Launch launch = work.launch(one_pass_shader(x, false, true), {&work.out(), &x, &scale});
    Box summed;
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
        if (((axes >> axis) & 1U) != 0) {
            summed.dimensions.push_back(launch.box.dimensions.take(axis));
        }
    }
    summed.fold();
    launch.box.fold();
    if (summed.dimensions.size() > 1) {
        return std::nullopt;
    }
    if (x.element_size() == 2) {
        launch.constants.pairs_along_axis = pair_along(summed, launch.box, launch);
        if (launch.constants.pairs_along_axis == 0) {
            pair_along(launch.box, summed, launch);
        }
    }

    const Dimension axis =
        summed.dimensions.empty() ? Dimension{1, {}, false} : summed.dimensions[0];
    const bool contiguous = is_contiguous_axis(launch.box, axis.step[1]);
    int wanted_bits = ceil_log2(ceil_div(axis.extent, kRowItems));
    wanted_bits -= wanted_bits > kWarpBits ? 1 : 0;  // Wider teams pay more for their exchanges.
    // Along a strided axis even the smallest workgroup takes 32 neighbouring places.
    wanted_bits = std::min(wanted_bits, device::kMostTeamBits - (contiguous ? 0 : kWarpBits));
    const int bits = std::max(wanted_bits, ceil_log2(ceil_div(axis.extent, device::kMaxHeldItems)));
    if (bits > (contiguous ? device::kMostTeamBits : kMostStridedSliceBits)) {
        return std::nullopt;
    }
    launch.row = &one_pass_shader(x, launch.operands[1].unit > x.element_size(), contiguous);
    form_teams(launch, bits, contiguous, axis.extent);
    launch.arguments.axis_extent = static_cast<uint32_t>(axis.extent);
    for (int i = 0; i < launch.operands.size(); ++i) {
        launch.operands[i].reach(axis.extent, axis.step[i]);
        launch.arguments.axis_stride[i] =
            static_cast<uint32_t>(axis.step[i] / launch.operands[i].unit);
    }
    return launch.fits() ? std::optional(launch) : std::nullopt;
}

}  // namespace

void record(Work &work, const NormalizeProblem &problem) {
    const View x = work.input_or_out(problem.x);
    const View scale = prepare_scale(work, problem);
    const auto record_with_eps = [&](Launch &launch) {
        launch.constants.mode = problem.eps_mode;
        launch.set_real(0, representable_eps(problem.eps, scale.dtype), scale.dtype);
        work.record(launch);
    };
    if (auto launch = plan_one_pass(work, x, scale, problem.axes)) {
        return record_with_eps(*launch);
    }

    Windows windows;
    Shape shape = x.shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
        const int64_t size = ((problem.axes >> axis) & 1U) != 0 ? x.shape[axis] : 1;
        windows.push_back({size, size, 0});
        shape[axis] /= size;
    }
    const View sums = work.scratch(scale.dtype, shape, x);
    record_sums(work, x, sums, windows, true);
    const ShaderByType by_type = {
        &shaders::normalize_from_sums_f16, &shaders::normalize_from_sums_bf16,
        &shaders::normalize_from_sums_f32, &shaders::normalize_from_sums_f64};
    Launch launch = work.launch(for_type(by_type, x), {&work.out(), &x, &sums, &scale});
    launch.box.fold();
    launch.share_out();
    record_with_eps(launch);
}

}  // namespace sylvite::internal::vulkan
