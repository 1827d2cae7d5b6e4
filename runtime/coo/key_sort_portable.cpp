#include "coo/key_sort.h"
#include "coo/quicksort.h"

namespace sylvite::internal::coo {
namespace {

struct ScalarLanes {
    using Vector = uint64_t;
    static constexpr size_t kCount = 1;

    static bool less(uint64_t a, uint64_t b) { return a < b; }

    static Vector load_padded(const uint64_t *keys, size_t at, size_t count) {
        // By arithmetic, because a select of a load is compiled as a branch.
        const uint64_t inside = uint64_t{0} - (at < count ? 1 : 0);
        return (keys[at] & inside) | (kAboveEveryKey & ~inside);
    }

    static void store(uint64_t *keys, Vector key) { *keys = key; }

    static void order(Vector &low, Vector &high) {
        const Vector least = high < low ? high : low;
        high ^= low ^ least;
        low = least;
    }
};

}  // namespace

void sort_keys_portable(KeyArrays arrays, size_t count) {
    Quicksort<ScalarLanes>::sort(arrays, count);
}

}  // namespace sylvite::internal::coo
