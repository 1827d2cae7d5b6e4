#include <limits>

#include "kernels/shaders.h"
#include "vulkan/sums.h"

namespace sylvite::internal::vulkan {
namespace {

device::LrnPower power_for(const LrnProblem &problem) {
    const bool base_is_normal = problem.gain >= 0 && problem.k >= std::numeric_limits<float>::min();
    if (base_is_normal && problem.beta == 0.75) {
        return device::kThreeQuarters;
    }
    const bool is_fraction = problem.beta >= 0x1p-10 && problem.beta <= device::kLargestFraction;
    return base_is_normal && is_fraction ? device::kFraction : device::kAnyPower;
}

void record_response(Work &work, Launch &launch, const LrnProblem &problem) {
    const sylvite_dtype real = sum_type(problem.x.dtype());
    launch.set_real(0, problem.gain, real);
    launch.set_real(1, -problem.beta, real);
    launch.set_real(2, problem.k, real);
    launch.constants.mode = power_for(problem);
    work.record(launch);
}

// Nothing unless the only window is short and lies along the output's innermost axis.
std::optional<Launch> plan_across_lanes(const Work &work, const View &x, int axis,
                                        const Window &window) {
    if (axis != axes_by_stride(work.out())[0] || window.size > device::kHaloLanes) {
        return std::nullopt;
    }
    const ShaderByType by_type = {&shaders::lrn_across_lanes_f16, &shaders::lrn_across_lanes_bf16,
                                  &shaders::lrn_across_lanes_f32};
    Launch launch = work.launch(for_type(by_type, x), {&work.out(), &x});
    launch.box.dimensions[axis].step[kPosition] = 1;
    launch.box.fold();
    launch.whole_dimensions = 1;
    launch.places_per_workgroup = launch.shader().workgroup_size - device::kHaloLanes;
    launch.constants.taps = static_cast<int32_t>(window.size);
    launch.constants.centre_tap = static_cast<int32_t>(window.lead);
    launch.arguments.axis_extent = static_cast<uint32_t>(x.shape[axis]);
    if (x.shape[axis] == 1 || !launch.fits()) {
        return std::nullopt;
    }
    launch.share_out(device::kMaxSharedItems);
    return launch;
}

}  // namespace

void record(Work &work, const LrnProblem &problem) {
    const View x = work.input(problem.x);
    const Windows &windows = problem.windows;
    const SmallWindows small(x, windows, work.limits());
    bool is_one_pass = x.dtype != SYLVITE_F64;
    for (int axis = 0; axis < x.rank(); ++axis) {
        is_one_pass = is_one_pass && (small.takes(axis) || !is_windowed(windows[axis]));
    }
    if (const int axis = small.taps_axis; is_one_pass && axis >= 0 && small.rows_axis < 0) {
        if (auto launch = plan_across_lanes(work, x, axis, windows[axis])) {
            return record_response(work, *launch, problem);
        }
    }
    if (is_one_pass) {
        ShaderRow &shader = for_type({&shaders::lrn_f16, &shaders::lrn_bf16, &shaders::lrn_f32}, x);
        Launch launch = work.launch(shader, {&work.out(), &x});
        // The longer powers run faster with fewer items.
        const int halvings = power_for(problem) != device::kThreeQuarters ? 1 : 0;
        small.cover(launch, windows, launch.shader().items >> halvings);
        const auto lead_of = [&](int axis) {
            return axis >= 0 ? static_cast<int32_t>(windows[axis].lead) : 0;
        };
        launch.constants.centre_tap = lead_of(small.taps_axis);
        launch.constants.centre_row = lead_of(small.rows_axis);
        return record_response(work, launch, problem);
    }

    const View sums = work.scratch(sum_type(x.dtype), x.shape, x);
    record_sums(work, x, sums, windows, true);
    const ShaderByType by_type = {&shaders::lrn_from_sums_f16, &shaders::lrn_from_sums_bf16,
                                  &shaders::lrn_from_sums_f32, &shaders::lrn_from_sums_f64};
    Launch launch = work.launch(for_type(by_type, x), {&work.out(), &x, &sums});
    launch.box.fold();
    launch.share_out();
    record_response(work, launch, problem);
}

}  // namespace sylvite::internal::vulkan
