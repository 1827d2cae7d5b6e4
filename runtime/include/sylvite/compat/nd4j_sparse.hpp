// The call shapes of libnd4j's SparseUtils. `indices` holds `rank` integers for each entry, one
// entry after another, in any signed type of 4 or 8 bytes. The sorts throw sylvite::Error.
#ifndef SYLVITE_COMPAT_ND4J_SPARSE_HPP
#define SYLVITE_COMPAT_ND4J_SPARSE_HPP

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <type_traits>
#include <utility>

#include "sylvite/sylvite.hpp"

namespace sylvite::compat::nd4j::sparse {

template <class T> class SparseUtils {
public:
    // On the process-wide thread count. `values` points at T, or is null.
    template <class Index>
    static void sortCooIndicesGeneric(Index *indices, void *values, int64_t length, int rank) {
        sort(indices, values, length, rank, nullptr);
    }

    // On at most `num_threads` threads.
    template <class Index>
    static void coo_quickSort_parallel(Index *indices, T *values, int64_t length, int num_threads,
                                       int rank) {
        ContextOptions options;
        options.num_threads = std::clamp(num_threads, 1, SYLVITE_MAX_THREADS);
        sort(indices, values, length, rank, Context(options));
    }

    // Whether entry x sorts before entry y.
    template <class Index>
    static bool ltIndices(const Index *indices, int rank, int64_t x, int64_t y) {
        const Index *first = indices + (x * rank);
        const Index *second = indices + (y * rank);
        return std::lexicographical_compare(first, first + rank, second, second + rank);
    }

    template <class Index>
    static bool gtIndices(const Index *indices, int rank, int64_t x, int64_t y) {
        return ltIndices(indices, rank, y, x);
    }

    // Exchanges two entries' indices and values.
    template <class Index>
    static void swapEverything(Index *indices, T *values, int rank, int64_t x, int64_t y) {
        if (x != y) {
            Index *first = indices + (x * rank);
            std::swap_ranges(first, first + rank, indices + (y * rank));
            std::swap(values[x], values[y]);
        }
    }

    // Writes entry x to standard output, as " [3, 1, 4] ".
    template <class Index> static void printIndex(const Index *indices, int rank, int64_t x) {
        std::fputs(" [", stdout);
        for (int mode = 0; mode < rank; ++mode) {
            std::printf("%s%lld", mode == 0 ? "" : ", ",
                        static_cast<long long>(indices[(x * rank) + mode]));
        }
        std::fputs("] ", stdout);
    }

private:
    // Values move as bytes, in the widest words that their alignment allows.
    template <class Index>
    static void sort(Index *indices, void *values, int64_t length, int rank,
                     sylvite_context *context) {
        static_assert(std::is_integral_v<Index> && std::is_signed_v<Index> && sizeof(Index) >= 4);
        constexpr sylvite_dtype word = alignof(T) >= 8   ? SYLVITE_U64
                                       : alignof(T) == 4 ? SYLVITE_U32
                                       : alignof(T) == 2 ? SYLVITE_U16
                                                         : SYLVITE_U8;
        constexpr auto words = static_cast<int64_t>(sizeof(T) / std::min<size_t>(alignof(T), 8));
        const Tensor rows = view(values, word, {length, words});
        coo_sort(view(indices, {length, rank}), values != nullptr ? &rows : nullptr, CooOptions(),
                 context);
    }

    // Not trivially copyable: half-precision classes often define their own assignment.
    static_assert(std::is_trivially_destructible_v<T>, "values are moved as bytes");
};

}  // namespace sylvite::compat::nd4j::sparse

#endif
