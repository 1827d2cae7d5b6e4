#include <immintrin.h>

#include "coo/key_sort.h"
#include "coo/quicksort.h"

namespace sylvite::internal::coo {
namespace {

// For each comparison mask, the permutation of 32-bit halves that splits a vector.
struct SplitTable {
    alignas(32) uint32_t halves[16][8] = {};

    constexpr SplitTable() {
        for (size_t mask = 0; mask < 16; ++mask) {
            for (size_t half = 0; half < 8; ++half) {
                halves[mask][half] =
                    static_cast<uint32_t>(2 * split_source(4, mask, half / 2) + half % 2);
            }
        }
    }
};
constexpr SplitTable kSplitTable;

struct Avx2Lanes {
    using Vector = __m256d;
    static constexpr size_t kCount = 4;

    static bool less(uint64_t a, uint64_t b) { return a < b; }

    static __m256i load(const void *from) {
        return _mm256_loadu_si256(static_cast<const __m256i *>(from));
    }
    static __m256i broadcast(uint64_t key) { return _mm256_set1_epi64x(static_cast<int64_t>(key)); }

    static Vector load_padded(const uint64_t *keys, size_t at, size_t count) {
        const auto first = static_cast<int64_t>(at);
        const __m256i positions = _mm256_setr_epi64x(first, first + 1, first + 2, first + 3);
        const __m256i inside = _mm256_cmpgt_epi64(broadcast(count), positions);
        return _mm256_blendv_pd(_mm256_castsi256_pd(broadcast(kAboveEveryKey)),
                                _mm256_castsi256_pd(load(keys + at)), _mm256_castsi256_pd(inside));
    }

    static void store(uint64_t *keys, Vector v) {
        _mm256_storeu_si256(reinterpret_cast<__m256i *>(keys), _mm256_castpd_si256(v));
    }

    static void order(Vector &low, Vector &high) {
        const Vector least = _mm256_min_pd(low, high);
        high = _mm256_max_pd(low, high);
        low = least;
    }

    static Vector split(const uint64_t *keys, uint64_t pivot, size_t &below) {
        const __m256i v = load(keys);
        const auto mask = static_cast<unsigned>(
            _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(broadcast(pivot), v))));
        below = static_cast<size_t>(__builtin_popcount(mask));
        return _mm256_castsi256_pd(_mm256_permutevar8x32_epi32(v, load(kSplitTable.halves[mask])));
    }

    template <size_t Mask> static Vector flip(Vector v) {
        if constexpr (Mask == 1) {
            return _mm256_permute_pd(v, 0b0101);
        }
        return _mm256_permute4x64_pd(v, 0b00'01'10'11);
    }

    template <size_t Bit> static Vector blend(Vector a, Vector b) {
        if constexpr (Bit == 1) {
            return _mm256_blend_pd(a, b, 0b1010);
        }
        return _mm256_blend_pd(a, b, 0b1100);
    }

    template <size_t Bit> static void transpose(Vector &a, Vector &b) {
        const Vector lows =
            Bit == 1 ? _mm256_unpacklo_pd(a, b) : _mm256_permute2f128_pd(a, b, 0x20);
        b = Bit == 1 ? _mm256_unpackhi_pd(a, b) : _mm256_permute2f128_pd(a, b, 0x31);
        a = lows;
    }
};

}  // namespace

void sort_keys_avx2(KeyArrays arrays, size_t count) { Quicksort<Avx2Lanes>::sort(arrays, count); }

}  // namespace sylvite::internal::coo
