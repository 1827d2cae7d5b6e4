// Plans for the table kernels, which move whatever pattern repeats within a vector of the output.
//
// The elements that a vector needs lie in a few windows of the input. Masked loads, one a window,
// put them in distinct lanes of one register; one permute orders them; a masked store writes them.
// The masks keep all three within the views.
#pragma once

#include <array>
#include <cstdint>

#include "generators/shuffle_forms.h"
#include "move/copy_nest.h"

namespace sylvite::internal {

struct PermutationTable {
    // For each lane: the window that loads it, the lane that it is permuted from, and whether it
    // is stored.
    enum Row : uint8_t { kWindow, kSource, kStored, kRows };
    std::array<std::array<uint8_t, shuffle_forms::kTableBytes>, kRows> rows;
    std::array<int32_t, shuffle_forms::kWindowCounts.back()> offsets;  // In elements.
    int32_t windows;                                                   // One of kWindowCounts.

    // A vector covers the nest's first `whole_loops` loops, and `step` iterations of the next.
    int whole_loops;
    int32_t step;
    int32_t elements;

    // For a folded nest of words of at most 4 bytes. False if it takes more than `most_windows`.
    bool plan(const CopyNest &nest, int most_windows);

    // Sets only the last three members, which is cheap.
    void measure(const CopyNest &nest);
};

}  // namespace sylvite::internal
