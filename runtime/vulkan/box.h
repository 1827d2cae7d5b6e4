// The places that a kernel visits, as loops with a step for each operand. Pure arithmetic.
#pragma once

#include <array>
#include <cstdint>

#include "core/fixed_vector.h"
#include "generators/device/interface.h"
#include "sylvite/core.h"

namespace sylvite::internal::vulkan {

// What changes from place to place: each operand's offset in bytes, the element's index, and two
// positions on axes.
using device::kIndex;
using device::kPosition;
using device::kSecondPosition;
using Steps = std::array<int64_t, kSecondPosition + 1>;

struct Dimension {
    int64_t extent;
    Steps step;
    bool holds_items;
};

struct Interval {
    int64_t first, last;
};

struct Box {
    // Room for every axis, one of them split in two, an element's bytes and a split into rows.
    FixedVector<Dimension, SYLVITE_MAX_RANK + 3> dimensions;
    Steps origin{};

    [[nodiscard]] int64_t count() const;
    [[nodiscard]] Interval values(int track) const;

    // Drops unit dimensions, orders the rest by the output's steps and merges neighbours. A
    // dimension that holds items stays as it is.
    void fold();
    void sort_by(int track);
    void merge();

    // Whether `unit` divides the operand's origin and its steps from dimension `first` on.
    [[nodiscard]] bool is_aligned(int operand, int64_t unit, int first) const;

    // Makes each place `factor` neighbours along dimension 0, whose extent that divides.
    void coarsen(int64_t factor);

    // The part from `begin` to `end` along a dimension.
    [[nodiscard]] Box slice(int dimension, int64_t begin, int64_t end) const;
};

device::Divisor make_divisor(uint32_t value);

// The least n with 2^n >= value.
int ceil_log2(int64_t value);

}  // namespace sylvite::internal::vulkan
