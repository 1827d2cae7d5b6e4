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

    struct Element {
        int32_t to, from;  // In elements.
    };
    // The same for a vector's elements, in the order of their sources.
    bool plan(const Element *listed, int count, int size, int most_windows);
    // Makes a planned table, which has a lane to spare, store a zero in this one.
    void store_zero(int lane);

    // Sets only the last three members, which is cheap.
    void measure(const CopyNest &nest);

    // Of a measured nest.
    [[nodiscard]] CopyLoops loops_in_vector(const CopyNest &nest) const;

    // The kernel for words of this size, or null if the call's variant has none.
    static const sylvitek_code *kernel_for(const Call &call, int size);

    // Turns a measured nest into that of the kernel: a vector's lanes, and at least three more
    // loops.
    void fold_into_vectors(CopyNest &nest) const;

    // On the first four loops of such a nest. A vector covers `steps` of the two after the lanes.
    void run(const sylvitek_code &code, const CopyNest &nest, const std::array<int32_t, 2> &steps,
             char *to, const char *from) const;
};

}  // namespace sylvite::internal
