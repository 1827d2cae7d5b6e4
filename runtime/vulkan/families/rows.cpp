// The along-axes family on a device. generators/families/gpu/rows.cpp says what its launches do.
#include <algorithm>

#include "core/arithmetic.h"
#include "families/grid.h"
#include "families/sum_order.h"
#include "kernels/plain_sums.h"
#include "vulkan/families/job.h"
#include "vulkan/families/row_tile.h"

namespace sylvite::internal::vulkan {
namespace {

using device::kPlanes;

constexpr int kLeastColumnBits = 3;  // A sector of memory holds that many f32.
constexpr int64_t kLongestUncropped = int64_t{1} << 30;

class Rows {
public:
    Rows(Work &work, const Job &job, int summed)
        : work_(work), job_(job), shader_(*job.shader), summed_(summed), along_(job.box(0, summed)),
          across_(job.box(summed, job.shape.size())), length_(along_.count()) {
        along_.merge();
        across_.merge();
        if (along_.dimensions.empty() || length_ == 0) {
            along_.dimensions = {{length_, {}, false}};
        }
        for (int pass = 0; pass < shader_.pass_count; ++pass) {
            sum_count_ += shader_.passes[pass].count;
            most_sums_ = std::max<int>(most_sums_, shader_.passes[pass].count);
        }
    }

    // False if a row's elements lie too far apart, or along too many axes.
    bool plan() {
        if (along_.dimensions.size() > 2) {
            return false;
        }
        const bool columns = job_.in_pairs == 0 && across_.count() >= (1 << kLeastColumnBits) &&
                             place_in_memory(across_.dimensions[0].step[job_.lead]) <
                                 place_in_memory(along_.dimensions[0].step[job_.lead]);
        const int bits =
            columns ? piece_bits_for(job_, across_, along_) : piece_bits_for(job_, along_, across_);
        const int fewest = job_.in_pairs != 0 ? bits : 0;
        if (try_plan(columns, bits, false, kLeastColumnBits) ||
            try_plan(columns, fewest, false, kLeastColumnBits)) {
            return true;
        }
        const bool splits = length_ > kPartTerms;
        return try_plan(columns, bits, splits, 0) || try_plan(columns, fewest, splits, 0);
    }

    View record() {
        run_passes(0);
        if (job_.leaves_values && shader_.flag >= 0) {
            set(launch_->arguments, device::kIsForced, 1);
            set(launch_->arguments, device::kNeedsFlag, 1);
            run_passes(shader_.ordinary_passes);
        }
        return job_.views[kPlanes];
    }

private:
    // Longer runs of memory then outweigh a larger workgroup. With more to hold, its threads would
    // be short of registers.
    [[nodiscard]] bool moves_one_word_tensor() const {
        const Steps &steps = across_.dimensions[0].step;
        return job_.real_size() == 4 && std::abs(steps[job_.lead]) == 4 &&
               std::count_if(steps.begin(), steps.begin() + kPlanes,
                             [](int64_t step) { return step != 0; }) == 2;
    }

    bool try_plan(bool columns, int piece_bits, bool splits, int least_column_bits) {
        Launch launch = job_.launch(work_);
        const bool is_large = across_.count() * length_ >= work_.limits().least_for_items;
        const std::optional<RowTile> tile = tile_for(
            {splits ? kPartTerms : length_, columns, piece_bits, columns ? least_column_bits : 0,
             columns && is_large && piece_bits == 0 && moves_one_word_tensor(), launch.lanes(),
             is_large ? launch.shader().items : kChainTerms,
             is_large && !splits && !across_.dimensions.empty(), job_.real_size(),
             shader_.shared_values, most_sums_},
            work_.limits());
        if (!tile) {
            return false;
        }
        if (shader_.left_values >= 0) {
            launch.operands[shader_.left_values].reach(job_.plane_count, job_.real_size());
        }
        parts_ = splits ? ceil_div(length_, kPartTerms) : 0;
        Box along = along_;
        launch.box.dimensions = across_.dimensions;
        lay_out_planes(launch);
        take_pieces(launch, job_, piece_bits, columns ? launch.box : along,
                    columns ? along : launch.box);
        tile->describe(launch.arguments);
        set(launch.arguments, device::kAreColumns, columns);
        launch.constants.lanes = tile->threads();
        launch.constants.shared_places = tile->shared_places;
        launch.places_per_workgroup = 1 << tile->teams_bits;
        describe_row(launch, along, columns ? 0 : piece_bits);
        if (tile->items > 1) {
            give_items(launch, tile->items);
        }
        if (splits) {
            add_parts(launch, columns);
        }
        if (!launch.fits() || (!launch.windows[0] && length_ > kLongestUncropped)) {
            return false;
        }
        launch_ = launch;
        return true;
    }

    void lay_out_planes(Launch &launch) {
        const int64_t record = (job_.leaves_values || parts_ != 0 ? shader_.left_count : 0) +
                               (parts_ * sum_count_ * 2);
        View &planes = job_.views[kPlanes];
        planes = {};
        if (record == 0) {
            return;
        }
        Shape shape = job_.shape;
        std::fill_n(shape.begin(), summed_, 1);
        planes = scratch(work_, job_.arithmetic, shape, record);
        int64_t step = record * job_.real_size();
        launch.operands[kPlanes] = {&planes, job_.real_size(), {0, step - 1}};
        for (Dimension &dimension : launch.box.dimensions) {
            dimension.step[kPlanes] = step;
            step *= dimension.extent;
        }
    }

    void describe_row(Launch &launch, const Box &along, int piece_bits) const {
        device::Arguments &arguments = launch.arguments;
        const int64_t positions = along.count();
        const int64_t taken = parts_ != 0 ? kPartTerms >> piece_bits : positions;
        arguments.window = static_cast<uint32_t>(taken);
        // Rounded, so that rows of nearly one length share a pipeline.
        const int64_t lanes = int64_t{1} << (lane_bits_of(length_) - piece_bits);
        const int64_t shortest = parts_ != 0 && positions % taken != 0 ? 0 : taken;
        set(arguments, device::kShortest, shortest / lanes * lanes);
        set(arguments, device::kLongest, round_up(taken, lanes));
        const Dimension &inner = along.dimensions[0];
        if (along.dimensions.size() == 1) {
            launch.windows[0] = {positions, inner.step, taken};
            return;
        }
        const Dimension &outer = along.dimensions[1];
        set(arguments, device::kHasTwoAxes, 1);
        arguments.axis_extent = static_cast<uint32_t>(positions);
        arguments.inner =
            make_divisor(static_cast<uint32_t>(std::min(inner.extent, kLongestUncropped)));
        for (int track = 0; track <= kIndex; ++track) {
            const int64_t unit = track == kIndex ? 1 : launch.operands[track].unit;
            arguments.axis_stride[track] = static_cast<uint32_t>(inner.step[track] / unit);
            arguments.second_stride[track] = static_cast<uint32_t>(outer.step[track] / unit);
            if (track != kIndex) {
                launch.operands[track].reach(inner.extent, inner.step[track]);
                launch.operands[track].reach(outer.extent, outer.step[track]);
            }
        }
    }

    static void give_items(Launch &launch, int items) {
        const auto &all = launch.box.dimensions;
        const auto *longest =
            std::max_element(all.begin(), all.end(), [](const Dimension &a, const Dimension &b) {
                return a.extent < b.extent;
            });
        const bool is_first = longest == all.begin();
        if (longest->extent >= int64_t{is_first ? 256 : 8} * items) {
            launch.give_items(static_cast<int>(longest - all.begin()), items, is_first);
        }
    }

    // Neighbouring teams stay neighbours in memory.
    void add_parts(Launch &launch, bool columns) const {
        Dimension parts = {parts_, {}, false};
        parts.step[kPosition] = launch.arguments.window;
        parts.step[kSecondPosition] = 1;
        launch.box.dimensions.insert(columns ? 1 : 0, parts);
        set(launch.arguments, device::kIsSplit, 1);
    }

    void run_passes(int first) {
        int sum = 0;
        for (int pass = 0; pass < shader_.pass_count && parts_ != 0; ++pass) {
            const sylvitek_pass &own = shader_.passes[pass];
            if (pass >= first) {
                set(launch_->arguments, device::kPass, pass);
                work_.record(*launch_);
                for (int n = 0; n < own.count; ++n) {
                    join(sum + n, has_bit(own.maxima, n));
                }
            }
            sum += own.count;
        }
        set(launch_->arguments, device::kPass, parts_ != 0 ? shader_.pass_count : 0);
        work_.record(*launch_);
    }

    void join(int sum, bool is_maximum) {
        const View &planes = job_.views[kPlanes];
        const int size = job_.real_size();
        const int64_t record = (shader_.left_count + (parts_ * sum_count_ * 2)) * size;
        const FamilyShader joiner = {size == 4 ? &shaders::join_f32 : &shaders::join_f64,
                                     nullptr,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     -1,
                                     0,
                                     {1U << SYLVITE_U32, 0, 0, 0, 0, 0, 0, 1U << job_.arithmetic}};
        Job job;
        job.shader = &joiner;
        job.views[kPlanes] = planes;
        if (job_.needs_flag) {
            job.needs_flag = true;
            job.set_flag(job_.views[shader_.flag]);
        }
        int64_t pitch = int64_t{sum_count_} * 2;
        for (int64_t count = parts_; count > 1; pitch *= device::kJoinedParts) {
            const int64_t joined = ceil_div(count, device::kJoinedParts);
            Launch launch = job.launch(work_);
            launch.box.dimensions = {{joined, {}, false}, {across_.count(), {}, false}};
            launch.box.dimensions[0].step[kPosition] = device::kJoinedParts;
            launch.box.dimensions[1].step[kPlanes] = record;
            launch.box.origin[kPlanes] += int64_t{shader_.left_count + (sum * 2)} * size;
            launch.operands[kPlanes].reach(2, size);
            launch.windows[0] = {count, {}, device::kJoinedParts};
            launch.windows[0]->stride[kPlanes] = pitch * size;
            set(launch.arguments, device::kIsMaximum, is_maximum);
            set(launch.arguments, device::kIsFirst, count == parts_);
            set(launch.arguments, device::kIsLast, joined == 1);
            work_.record(launch);
            count = joined;
        }
    }

    Work &work_;
    Job job_;
    const FamilyShader &shader_;
    int summed_;
    Box along_, across_;
    int64_t length_;
    int sum_count_ = 0, most_sums_ = 0;
    int64_t parts_ = 0;  // Unless rows are split.
    std::optional<Launch> launch_;
};

// Works on copies in which each row is dense.
View record_on_copies(Work &work, const Job &job, int summed) {
    Job dense = job;
    std::vector<std::pair<View, View>> results;
    for (int operand = 0; operand < kPlanes; ++operand) {
        const View &view = job.views[operand];
        const bool varies =
            view.rank() != 0 && std::any_of(view.strides.begin(), view.strides.begin() + summed,
                                            [](int64_t stride) { return stride != 0; });
        if (!varies || has_bit(job.in_pairs, operand) || operand == job.shader->left_values) {
            continue;
        }
        Shape shape = view.shape;
        std::copy_n(job.shape.begin(), summed, shape.begin());
        dense.views[operand] = scratch(work, view.dtype, shape);
        if (has_bit(job.outputs, operand)) {
            results.emplace_back(view, dense.views[operand]);
        } else {
            record_copy(work, dense.views[operand], view);
        }
    }
    Rows rows(work, dense, summed);
    if (!rows.plan()) {
        fail(SYLVITE_UNSUPPORTED, "the kernel %s cannot take rows of this shape on this device",
             job.shader->row()->name);
    }
    View left = rows.record();
    for (const auto &[to, from] : results) {
        record_copy(work, to, from);
    }
    return left;
}

// The job with rows and their elements exchanged.
Job over_rows(Job job, int summed) {
    const auto rotate = [=](Shape &values) {
        if (!values.empty()) {
            std::rotate(values.begin(), values.begin() + summed, values.end());
        }
    };
    rotate(job.shape);
    rotate(job.index_strides);
    for (View &view : job.views) {
        rotate(view.shape);
        rotate(view.strides);
    }
    return job;
}

// A shader may give the numbers of operands that it does not touch to others.
Job for_shader(Job job, const FamilyShader &shader) {
    job.shader = &shader;
    for (int operand = 0; operand < device::kMaxOperands; ++operand) {
        if (shader.types[operand] == 0 || operand == shader.flag || operand == shader.left_values) {
            job.views[operand] = {};
            for (uint32_t *mask : {&job.outputs, &job.per_row, &job.in_pairs}) {
                *mask &= ~(1U << operand);
            }
        }
    }
    return job;
}

}  // namespace

View record_rows(Work &work, const Job &job, int summed) {
    Rows rows(work, job, summed);
    return rows.plan() ? rows.record() : record_on_copies(work, job, summed);
}

void record_along_axes(Work &work, const Problem &problem) {
    FamilyCall call(work, problem);
    const auto loops_over = [&](bool summed) {
        return row_loops(problem, summed, [&](int axis) { return call.loop_over(axis); });
    };
    Loops loops = loops_over(true);
    const int summed = loops.size();
    for (const Loop &loop : loops_over(false)) {
        loops.push_back(loop);
    }
    const Job whole = call.job_over(loops);
    Job main = for_shader(whole, *call.shaders.main);
    std::optional<Job> second;
    if (call.shaders.second != nullptr) {
        second = for_shader(whole, *call.shaders.second);
        for (int operand = 0; operand < kPlanes; ++operand) {
            main.leaves_values |= has_bit(second->outputs, operand) && second->is_given(operand);
        }
    }
    const View flag = main.leaves_values && main.shader->flag >= 0 ? lowered_flag(work) : View();
    main.set_flag(flag);
    const View left =
        iteration_count(loops, summed) != 0 ? record_rows(work, main, summed) : View();
    if (second && main.leaves_values) {
        second->set_flag(flag);
        second->per_row = second->outputs;
        if (second->shader->left_values >= 0) {
            second->views[second->shader->left_values] = left;
            second->plane_count = main.shader->left_count;
        }
        record_rows(work, over_rows(*second, summed), loops.size() - summed);
    }
}

}  // namespace sylvite::internal::vulkan
