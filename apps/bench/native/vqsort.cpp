// The quickest COO sort that can be assembled from libraries: pack, Highway's vqsort, unpack.
#include <hwy/contrib/sort/vqsort.h>

#include <cstdint>

namespace {

// It is told the indices' range and is given its second copy of the data.
constexpr int kIndexBits = 20;

template <int Rank>
void sort_packed(int64_t *indices, uint32_t *values, int64_t count, hwy::K64V64 *pairs) {
    for (int64_t entry = 0; entry < count; ++entry) {
        uint64_t key = 0;
        for (int mode = 0; mode < Rank; ++mode) {
            key = key << kIndexBits | indices[entry * Rank + mode];
        }
        pairs[entry].key = key;
        pairs[entry].value = values[entry];
    }
    hwy::VQSort(pairs, count, hwy::SortAscending());
    for (int64_t entry = 0; entry < count; ++entry) {
        uint64_t key = pairs[entry].key;
        values[entry] = static_cast<uint32_t>(pairs[entry].value);
        for (int mode = Rank - 1; mode >= 0; --mode, key >>= kIndexBits) {
            indices[entry * Rank + mode] = static_cast<int64_t>(key % (1 << kIndexBits));
        }
    }
}

}  // namespace

// For rank 2 or 3.
extern "C" int32_t bench_vqsort(int64_t *indices, uint32_t *values, int64_t count, int64_t rank,
                                hwy::K64V64 *pairs) {
    (rank == 2 ? sort_packed<2> : sort_packed<3>)(indices, values, count, pairs);
    return 0;
}
