// One pass for each axis, in the order of sum_order.h.
#include "vulkan/families/long_windows.h"

#include <algorithm>
#include <vector>

#include "families/sum_order.h"
#include "kernels/plain_sums.h"

namespace sylvite::internal::vulkan {
namespace {

// `count` elements along an axis, `step` apart, from `first` on.
View slice(View view, int axis, int64_t first, int64_t count, int64_t step = 1) {
    view.origin += first * view.strides[axis];
    view.shape[axis] = count;
    view.strides[axis] *= count == 1 ? 0 : step;
    return view;
}

class Passes {
public:
    Passes(Work &work, const WindowNest &nest, sylvite_dtype real, const View &flag)
        : work_(work), nest_(nest), real_(real), flag_(flag) {
        for (int level = 0; level < nest.axes.size(); ++level) {
            if (nest.axes[level].is_windowed()) {
                levels_.insert(nest.is_shallow() ? 0 : levels_.size(), level);
            }
        }
    }

    [[nodiscard]] bool starts_with_tree() const { return !levels_.empty() && is_tree(levels_[0]); }

    // `first` takes the rows of a first pass that is a tree.
    void record(View from, const View &sums, const Job &first) const {
        for (int step = 0; step < levels_.size(); ++step) {
            const int level = levels_[step];
            Shape shape;
            for (int own = 0; own < nest_.axes.size(); ++own) {
                const bool is_summed =
                    std::find(levels_.begin(), &levels_[step] + 1, own) <= &levels_[step];
                shape.push_back(is_summed ? nest_.axes[own].sum_extent
                                          : nest_.axes[own].loop.extent);
            }
            const View to = step + 1 == levels_.size() ? sums : scratch(work_, real_, shape);
            if (is_tree(level)) {
                add_trees(step == 0 ? first : job_of(sylvitek_shaders_of_add_row), level, from, to);
            } else {
                add_spans(level, from, to);
            }
            from = to;
        }
    }

    [[nodiscard]] Job job_of(const sylvitek_program_shaders *by_type) const {
        Job job;
        job.shader = by_type[real_ == SYLVITE_F64 ? 1 : 0].main;
        job.arithmetic = real_;
        job.lead = job.outputs = 1;
        job.needs_flag = flag_.buffer != nullptr;
        job.set_flag(flag_);
        return job;
    }

private:
    [[nodiscard]] bool is_tree(int level) const {
        const Window &window = nest_.axes[level].window;
        return !nest_.is_shallow() && !climbs_ladder(window.size, window.stride);
    }

    // Windows of one length that lie evenly apart are rows. As these overlap little, few are
    // clipped.
    void add_trees(Job job, int level, const View &from, const View &to) const {
        const WindowAxis &axis = nest_.axes[level];
        const auto [size, stride, lead] = axis.window;
        for (int64_t first = 0, end = 0; first < axis.sum_extent; first = end) {
            const IndexRange under = axis.elements_under({first, first + 1});
            const int64_t length = std::max<int64_t>(under.size(), 0);
            const int64_t last = length == size ? (axis.loop.extent - size + lead) / stride
                                 : length == 0  ? (lead - size) / stride
                                                : first;
            end = std::clamp(last + 1, first + 1, axis.sum_extent);
            View &x = job.views[job.lead];
            View &out = job.views[0];
            x = slice(from, level, under.begin, end - first, stride);
            out = slice(to, level, first, end - first);
            job.per_row = 1;
            job.shape = out.shape;
            // The row is axis 0 of the job, which has room for it once a unit axis is dropped.
            const int unit = static_cast<int>(std::find(job.shape.begin(), job.shape.end(), 1) -
                                              job.shape.begin());
            const auto add_row_axis = [&](Shape &values, int64_t value) {
                if (unit < values.size()) {
                    values.take(unit);
                } else if (values.size() == SYLVITE_MAX_RANK) {
                    fail(SYLVITE_UNSUPPORTED,
                         "a device cannot sum long windows along %d axes that do not fold",
                         SYLVITE_MAX_RANK);
                }
                values.insert(0, value);
            };
            add_row_axis(job.shape, length);
            add_row_axis(x.shape, length);
            add_row_axis(x.strides, from.strides[level]);
            add_row_axis(out.shape, 1);
            add_row_axis(out.strides, 0);
            if (length == 0) {
                x = {};
            }
            record_rows(work_, job, 1);
        }
    }

    // From left to right; `to` may be the first term.
    void add(const View &to, const std::vector<View> &terms) const {
        Job job = job_of(sylvitek_shaders_of_add_four);
        job.shape = to.shape;
        job.views[0] = to;
        size_t next = 0;
        do {
            const bool goes_on = next != 0;
            for (int operand = 1; operand <= 4; ++operand) {
                job.views[operand] = operand == 1 && goes_on ? to
                                     : next < terms.size()   ? terms[next++]
                                                             : constant_view(0, real_);
            }
            record_map(work_, job);
        } while (next < terms.size());
    }

    // A chain is a ladder that has only its lowest level.
    void add_spans(int level, const View &from, const View &to) const {
        const WindowAxis &axis = nest_.axes[level];
        const int64_t stride = axis.window.stride;
        Shape shape = to.shape;
        shape[level] = ((axis.sum_extent - 1) * stride) + axis.window.size;
        View spans = scratch(work_, real_, shape);
        const int64_t before = std::min(axis.window.lead, shape[level]);
        const int64_t inside = std::min(axis.loop.extent, shape[level] - before);
        for (const IndexRange zeros : {IndexRange{0, before}, {before + inside, shape[level]}}) {
            if (zeros.size() > 0) {
                add(slice(spans, level, zeros.begin, zeros.size()), {});
            }
        }
        if (inside > 0) {
            add(slice(spans, level, before, inside), {slice(from, level, 0, inside)});
        }
        const auto run_of = [&](int64_t first, int64_t width, int64_t count, int64_t places,
                                int64_t step) {
            std::vector<View> run;
            run.reserve(count);
            for (int64_t n = 0; n < count; ++n) {
                run.push_back(slice(spans, level, first + (n * width), places, step));
            }
            return run;
        };
        if (nest_.is_shallow()) {
            return add(to, run_of(0, 1, axis.window.size, axis.sum_extent, stride));
        }
        int64_t covered = 0;
        for (int64_t width = 1;; width *= kLadderBase) {
            const int64_t digit = axis.window.size / width % kLadderBase;
            std::vector<View> terms = run_of(covered, width, digit, axis.sum_extent, stride);
            if (covered != 0 && digit != 0) {
                terms.push_back(to);  // Addition commutes.
            }
            if (digit != 0) {
                add(to, terms);
            }
            covered += digit * width;
            if (covered == axis.window.size) {
                return;
            }
            shape[level] -= (kLadderBase - 1) * width;
            const View wider = scratch(work_, real_, shape);
            add(wider, run_of(0, width, kLadderBase, shape[level], 1));
            spans = wider;
        }
    }

    Work &work_;
    const WindowNest &nest_;
    sylvite_dtype real_;
    const View &flag_;
    FixedVector<int, SYLVITE_MAX_RANK> levels_;
};

}  // namespace

void record_window_sums(Work &work, const WindowNest &nest, const View &terms, const View &sums,
                        const View &flag) {
    const Passes passes(work, nest, sums.dtype, flag);
    passes.record(terms, sums, passes.job_of(sylvitek_shaders_of_add_row));
}

bool record_sums_by_rows(Work &work, const WindowNest &nest, const Job &job) {
    const View no_flag;
    const Passes passes(work, nest, job.arithmetic, no_flag);
    if (!passes.starts_with_tree() || job.views[0].dtype != job.arithmetic) {
        return false;
    }
    passes.record(job.views[job.lead], job.views[0], job);
    return true;
}

}  // namespace sylvite::internal::vulkan
