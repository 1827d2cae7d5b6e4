#include "core/arithmetic.h"
#include "kernels/shaders.h"
#include "vulkan/work.h"

namespace sylvite::internal::vulkan {
namespace {

constexpr int kWord = 4;
constexpr int kLeastRun = 128;  // In words.
constexpr int64_t kMostChannels = int64_t{1} << 30;

ShaderRow *for_unit(int64_t unit, ShaderRow *u8, ShaderRow *u16, ShaderRow *u32) {
    return unit == 1 ? u8 : unit == 2 ? u16 : u32;
}

// Recuts the bytes that both tensors hold contiguously into the widest units, up to a word, that
// everything is aligned to. `further_strides` are ones that the kernel applies to the input.
int64_t use_widest_unit(Launch &launch, int64_t further_strides = 0) {
    Box &box = launch.box;
    box.dimensions.insert(0, {launch.operands[0].view->element_size(), {1, 1}, false});
    box.fold();
    int64_t unit = 1;
    if (!box.dimensions.empty() && box.dimensions[0].step == Steps{1, 1}) {
        unit = kWord;
        while (box.dimensions[0].extent % unit != 0 || further_strides % unit != 0 ||
               !box.is_aligned(0, unit, 1) || !box.is_aligned(1, unit, 1)) {
            unit /= 2;
        }
        box.coarsen(unit);
    }
    launch.set_unit(0, unit);
    launch.set_unit(1, unit);
    return unit;
}

// Has each thread gather a word, if the output's inner dimensions make up whole aligned words.
void gather_words(Launch &launch, int64_t unit) {
    const Box &box = launch.box;
    int64_t run = unit;
    for (int d = 0; d < std::min(box.dimensions.size(), device::kBoxRank - 1); ++d) {
        if (box.dimensions[d].step[0] != run) {
            return;
        }
        run *= box.dimensions[d].extent;
        if (run % kWord == 0 && box.is_aligned(0, kWord, d + 1)) {
            Launch words = launch;
            words.row = unit == 1 ? &shaders::shuffle_u8_words : &shaders::shuffle_u16_words;
            words.whole_dimensions = d + 1;
            words.places_per_workgroup = words.shader().workgroup_size * kWord / unit;
            if (words.fits()) {
                launch = std::move(words);
            }
            return;
        }
    }
}

// The two dimensions over which a tensor's channels lie; the lane is a unit one unless blocked.
struct Channels {
    Dimension blocks;
    Dimension lane;

    [[nodiscard]] int64_t offset(int operand, int64_t channel) const {
        return (channel / lane.extent * blocks.step[operand]) +
               (channel % lane.extent * lane.step[operand]);
    }
};

// Nothing unless both tensors hold the channels as a row of aligned words, and rows fill
// most of a workgroup.
std::optional<Launch> plan_rows(Launch launch, const Channels &channels) {
    const int64_t size = launch.operands[0].unit;
    const int64_t bytes = channels.blocks.extent * size;
    if (size >= kWord || channels.lane.extent != 1 || channels.blocks.step != Steps{size, size} ||
        bytes % kWord != 0 || !launch.box.is_aligned(0, kWord, 0) ||
        !launch.box.is_aligned(1, kWord, 0)) {
        return std::nullopt;
    }
    Dimension row = {bytes / kWord, {kWord, kWord}, false};
    row.step[kPosition] = kWord / size;
    launch.box.dimensions.insert(0, row);
    launch.whole_dimensions = 1;
    launch.row = size == 1 ? &shaders::shuffle_u8_rows : &shaders::shuffle_u16_rows;
    launch.set_unit(0, kWord);
    launch.set_unit(1, kWord);
    const int64_t lanes = launch.shader().workgroup_size;
    const int64_t busy_lanes = lanes / row.extent * row.extent;
    launch.places_per_workgroup = busy_lanes;
    launch.arguments.busy_lanes = static_cast<uint32_t>(busy_lanes);
    const bool is_busy = busy_lanes >= lanes * 3 / 4;
    return is_busy && launch.fits() ? std::optional(launch) : std::nullopt;
}

void record_copy(Work &work, Launch launch) {
    const int64_t unit = use_widest_unit(launch);
    launch.row = for_unit(unit, &shaders::copy_u8, &shaders::copy_u16, &shaders::copy_u32);
    launch.share_out();
    work.record(launch);
}

// For channels that lie further apart than one binding reaches. `rest` is over the other axes.
void record_as_copies(Work &work, const Launch &rest, const Channels &channels,
                      const ShuffleProblem &problem) {
    if (channels.lane.extent == 1) {
        Launch launch = rest;
        const Steps &step = channels.blocks.step;
        launch.box.dimensions.push_back(
            {problem.groups, {step[0], step[1] * problem.group_size}, false});
        launch.box.dimensions.push_back(
            {problem.group_size, {step[0] * problem.groups, step[1]}, false});
        return record_copy(work, launch);
    }
    const View zero;
    for (int64_t c = 0; c < channels.blocks.extent * channels.lane.extent; ++c) {
        Launch launch = rest;
        launch.box.origin[0] += channels.offset(0, c);
        if (c < problem.groups * problem.group_size) {
            launch.box.origin[1] += channels.offset(1, (c % problem.groups * problem.group_size) +
                                                           (c / problem.groups));
        } else {
            launch.operands[1].view = &zero;
        }
        record_copy(work, launch);
    }
}

}  // namespace

void record_copy(Work &work, const View &to, const View &from) {
    record_copy(work, work.launch(shaders::copy_u32, {&to, &from}));
}

void record(Work &work, const RearrangeProblem &problem) {
    const View &out = work.output(problem.out);
    // Every input is checked before anything is recorded, so a refused call leaves a batch as it
    // was.
    std::vector<std::pair<Rearrangement, View>> parts;
    problem.for_each_part([&](const Rearrangement &part) {
        const bool is_known = !parts.empty() && parts.back().first.x == part.x;
        parts.emplace_back(part, is_known ? View(parts.back().second) : work.input(*part.x));
    });
    for (const auto &[part, x] : parts) {
        Launch launch = work.launch(shaders::copy_u32, {&out, &x});
        Box &box = launch.box;
        box.dimensions.truncate(0);
        for (int axis = 0; axis < x.rank(); ++axis) {
            if ((part.axes() >> axis & 1) == 0) {
                box.dimensions.push_back(
                    {x.shape[axis], {out.strides[axis], x.strides[axis]}, false});
            }
        }
        for (const AxisPair &loop : part.loops) {
            box.dimensions.push_back(
                {loop.extent,
                 {loop.out_step * out.strides[loop.out_axis], loop.x_step * x.strides[loop.x_axis]},
                 false});
        }
        box.origin[0] += part.out_start * out.strides[part.loops[0].out_axis];
        box.origin[1] += part.x_start * x.strides[part.loops[0].x_axis];
        box.fold();
        record_copy(work, launch);
    }
}

void record(Work &work, const ShuffleProblem &problem) {
    const View &out = work.output(problem.out);
    const View x = work.input(problem.x);
    Launch rest = work.launch(shaders::shuffle_u32, {&out, &x});
    Channels channels = {rest.box.dimensions[problem.axis], {1, {}, false}};
    rest.box.dimensions[problem.axis].extent = 1;
    if (problem.block_axis >= 0) {
        channels.lane = rest.box.dimensions[problem.block_axis];
        rest.box.dimensions[problem.block_axis].extent = 1;
    }
    rest.box.fold();
    rest.arguments.groups =
        make_divisor(static_cast<uint32_t>(std::min(problem.groups, kMostChannels)));
    rest.arguments.group_size = static_cast<uint32_t>(problem.group_size);
    if (auto rows = plan_rows(rest, channels)) {
        rows->share_out(device::kMaxSharedItems);
        return work.record(*rows);
    }

    Launch launch = rest;
    const auto add_channels = [&](const Dimension &dimension, int64_t channel_step) {
        Dimension written = {dimension.extent, {dimension.step[0]}, false};
        written.step[kPosition] = channel_step;
        launch.box.dimensions.push_back(written);
    };
    add_channels(channels.blocks, channels.lane.extent);
    add_channels(channels.lane, 1);
    const int64_t unit = use_widest_unit(launch, channels.blocks.step[1] | channels.lane.step[1]);
    const bool moves_runs = !launch.box.dimensions.empty() &&
                            launch.box.dimensions[0].step[kPosition] == 0 &&
                            launch.box.dimensions[0].extent >= kLeastRun;
    launch.row = for_unit(unit, &shaders::shuffle_u8, &shaders::shuffle_u16,
                          moves_runs ? &shaders::shuffle_runs : &shaders::shuffle_u32);
    launch.operands[1].reach(channels.blocks.extent, channels.blocks.step[1]);
    launch.operands[1].reach(channels.lane.extent, channels.lane.step[1]);
    if (channels.blocks.extent * channels.lane.extent > kMostChannels || !launch.fits()) {
        return record_as_copies(work, rest, channels, problem);
    }

    launch.constants.block = static_cast<int32_t>(channels.lane.extent);
    launch.arguments.axis_extent = static_cast<uint32_t>(problem.groups * problem.group_size);
    launch.arguments.axis_stride[1] = static_cast<uint32_t>(channels.blocks.step[1] / unit);
    launch.arguments.block_stride = static_cast<uint32_t>(channels.lane.step[1] / unit);

    if (unit < kWord) {
        gather_words(launch, unit);
    }
    launch.share_out(device::kMaxItems, true);
    work.record(launch);
}

}  // namespace sylvite::internal::vulkan
