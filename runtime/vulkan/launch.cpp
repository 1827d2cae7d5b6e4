#include "vulkan/launch.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"

namespace sylvite::internal::vulkan {
namespace {

constexpr int64_t kWarp = 32;
constexpr int64_t kShortPiece = 1024;  // In bytes.

// Positions are 32-bit in the kernels, and one before an axis must wrap to beyond its end.
constexpr int64_t kMostPositions = int64_t{1} << 30;
// Thread indices are 32-bit too, with room for four places a thread, a doubling and a sign.
constexpr int64_t kMostThreads = int64_t{1} << 28;

// A box with its windowed axes cropped to what it reads: what one dispatch would cover.
class Piece {
public:
    Piece(const Launch &launch, const Box &box)
        : launch_(launch), shader_(launch.shader()), box_(box) {
        for (int i = 0; i < launch.operands.size(); ++i) {
            const Interval places = box.values(i);
            const Interval touched = launch.operands[i].bytes;
            bytes_[i] = {places.first + touched.first, places.last + touched.last};
        }
        for (int w = 0; w < 2; ++w) {
            if (launch.windows[w]) {
                crop(w, *launch.windows[w]);
            }
        }
    }

    // A dimension to halve so as to come nearer the limits, or -1 if it is within them, or the
    // box's rank if no cut can help.
    [[nodiscard]] int dimension_to_cut() const {
        const Limits &limits = *launch_.limits;
        for (int i = 0; i < launch_.operands.size(); ++i) {
            if (bytes_[i].last - bytes_[i].first >=
                limits.binding_bytes - limits.binding_alignment) {
                return widest([&](const Dimension &d) { return byte_step(d, i); });
            }
        }
        for (const int track : {kPosition, kRowPosition}) {
            const Interval positions = box_.values(track);
            if (positions.last - positions.first >= kMostPositions) {
                return widest([&](const Dimension &d) { return std::abs(d.step[track]); });
            }
        }
        if (workgroups() > std::min(limits.workgroups, kMostThreads / shader_.workgroup_size)) {
            return widest([](const Dimension &d) { return std::abs(d.step[0]); });
        }
        return -1;
    }

    void dispatch(Recorder &recorder) const {
        device::Constants constants = launch_.constants;
        device::Arguments arguments = launch_.arguments;
        describe_threads(constants, arguments);
        Bindings bindings;
        for (int i = 0; i < launch_.operands.size(); ++i) {
            const Operand &operand = launch_.operands[i];
            if (!operand.view->buffer) {
                constants.immediates |= 1 << i;
                arguments.operand[i].stride[0] = static_cast<uint32_t>(operand.view->immediate);
                arguments.operand[i].stride[1] =
                    static_cast<uint32_t>(operand.view->immediate >> 32);
                bindings.push_back(bindings[0]);  // Never read, but it must name something.
                continue;
            }
            const int64_t start =
                bytes_[i].first - (bytes_[i].first % launch_.limits->binding_alignment);
            bindings.push_back({operand.view->buffer->handle, start, bytes_[i].last + 1 - start});
            arguments.operand[i] = affine(i, start, operand.unit);
        }
        arguments.position = affine(kPosition, 0, 1);
        describe_windows(constants, arguments);
        recorder.dispatch(shader_, constants, arguments, bindings,
                          {static_cast<uint32_t>(workgroups()), 1, 1});
    }

private:
    void crop(int w, const WindowedAxis &axis) {
        const Interval starts = box_.values(kPosition + w);
        const int64_t first = std::max<int64_t>(starts.first, 0);
        const int64_t end = std::min(starts.last + axis.length, axis.extent);
        if (first >= end) {
            return;  // The kernel then loads the axis's first element, and discards it.
        }
        cropped_[w] = end - first;
        box_.origin[kPosition + w] -= first;
        box_.origin[1] += first * axis.stride;
        bytes_[1].first += (axis.stride < 0 ? end - 1 : first) * axis.stride;
        bytes_[1].last += (axis.stride < 0 ? first : end - 1) * axis.stride;
    }

    [[nodiscard]] int64_t byte_step(const Dimension &dimension, int operand) const {
        int64_t step = std::abs(dimension.step[operand]);
        for (int w = 0; w < 2; ++w) {
            if (operand == 1 && launch_.windows[w]) {
                step += std::abs(dimension.step[kPosition + w] * launch_.windows[w]->stride);
            }
        }
        return step;
    }

    template <class Step> [[nodiscard]] int widest(const Step &step_of) const {
        int best = box_.dimensions.size();
        int64_t widest_span = 0;
        for (int d = launch_.whole_dimensions; d < box_.dimensions.size(); ++d) {
            const int64_t span = step_of(box_.dimensions[d]) * (box_.dimensions[d].extent - 1);
            if (span > widest_span) {
                best = d;
                widest_span = span;
            }
        }
        return best;
    }

    [[nodiscard]] int64_t threads_along(const Dimension &dimension) const {
        if (!dimension.holds_items) {
            return dimension.extent;
        }
        const int64_t threads = ceil_div(dimension.extent, launch_.constants.items);
        return launch_.constants.interleaved != 0 ? round_up(threads, kWarp) : threads;
    }

    [[nodiscard]] int64_t workgroups() const {
        int64_t threads = 1;
        for (const Dimension &dimension : box_.dimensions) {
            threads = saturating_product(threads, threads_along(dimension));
        }
        return ceil_div(threads, launch_.places_per_workgroup.value_or(shader_.workgroup_size));
    }

    [[nodiscard]] Dimension dimension(int d) const {
        return d < box_.dimensions.size() ? box_.dimensions[d] : Dimension{1, {}, false};
    }

    void describe_threads(device::Constants &constants, device::Arguments &arguments) const {
        for (int d = 0; d < device::kBoxRank; ++d) {
            arguments.threads[d] = static_cast<uint32_t>(threads_along(dimension(d)));
            if (dimension(d).holds_items) {
                constants.item_dimension = d;
            }
            if (d + 1 < device::kBoxRank) {
                const device::Divisor divisor = make_divisor(arguments.threads[d]);
                arguments.multiplier[d] = divisor.multiplier;
                arguments.shifts |= divisor.shift << (8 * d);
            }
        }
        // Small boxes share one pipeline whatever their rank.
        constants.rank = constants.items > 1 ? box_.dimensions.size() : device::kBoxRank;
        arguments.item_extent = static_cast<uint32_t>(dimension(constants.item_dimension).extent);
    }

    [[nodiscard]] device::Affine affine(int track, int64_t start, int64_t unit) const {
        device::Affine map{static_cast<uint32_t>((box_.origin[track] - start) / unit), {}};
        for (int d = 0; d < device::kBoxRank; ++d) {
            map.stride[d] = static_cast<uint32_t>(dimension(d).step[track] / unit);
        }
        return map;
    }

    // Without a second window the kernel's rows are simply the item dimension.
    void describe_windows(device::Constants &constants, device::Arguments &arguments) const {
        const auto stride_of = [&](int w) {
            return static_cast<uint32_t>(launch_.windows[w]->stride / launch_.operands[1].unit);
        };
        if (launch_.windows[0]) {
            arguments.axis_extent = static_cast<uint32_t>(cropped_[0]);
            arguments.axis_stride[1] = stride_of(0);
            arguments.window = static_cast<uint32_t>(launch_.windows[0]->length);
        }
        arguments.row_count = arguments.item_extent;
        if (launch_.windows[1]) {
            arguments.first_row = static_cast<uint32_t>(box_.origin[kRowPosition]);
            arguments.row_count = static_cast<uint32_t>(cropped_[1]);
            arguments.operand[1].stride[constants.item_dimension] = stride_of(1);
        }
        const Dimension items = dimension(constants.item_dimension);
        constants.taps_follow_items = !items.holds_items || items.step[kPosition] != 0;
    }

    const Launch &launch_;
    const Shader &shader_;
    Box box_;
    std::array<Interval, device::kMaxOperands> bytes_{};
    std::array<int64_t, 2> cropped_{};
};

void record_box(const Launch &launch, const Box &box, Recorder &recorder) {
    if (box.dimensions.size() > device::kBoxRank) {
        int shortest = -1;
        for (int d = launch.whole_dimensions; d < box.dimensions.size(); ++d) {
            if (!box.dimensions[d].holds_items &&
                (shortest < 0 || box.dimensions[d].extent <= box.dimensions[shortest].extent)) {
                shortest = d;
            }
        }
        for (int64_t i = 0; i < box.dimensions[shortest].extent; ++i) {
            Box layer = box.slice(shortest, i, i + 1);
            layer.dimensions.take(shortest);
            record_box(launch, layer, recorder);
        }
        return;
    }
    const Piece piece(launch, box);
    const int cut = piece.dimension_to_cut();
    if (cut < 0) {
        return piece.dispatch(recorder);
    }
    assert(cut < box.dimensions.size());
    // Cutting at a multiple of a warp keeps the second half as aligned as the first.
    const int64_t extent = box.dimensions[cut].extent;
    const int64_t middle = extent > 4 * kWarp ? round_up(extent / 2, kWarp) : extent / 2;
    record_box(launch, box.slice(cut, 0, middle), recorder);
    record_box(launch, box.slice(cut, middle, extent), recorder);
}

}  // namespace

Launch::Launch(const Limits &device_limits, ShaderRow &kernel,
               std::initializer_list<const View *> views)
    : limits(&device_limits), row(&kernel), box(box_over(views)) {
    for (const View *view : views) {
        operands.push_back({view, view->element_size(), {0, view->element_size() - 1}});
    }
}

void Launch::set_real(int index, double value, sylvite_dtype dtype) {
    const uint64_t bits = constant_view(value, dtype).immediate;
    arguments.real[index][0] = static_cast<uint32_t>(bits);
    arguments.real[index][1] = static_cast<uint32_t>(bits >> 32);
}

void Launch::share_out(int most_items, bool at_one_position) {
    if (box.count() < limits->least_for_items) {
        return;
    }
    for (int items = std::min(shader().items, most_items); items > 1; items /= 2) {
        for (int d = whole_dimensions; d < box.dimensions.size(); ++d) {
            Dimension &dimension = box.dimensions[d];
            // Items side by side would leave a warp with short pieces of memory to read and write.
            const bool interleaved = d == 0 || (std::abs(dimension.step[0]) < kShortPiece &&
                                                dimension.extent >= 8 * kWarp * items);
            const int64_t covered = round_up(dimension.extent, interleaved ? items * kWarp : items);
            if (covered - dimension.extent > dimension.extent / 8 ||
                (at_one_position && dimension.step[kPosition] != 0)) {
                continue;
            }
            dimension.holds_items = true;
            constants.items = items;
            constants.interleaved = interleaved;
            // A workgroup that covers one run of a long dimension suits DRAM best.
            const int64_t run = int64_t{items} * shader().workgroup_size;
            if (d == 0 && box.dimensions.size() < device::kBoxRank && dimension.extent % run == 0) {
                Dimension runs = {dimension.extent / run, dimension.step, false};
                for (int64_t &step : runs.step) {
                    step *= run;
                }
                dimension.extent = run;
                box.dimensions.insert(1, runs);
            }
            return;
        }
    }
}

bool Launch::fits() const {
    Launch smallest = *this;
    smallest.box.dimensions.truncate(whole_dimensions);
    for (int w = 0; w < 2; ++w) {
        if (const auto &axis = windows[w]) {
            smallest.operands[1].reach(std::min(axis->length, axis->extent), axis->stride);
            smallest.windows[w].reset();
        }
    }
    return Piece(smallest, smallest.box).dimension_to_cut() < 0;
}

void Launch::record(Recorder &recorder) const {
    for (const Operand &operand : operands) {
        if (operand.view->buffer) {
            recorder.keep(operand.view->buffer);
        }
    }
    record_box(*this, box, recorder);
}

}  // namespace sylvite::internal::vulkan
