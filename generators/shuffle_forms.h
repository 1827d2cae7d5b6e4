// The sizes that the shuffle kernels have code for. The runtime chooses by the same lists.
#pragma once

#include <array>

namespace sylvite::shuffle_forms {

// The group counts, or group sizes, that are interleaved in registers.
inline constexpr std::array kFew = {2, 3, 4, 8};

// The channels in a block.
inline constexpr std::array kPacks = {4, 8, 16};

// The sides of the squares that are transposed in registers: powers of two.
inline constexpr int kSmallestSquare = 4;
constexpr int largest_square(int element_size) {
    return element_size == 1 ? 16 : element_size == 8 ? 4 : 8;
}

// The vector that a table describes, and the numbers of loads that may fill it.
inline constexpr int kTableBytes = 64;
inline constexpr std::array kWindowCounts = {1, 2, 3, 4, 5, 6, 8, 12, 16};

}  // namespace sylvite::shuffle_forms
