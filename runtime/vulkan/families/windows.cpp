// The window family on a device. generators/families/gpu/elements.cpp says what its launches do.
#include <algorithm>

#include "core/arithmetic.h"
#include "vulkan/families/long_windows.h"

namespace sylvite::internal::vulkan {
namespace {

using device::kPlanes;

constexpr int64_t kMostLoads = 96;  // Of one thread, in a loop that the driver unrolls.

class Windowed {
public:
    Windowed(Work &work, const WindowNest &nest, Job job, bool slides)
        : work_(work), nest_(nest), job_(std::move(job)), shader_(*job_.shader), slides_(slides) {
        for (int level = 0; level < nest.axes.size(); ++level) {
            sum_shape_.push_back(nest.axes[level].sum_extent);
            if (nest.axes[level].is_windowed()) {
                levels_.push_back(level);
            }
        }
    }

    // False, with nothing recorded, unless one launch takes all the sums and the results.
    bool record_at_once() const {
        if (shader_.ordinary_passes != 1 || shader_.pass_count > 2) {
            return false;
        }
        std::optional<Launch> launch = summing_launch(job_, 0, true);
        if (!launch) {
            return false;
        }
        set(launch->arguments, device::kMends, 1);
        work_.record(*launch);
        return true;
    }

    void record_in_passes() {
        const bool has_wide = shader_.pass_count > shader_.ordinary_passes;
        const View flag = has_wide ? lowered_flag(work_) : View();
        job_.set_flag(flag);
        record_graph(0, shader_.ordinary_passes, {});
        if (has_wide) {
            job_.needs_flag = true;
            record_graph(shader_.ordinary_passes, shader_.pass_count, flag);
        }
    }

private:
    [[nodiscard]] WindowNest nest_of(int pass) const {
        return shader_.passes[pass].is_mirrored != 0 ? nest_.mirrored() : nest_;
    }

    static Launch blank(const Work &work, const Job &job, int pass, bool sums, bool finishes) {
        Launch launch = job.launch(work);
        launch.box.dimensions = job.box(0, job.shape.size()).dimensions;
        set(launch.arguments, device::kPass, pass);
        set(launch.arguments, device::kSums, sums);
        set(launch.arguments, device::kFinishes, finishes);
        set(launch.arguments, device::taps_field(0), 1);
        set(launch.arguments, device::taps_field(1), 1);
        launch.arguments.plane_pitch = 1;
        launch.operands[kPlanes].reach(std::max<int64_t>(job.plane_count, 1), job.real_size());
        return launch;
    }

    // Nothing unless the windows are short, and near enough for a binding.
    [[nodiscard]] std::optional<Launch> summing_launch(const Job &job, int pass,
                                                       bool finishes) const {
        if (!nest_.is_shallow() || levels_.size() > 2) {
            return std::nullopt;
        }
        const WindowNest nest = nest_of(pass);
        Launch launch = blank(work_, job, pass, true, finishes);
        int64_t taps = 1;
        int64_t new_loads = 1;  // Those that neighbours repeat add nothing to what is in flight.
        for (int w = 0; w < levels_.size(); ++w) {
            const WindowAxis &axis = nest.axes[levels_[w]];
            slide(launch, job, w, levels_[w], axis);
            taps *= axis.window.size;
            new_loads *= std::min(axis.window.size, axis.window.stride);
        }
        launch.box.merge();
        if (!launch.fits()) {
            return std::nullopt;
        }
        // It takes two loads of 16 bits to keep a word in flight.
        const int64_t words = ceil_div(new_loads, job.views[job.lead].element_size() < 4 ? 2 : 1);
        share_out(launch,
                  static_cast<int>(std::min(launch.shader().items / words, kMostLoads / taps)));
        return launch;
    }

    void slide(Launch &launch, const Job &job, int w, int level, const WindowAxis &axis) const {
        const auto [size, stride, lead] = axis.window;
        Dimension &dimension = launch.box.dimensions[level];
        WindowedAxis read = {axis.loop.extent, {}, size};
        for (int operand = 0; operand < device::kMaxOperands; ++operand) {
            if (!has_bit(job.outputs, operand)) {
                std::swap(read.stride[operand], dimension.step[operand]);
            }
        }
        launch.windows[w] = read;
        dimension.extent = axis.sum_extent;
        dimension.step[kPosition + w] = stride;
        launch.box.origin[kPosition + w] = -lead;
        set(launch.arguments, device::taps_field(w), size);
        set(launch.arguments, device::centre_field(w), slides_ ? lead : 0);
        set(launch.arguments, device::clips_field(w),
            lead > 0 || ((axis.sum_extent - 1) * stride) + size > axis.loop.extent);
    }

    // A thread whose items follow a sliding axis loads most terms once.
    static void share_out(Launch &launch, int most_items) {
        const auto &dimensions = launch.box.dimensions;
        for (int d = dimensions.size() - 1; d > 0 && most_items > 1; --d) {
            const Dimension &dimension = dimensions[d];
            if (launch.box.count() >= launch.limits->least_for_items && dimension.extent > 1 &&
                (dimension.step[kPosition] == 1 || dimension.step[kSecondPosition] == 1)) {
                const int64_t threads =
                    ceil_div(dimension.extent, std::min(most_items, device::kMaxItems));
                return launch.give_items(d, static_cast<int>(ceil_div(dimension.extent, threads)),
                                         false);
            }
        }
        // Along the innermost dimension, neighbours share their loads but spread a warp's accesses.
        // Three or six of them measure best; a power of two is slower.
        if (launch.box.count() >= launch.limits->least_for_items && most_items >= 3 &&
            !dimensions.empty() && dimensions[0].step[kPosition] == 1 &&
            dimensions[0].extent >= 12) {
            const bool in_sixes = most_items >= 6 && dimensions[0].extent % 6 == 0;
            return launch.give_items(0, in_sixes ? 6 : 3, false);
        }
        launch.share_out(std::clamp(most_items, 1, device::kMaxItems));
    }

    void record_plain(Launch launch) const {
        launch.box.merge();
        launch.share_out(4);
        work_.record(launch);
    }

    void record_graph(int first, int end, const View &flag) {
        job_.plane_count = 0;
        for (int pass = first; pass < end; ++pass) {
            job_.plane_count += shader_.passes[pass].count;
        }
        const View planes =
            scratch(work_, job_.arithmetic, sum_shape_, std::max(job_.plane_count, 1));
        job_.views[kPlanes] = planes;
        for (int pass = first, plane = 0; pass < end; plane += shader_.passes[pass++].count) {
            const bool is_last = pass + 1 == end;
            if (std::optional<Launch> launch = summing_launch(job_, pass, is_last)) {
                set(launch->arguments, device::kFirstPlane, plane);
                work_.record(*launch);
                continue;
            }
            record_long_sums(pass, plane, flag);
            if (is_last) {
                Job results = job_;
                results.shape = sum_shape_;
                for (int operand = 0; operand < kPlanes && !slides_; ++operand) {
                    if (!has_bit(job_.outputs, operand) && operand != shader_.flag) {
                        results.views[operand] = {};
                    }
                }
                record_plain(blank(work_, results, pass, false, true));
            }
        }
    }

    void record_long_sums(int pass, int first_plane, const View &flag) const {
        Job terms = job_;
        terms.withhold_outputs();
        if (!slides_) {
            terms.views[kPlanes] = scratch(work_, job_.arithmetic, job_.shape, job_.plane_count);
        }
        Launch launch = blank(work_, terms, pass, true, false);
        set(launch.arguments, device::kFirstPlane, first_plane);
        record_plain(launch);
        for (int plane = first_plane; plane < first_plane + shader_.passes[pass].count; ++plane) {
            View from = terms.views[kPlanes];
            View to = job_.views[kPlanes];
            from.origin = to.origin = int64_t{plane} * job_.real_size();
            record_window_sums(work_, nest_of(pass), from, to, flag);
        }
    }

    Work &work_;
    const WindowNest &nest_;
    Job job_;
    const FamilyShader &shader_;
    bool slides_;
    Shape sum_shape_;
    FixedVector<int, SYLVITE_MAX_RANK> levels_;  // Those that have windows.
};

}  // namespace

void record_windows(Work &work, const Problem &problem) {
    FamilyCall call(work, problem);
    Loops loops;
    for (int axis = 0; axis < problem.shape.size(); ++axis) {
        loops.push_back(call.loop_over(axis));
    }
    const WindowNest nest = fold_windows(loops, problem.windows, problem.operation.lead);
    Shape sum_extents;
    loops.truncate(0);
    for (const WindowAxis &axis : nest.axes) {
        loops.push_back(axis.loop);
        sum_extents.push_back(axis.sum_extent);
    }
    Job job = call.job_over(loops, &sum_extents);
    Windowed windowed(work, nest, job, problem.operation.stride_option < 0);
    if (windowed.record_at_once()) {
        return;
    }
    job.shader = call.shaders.second;
    if (job.shader == nullptr || !record_sums_by_rows(work, nest, job)) {
        windowed.record_in_passes();
    }
}

}  // namespace sylvite::internal::vulkan
