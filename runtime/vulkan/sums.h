// Windowed sums on the device, as sqsum, normalize and lrn share them.
#pragma once

#include "vulkan/work.h"

namespace sylvite::internal::vulkan {

// The type in which sums of a float type are held.
inline sylvite_dtype sum_type(sylvite_dtype dtype) {
    return dtype == SYLVITE_F64 ? SYLVITE_F64 : SYLVITE_F32;
}

// Any windows, in as many passes as they need.
void record_sums(Work &work, const View &x, const View &out, const Windows &windows, bool square);

// The axes, up to two, that a window kernel takes in one pass; none if the innermost windowed axis
// is beyond it.
struct SmallWindows {
    int taps_axis = -1;
    int rows_axis = -1;

    SmallWindows(const View &x, const Windows &windows, const Limits &limits);
    [[nodiscard]] bool takes(int axis) const { return axis == taps_axis || axis == rows_axis; }

    // Lays the windows over a launch of an output and x. A thread keeps about `loads` in flight.
    void cover(Launch &launch, const Windows &windows, int loads) const;
};

bool is_windowed(const Window &window);

// What a member of a team takes of a contiguous axis. It decides the order of additions, so it is
// no tuning knob.
inline constexpr int kRowItems = 8;

// Makes teams of 2^slice_bits threads that take `steps` elements of an axis between them. Members
// are neighbouring threads if the axis is `contiguous`; otherwise neighbours are in different
// teams.
void form_teams(Launch &launch, int slice_bits, bool contiguous, int64_t steps);

// Whether a workgroup reads more contiguously along an axis of operand 1 than across the box.
bool is_contiguous_axis(const Box &box, int64_t axis_stride);

}  // namespace sylvite::internal::vulkan
