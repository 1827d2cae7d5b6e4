#include "vulkan/sums.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"
#include "kernels/shaders.h"

namespace sylvite::internal::vulkan {
namespace {

constexpr Window kNoWindow = {1, 1, 0};

constexpr int kMostWindowLoads = 40;
constexpr int kStridedSliceBits = 3;  // Leaves a warp of neighbouring places in a workgroup.
constexpr int64_t kStridedChunk = int64_t{device::kMaxItems} << kStridedSliceBits;

// The elements along an axis that one window may span, leaving most of a binding to the box.
int64_t most_steps(int64_t stride, const Limits &limits) {
    return 1 + (limits.binding_bytes / 4 / std::max<int64_t>(std::abs(stride), 1));
}

// Makes the box's `axis` move a window along x instead of moving through x itself.
WindowedAxis slide(Box &box, const View &x, int axis, const Window &window, int track) {
    Dimension &dimension = box.dimensions[axis];
    dimension.step[1] = 0;
    dimension.step[track] = window.stride;
    box.origin[track] = -window.lead;
    return {x.shape[axis], x.strides[axis], window.size};
}

// A window longer than a team takes is cut into chunks, whose sums are then summed in turn. Every
// level is a balanced tree.
void record_long_sum(Work &work, const View &x, const View &out, const Box &box,
                     const WindowedAxis &axis, bool square) {
    const ShaderByType by_type = {&shaders::long_sum_f16, &shaders::long_sum_bf16,
                                  &shaders::long_sum_f32, &shaders::long_sum_f64};
    const bool contiguous = is_contiguous_axis(box, axis.stride);
    const int most_bits = contiguous ? device::kMostTeamBits : kStridedSliceBits;
    const auto record_pass = [&](const View &to, const Box &places, int64_t length) {
        Launch launch = work.launch(for_type(by_type, x), {&to});
        launch.operands.push_back({&x, x.element_size(), {0, x.element_size() - 1}});
        launch.box = places;
        launch.box.fold();
        launch.windows[0] = {axis.extent, axis.stride, length};
        launch.constants.mode = square;
        form_teams(launch, std::min(ceil_log2(ceil_div(length, kRowItems)), most_bits), contiguous,
                   length);
        work.record(launch);
    };
    const int64_t chunk =
        std::min(int64_t{device::kMaxItems} << most_bits, most_steps(axis.stride, work.limits()));
    if (axis.length <= chunk) {
        return record_pass(out, box, axis.length);
    }

    // Chunks that memory cut short lie side by side, so that the next level has no such trouble.
    const int64_t chunks = ceil_div(axis.length, chunk);
    const bool chunks_innermost = contiguous || chunk < kStridedChunk;
    Box first = box;
    Box second = box;
    int64_t size = out.element_size() * (chunks_innermost ? chunks : 1);
    for (int d = 0; d < box.dimensions.size(); ++d) {
        first.dimensions[d].step[0] = size;
        second.dimensions[d].step = {box.dimensions[d].step[0], size};
        size = saturating_product(size, box.dimensions[d].extent);
    }
    const int64_t chunk_stride = chunks_innermost ? out.element_size() : size;
    View partial;
    partial.dtype = out.dtype;
    partial.buffer = work.allocate(chunks_innermost ? size : saturating_product(size, chunks));
    first.origin[0] = 0;
    second.origin = {box.origin[0]};

    Dimension along = {chunks, {chunk_stride}, false};
    along.step[kPosition] = chunk;
    first.dimensions.push_back(along);
    const int last = first.dimensions.size() - 1;
    const int64_t whole = axis.length / chunk;
    record_pass(partial, first.slice(last, 0, whole), chunk);
    if (whole < chunks) {
        record_pass(partial, first.slice(last, whole, chunks), axis.length % chunk);
    }
    record_long_sum(work, partial, out, second, {chunks, chunk_stride, chunks}, false);
}

int innermost_windowed_axis(const View &x, const Windows &windows, int besides = -1) {
    for (const int axis : axes_by_stride(x)) {
        if (axis != besides && is_windowed(windows[axis])) {
            return axis;
        }
    }
    return -1;
}

}  // namespace

bool is_windowed(const Window &window) {
    return window.size != 1 || window.stride != 1 || window.lead != 0;
}

bool is_contiguous_axis(const Box &box, int64_t axis_stride) {
    if (box.count() < 8) {
        return true;
    }
    const Dimension &inner = box.dimensions[0];
    return std::abs(axis_stride) <= std::abs(inner.step[1] + (inner.step[kPosition] * axis_stride));
}

void form_teams(Launch &launch, int slice_bits, bool contiguous, int64_t steps) {
    // Rounding up to 2^n or 3 * 2^n keeps the number of pipelines small.
    const int64_t items = ceil_div(steps, int64_t{1} << slice_bits);
    const int32_t power = 1 << ceil_log2(items);
    launch.constants.axis_items = items <= power / 4 * 3 ? power / 4 * 3 : power;
    launch.constants.team_fits_axis = int64_t{launch.constants.axis_items} << slice_bits == steps;
    launch.constants.slice_bits = slice_bits;
    const int teams = launch.shader().workgroup_size >> slice_bits;
    launch.constants.slice_shift = contiguous ? 0 : ceil_log2(teams);
    launch.places_per_workgroup = teams;
}

SmallWindows::SmallWindows(const View &x, const Windows &windows, const Limits &limits) {
    const auto is_within = [&](int axis, int64_t most) {
        return axis >= 0 &&
               windows[axis].size <= std::min(most, most_steps(x.strides[axis], limits));
    };
    const auto suits_rows = [&](int axis) {
        return is_within(axis, device::kMaxWindowRows) &&
               windows[axis].stride <= windows[axis].size;
    };
    const int first = innermost_windowed_axis(x, windows);
    if (!is_within(first, device::kMaxWindowTaps)) {
        return;
    }
    const int second = innermost_windowed_axis(x, windows, first);
    if (suits_rows(second)) {
        taps_axis = first;
        rows_axis = second;
    } else if (suits_rows(first) && first != axes_by_stride(x)[0]) {
        rows_axis = first;
    } else {
        taps_axis = first;
    }
}

void SmallWindows::cover(Launch &launch, const Windows &windows, int loads) const {
    const View &out = *launch.operands[0].view;
    const View &x = *launch.operands[1].view;
    const Window taps = taps_axis >= 0 ? windows[taps_axis] : kNoWindow;
    const Window rows = rows_axis >= 0 ? windows[rows_axis] : kNoWindow;
    launch.windows[0] =
        taps_axis >= 0 ? slide(launch.box, x, taps_axis, taps, kPosition) : WindowedAxis{1, 0, 1};
    launch.constants.taps = static_cast<int32_t>(taps.size);
    launch.constants.rows = static_cast<int32_t>(rows.size);
    launch.constants.row_step = static_cast<int32_t>(rows.stride);

    // Loads that neighbours repeat hit the cache, and add nothing to what is in flight.
    const int64_t new_loads = std::min(taps.size, taps.stride) * rows.stride;
    const int64_t items = std::clamp<int64_t>(
        std::min({loads / new_loads, kMostWindowLoads / (taps.size * rows.stride),
                  1 + ((device::kMaxThreadRows - rows.size) / rows.stride)}),
        1, device::kMaxItems);
    if (rows_axis < 0) {
        launch.box.fold();
        return launch.share_out(static_cast<int>(items));
    }
    launch.windows[1] = slide(launch.box, x, rows_axis, rows, kRowPosition);
    launch.box.dimensions[rows_axis].holds_items = true;
    launch.box.fold();
    if (launch.box.count() >= launch.limits->least_for_items) {
        const int64_t extent = out.shape[rows_axis];
        launch.constants.items = static_cast<int32_t>(ceil_div(extent, ceil_div(extent, items)));
    }
}

void record_sums(Work &work, const View &x, const View &out, const Windows &windows, bool square) {
    const SmallWindows small(x, windows, work.limits());
    const int innermost = innermost_windowed_axis(x, windows);
    const bool is_long = innermost >= 0 && !small.takes(innermost);

    Windows remaining = windows;
    Shape shape = x.shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (axis == innermost || small.takes(axis)) {
            remaining[axis] = kNoWindow;
            shape[axis] = out.shape[axis];
        }
    }
    const bool is_last = std::none_of(remaining.begin(), remaining.end(), is_windowed);
    const View to = is_last ? out : work.scratch(out.dtype, shape, x);
    if (is_long) {
        Box box = box_over({&to, &x});
        const WindowedAxis axis = slide(box, x, innermost, windows[innermost], kPosition);
        box.fold();
        record_long_sum(work, x, to, box, axis, square);
    } else {
        const ShaderByType by_type = {&shaders::window_sum_f16, &shaders::window_sum_bf16,
                                      &shaders::window_sum_f32, &shaders::window_sum_f64};
        Launch launch = work.launch(for_type(by_type, x), {&to, &x});
        small.cover(launch, windows, launch.shader().items);
        launch.constants.mode = square;
        work.record(launch);
    }
    if (!is_last) {
        record_sums(work, to, out, remaining, false);
    }
}

void record(Work &work, const SqsumProblem &problem) {
    record_sums(work, work.input(problem.x), work.out(), problem.windows, problem.square);
}

}  // namespace sylvite::internal::vulkan
