#include "vulkan/launch.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"
#include "core/error.h"
#include "generators/device/form.h"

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
        for (const int track : {kIndex, kPosition, kSecondPosition}) {
            const Interval positions = box_.values(track);
            if (positions.last - positions.first >= kMostPositions) {
                return widest([&](const Dimension &d) { return std::abs(d.step[track]); });
            }
        }
        if (workgroups() > std::min(limits.workgroups, kMostThreads / launch_.lanes())) {
            return widest([](const Dimension &d) { return std::abs(d.step[0]) + 1; });
        }
        return -1;
    }

    void dispatch(Recorder &recorder) const {
        device::Constants constants = launch_.constants;
        device::Arguments arguments = launch_.arguments;
        describe_threads(constants, arguments);
        Bindings bindings;
        Range unread{};  // A binding that is never read must still name something.
        for (int i = 0; i < launch_.operands.size(); ++i) {
            const Operand &operand = launch_.operands[i];
            bindings.push_back({});
            if (!operand.view->buffer) {
                constants.immediates |= 1 << i;
                arguments.operand[i].stride[0] = static_cast<uint32_t>(operand.view->immediate);
                arguments.operand[i].stride[1] =
                    static_cast<uint32_t>(operand.view->immediate >> 32);
                continue;
            }
            const int64_t start =
                bytes_[i].first - (bytes_[i].first % launch_.limits->binding_alignment);
            bindings[i] = {operand.view->buffer->handle, start, bytes_[i].last + 1 - start};
            arguments.operand[i] = affine(i, start, operand.unit);
            if (unread.size == 0) {
                unread = {bindings[i].buffer, start, std::min<int64_t>(bindings[i].size, 8)};
            }
        }
        std::replace_if(
            bindings.begin(), bindings.end(), [](const Range &range) { return range.size == 0; },
            unread);
        arguments.position = affine(kPosition, 0, 1);
        if (shader_.is_flexible != 0) {
            describe_for_family(arguments);
        }
        recorder.dispatch(shader_, constants, arguments, bindings,
                          {static_cast<uint32_t>(workgroups()), 1, 1}, launch_.scalars);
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
        box_.origin[kIndex] += first * axis.stride[kIndex];
        for (int i = 0; i < launch_.operands.size(); ++i) {
            const int64_t stride = axis.stride[i];
            box_.origin[i] += first * stride;
            bytes_[i].first += (stride < 0 ? end - 1 : first) * stride;
            bytes_[i].last += (stride < 0 ? first : end - 1) * stride;
        }
    }

    [[nodiscard]] int64_t byte_step(const Dimension &dimension, int operand) const {
        int64_t step = std::abs(dimension.step[operand]);
        for (int w = 0; w < 2; ++w) {
            if (const auto &axis = launch_.windows[w]) {
                step += std::abs(dimension.step[kPosition + w] * axis->stride[operand]);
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
        const int64_t together = std::min(kWarp, launch_.places_per_workgroup.value_or(kWarp));
        return launch_.constants.interleaved != 0 ? round_up(threads, together) : threads;
    }

    [[nodiscard]] int64_t workgroups() const {
        int64_t threads = 1;
        for (const Dimension &dimension : box_.dimensions) {
            threads = saturating_product(threads, threads_along(dimension));
        }
        return ceil_div(threads, launch_.places_per_workgroup.value_or(launch_.lanes()));
    }

    [[nodiscard]] const Dimension &dimension(int d) const {
        static constexpr Dimension kAbsent = {1, {}, false};
        return d < box_.dimensions.size() ? box_.dimensions[d] : kAbsent;
    }

    void describe_threads(device::Constants &constants, device::Arguments &arguments) const {
        // Small boxes share one pipeline whatever their rank, unless each argument has its price.
        const bool knows_rank = constants.items > 1 || shader_.is_flexible != 0;
        constants.rank = knows_rank ? std::max(box_.dimensions.size(), 1) : device::kBoxRank;
        for (int d = 0; d < constants.rank; ++d) {
            arguments.threads[d] = static_cast<uint32_t>(threads_along(dimension(d)));
            if (dimension(d).holds_items) {
                constants.item_dimension = d;
            }
            if (d + 1 < constants.rank) {
                const device::Divisor divisor = make_divisor(arguments.threads[d]);
                arguments.multiplier[d] = divisor.multiplier;
                arguments.shifts |= divisor.shift << (8 * d);
            }
        }
        arguments.item_extent = static_cast<uint32_t>(dimension(constants.item_dimension).extent);
    }

    [[nodiscard]] device::Affine affine(int track, int64_t start, int64_t unit) const {
        device::Affine map{static_cast<uint32_t>((box_.origin[track] - start) / unit), {}};
        for (int d = 0; d < box_.dimensions.size(); ++d) {
            map.stride[d] = static_cast<uint32_t>(box_.dimensions[d].step[track] / unit);
        }
        return map;
    }

    void describe_for_family(device::Arguments &arguments) const {
        arguments.second_position = affine(kSecondPosition, 0, 1);
        arguments.operand[kIndex] = affine(kIndex, 0, 1);
        const uint64_t first = launch_.first_index + static_cast<uint64_t>(box_.origin[kIndex]);
        arguments.operand[kIndex].offset = static_cast<uint32_t>(first);
        arguments.index_high = static_cast<uint32_t>(first >> 32);
        const auto describe = [&](int w, uint32_t &extent, uint32_t *strides) {
            if (const auto &axis = launch_.windows[w]) {
                extent = static_cast<uint32_t>(cropped_[w]);
                for (int i = 0; i <= kIndex; ++i) {
                    const int64_t unit = i == kIndex ? 1 : launch_.operands[i].unit;
                    strides[i] = static_cast<uint32_t>(axis->stride[i] / unit);
                }
            }
        };
        describe(0, arguments.axis_extent, arguments.axis_stride);
        describe(1, arguments.second_extent, arguments.second_stride);
        const auto leaves_items_out = [&](const Dimension &d) {
            return d.holds_items && threads_along(d) * launch_.constants.items != d.extent;
        };
        set(arguments, device::kItemsFit,
            std::none_of(box_.dimensions.begin(), box_.dimensions.end(), leaves_items_out));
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
    if (cut == box.dimensions.size()) {
        fail(SYLVITE_UNSUPPORTED,
             "the kernel %s needs more of a tensor at once than the device binds",
             launch.shader().name);
    }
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

void Launch::share_out(int most_items, bool at_one_position) {
    if (box.count() < limits->least_for_items) {
        return;
    }
    for (int items = std::min(shader().items, most_items); items > 1; items /= 2) {
        for (int d = whole_dimensions; d < box.dimensions.size(); ++d) {
            const Dimension &dimension = box.dimensions[d];
            // Items side by side would leave a warp with short pieces of memory to read and write.
            const bool interleaved = d == 0 || (std::abs(dimension.step[0]) < kShortPiece &&
                                                dimension.extent >= 8 * kWarp * items);
            const int64_t covered = round_up(dimension.extent, interleaved ? items * kWarp : items);
            if (covered - dimension.extent > dimension.extent / 8 ||
                (at_one_position && dimension.step[kPosition] != 0)) {
                continue;
            }
            return give_items(d, items, interleaved);
        }
    }
}

void Launch::give_items(int dimension, int items, bool interleaved) {
    Dimension &holder = box.dimensions[dimension];
    holder.holds_items = true;
    constants.items = items;
    constants.interleaved = interleaved;
    // A workgroup that covers one run of a long dimension suits DRAM best.
    const int64_t run = items * places_per_workgroup.value_or(lanes());
    if (dimension == 0 && interleaved && box.dimensions.size() < device::kBoxRank &&
        holder.extent % run == 0) {
        Dimension runs = {holder.extent / run, holder.step, false};
        for (int64_t &step : runs.step) {
            step *= run;
        }
        holder.extent = run;
        box.dimensions.insert(1, runs);
    }
}

bool Launch::fits() const {
    Launch smallest = *this;
    smallest.box.dimensions.truncate(whole_dimensions);
    for (int w = 0; w < 2; ++w) {
        if (const auto &axis = windows[w]) {
            for (int i = 0; i < operands.size(); ++i) {
                smallest.operands[i].reach(std::min(axis->length, axis->extent), axis->stride[i]);
            }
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
