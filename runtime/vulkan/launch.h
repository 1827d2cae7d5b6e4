// One kernel over one box, and its cutting into dispatches that respect the device's limits.
#pragma once

#include <optional>

#include "vulkan/recorder.h"
#include "vulkan/view.h"

namespace sylvite::internal::vulkan {

struct Operand {
    const View *view;
    int64_t unit;    // The bytes in one step of the kernel's addresses.
    Interval bytes;  // What the kernel touches from one place, counted from the place's offset.

    // The kernel also steps `count` times by `stride` bytes from each place.
    void reach(int64_t count, int64_t stride) {
        (stride < 0 ? bytes.first : bytes.last) += (count - 1) * stride;
    }
};

// From each place the kernel reads `length` elements along an axis, starting at the place's
// position and clipped to the axis.
struct WindowedAxis {
    int64_t extent;
    Steps stride;
    int64_t length;
};

struct Launch {
    // Addresses start out in units of each view's element. The views must outlive the launch.
    Launch(const Limits &device_limits, ShaderRow &kernel,
           std::initializer_list<const View *> views);

    const Limits *limits;
    ShaderRow *row;
    device::Constants constants;
    device::Arguments arguments{};
    const uint32_t *scalars = nullptr;  // The device::kScalarWords of a family's shader.
    uint64_t first_index = 0;           // What the track kIndex counts from.
    FixedVector<Operand, device::kMaxOperands> operands;
    Box box;
    std::array<std::optional<WindowedAxis>, 2> windows;  // At kPosition and kSecondPosition.
    int whole_dimensions = 0;                            // So many inner ones are never cut.
    std::optional<int64_t> places_per_workgroup;         // If not one for each thread.

    [[nodiscard]] const Shader &shader() const { return runnable(*row, *limits); }
    [[nodiscard]] int lanes() const {
        return constants.lanes != 0 ? constants.lanes : shader().workgroup_size;
    }

    void set_unit(int operand, int64_t unit) {
        operands[operand] = {operands[operand].view, unit, {0, unit - 1}};
    }

    // Gives each thread up to the shader's items, or `most_items`, of a large folded box, along a
    // dimension that suits. With `at_one_position` they all have the same position.
    void share_out(int most_items = device::kMaxItems, bool at_one_position = false);

    // As share_out(), once the dimension and the number are chosen.
    void give_items(int dimension, int items, bool interleaved);

    // Whether the smallest piece that the box can be cut into is within the limits.
    [[nodiscard]] bool fits() const;

    void record(Recorder &recorder) const;
};

}  // namespace sylvite::internal::vulkan
