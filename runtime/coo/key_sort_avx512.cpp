// GCC 12 warns about the deliberately undefined vectors in its own header (GCC bug 105593).
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <immintrin.h>

#include "coo/key_sort.h"
#include "coo/quicksort.h"

namespace sylvite::internal::coo {
namespace {

// For each comparison mask, the permutation that splits a vector, a byte for each lane. One
// permutation is quicker than two compress instructions, above all on Zen 4.
struct SplitTable {
    uint64_t lanes[256] = {};

    constexpr SplitTable() {
        for (size_t mask = 0; mask < 256; ++mask) {
            for (size_t lane = 0; lane < 8; ++lane) {
                lanes[mask] |= uint64_t{split_source(8, mask, lane)} << (8 * lane);
            }
        }
    }
};
constexpr SplitTable kSplitTable;

struct Avx512Lanes {
    using Vector = __m512d;
    static constexpr size_t kCount = 8;

    static bool less(uint64_t a, uint64_t b) { return a < b; }

    static __m512i broadcast(uint64_t key) { return _mm512_set1_epi64(static_cast<int64_t>(key)); }
    static __m512i lane_numbers() { return _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7); }

    static Vector load_padded(const uint64_t *keys, size_t at, size_t count) {
        const __m512i positions = _mm512_add_epi64(lane_numbers(), broadcast(at));
        const __mmask8 inside = _mm512_cmplt_epi64_mask(positions, broadcast(count));
        return _mm512_mask_loadu_pd(_mm512_castsi512_pd(broadcast(kAboveEveryKey)), inside,
                                    keys + at);
    }

    static void store(uint64_t *keys, Vector v) { _mm512_storeu_pd(keys, v); }

    static void order(Vector &low, Vector &high) {
        const Vector least = _mm512_min_pd(low, high);
        high = _mm512_max_pd(low, high);
        low = least;
    }

    static Vector split(const uint64_t *keys, uint64_t pivot, size_t &below) {
        const __m512i v = _mm512_loadu_si512(keys);
        const unsigned mask = _mm512_cmplt_epi64_mask(v, broadcast(pivot));
        below = static_cast<size_t>(__builtin_popcount(mask));
        // The permutation reads only the low three bits of each lane.
        const __m512i sources = _mm512_srlv_epi64(broadcast(kSplitTable.lanes[mask]),
                                                  _mm512_setr_epi64(0, 8, 16, 24, 32, 40, 48, 56));
        return _mm512_castsi512_pd(_mm512_permutexvar_epi64(sources, v));
    }

    template <size_t Mask> static Vector flip(Vector v) {
        if constexpr (Mask == 1) {
            return _mm512_permute_pd(v, 0b0101'0101);
        }
        return _mm512_permutexvar_pd(_mm512_xor_si512(lane_numbers(), broadcast(Mask)), v);
    }

    template <size_t Bit> static Vector blend(Vector a, Vector b) {
        constexpr __mmask8 kLanesWithBit = Bit == 1   ? 0b1010'1010
                                           : Bit == 2 ? 0b1100'1100
                                                      : 0b1111'0000;
        return _mm512_mask_blend_pd(kLanesWithBit, a, b);
    }

    template <size_t Bit> static void transpose(Vector &a, Vector &b) {
        const Vector first = a;
        if constexpr (Bit == 1) {
            a = _mm512_unpacklo_pd(first, b);
            b = _mm512_unpackhi_pd(first, b);
        } else if constexpr (Bit == 2) {
            a = _mm512_permutex2var_pd(first, _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), b);
            b = _mm512_permutex2var_pd(first, _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15), b);
        } else {
            a = _mm512_shuffle_f64x2(first, b, 0b01'00'01'00);
            b = _mm512_shuffle_f64x2(first, b, 0b11'10'11'10);
        }
    }
};

}  // namespace

void sort_keys_avx512(KeyArrays arrays, size_t count) {
    Quicksort<Avx512Lanes>::sort(arrays, count);
}

}  // namespace sylvite::internal::coo
