// The quicksort of 64-bit keys, in one form for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sylvite::internal::coo {

// Keys are distinct, and have kKeyMarker as their highest set bit. Read as doubles they are then
// positive and normal, and in the same order. So the sorting networks can use the floating-point
// minimum and maximum: AVX2 has none for 64-bit integers, and Intel's AVX-512 runs them at half
// rate.
inline constexpr int kKeyBits = 61;
inline constexpr uint64_t kKeyMarker = uint64_t{1} << kKeyBits;
inline constexpr uint64_t kAboveEveryKey = kKeyMarker * 2;

// Each of the three arrays has this many keys of room after its end, so that a sorting network
// can load and store whole vectors.
inline constexpr size_t kKeyPadding = 128;

struct KeyArrays {
    uint64_t *input;  // clobbered
    uint64_t *spare;
    uint64_t *sorted;
};

using KeySort = void (*)(KeyArrays arrays, size_t count);

void sort_keys_portable(KeyArrays arrays, size_t count);
void sort_keys_avx2(KeyArrays arrays, size_t count);
void sort_keys_avx512(KeyArrays arrays, size_t count);

}  // namespace sylvite::internal::coo
