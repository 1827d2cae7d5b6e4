// The quicksort of keys, and its worst case.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "coo/entries.h"
#include "coo/quicksort.h"
#include "coo/sort.h"
#include "support/on_each_variant.h"

namespace sylvite::testing {
namespace {

namespace coo = internal::coo;
using Keys = std::vector<uint64_t>;

Keys sort_with(coo::KeySort sort, Keys keys) {
    const size_t count = keys.size();
    keys.resize(count + coo::kKeyPadding);
    Keys spare(keys.size());
    Keys sorted(keys.size());
    sort({keys.data(), spare.data(), sorted.data()}, count);
    sorted.resize(count);
    return sorted;
}

// McIlroy's adversary. A key is only a name, and its rank is fixed as late as possible, so that
// whichever keys a pivot is chosen from turn out to be the smallest left.
struct Adversary {
    using Vector = uint64_t;
    static constexpr size_t kCount = 1;
    static constexpr uint64_t kUndecided = coo::kKeyMarker - 1;
    static inline Keys ranks;
    static inline uint64_t next_rank = 0;
    static inline uint64_t likely_pivot = 0;
    static inline size_t comparisons = 0;

    static bool less(uint64_t a, uint64_t b) {
        ++comparisons;
        if (a == coo::kAboveEveryKey || b == coo::kAboveEveryKey) {
            return a < b;
        }
        if (ranks[a] == kUndecided && ranks[b] == kUndecided) {
            ranks[a == likely_pivot ? a : b] = next_rank++;
        }
        if (ranks[a] == kUndecided) {
            likely_pivot = a;
        } else if (ranks[b] == kUndecided) {
            likely_pivot = b;
        }
        return ranks[a] < ranks[b];
    }
    static Vector load_padded(const uint64_t *keys, size_t at, size_t count) {
        return at < count ? keys[at] : coo::kAboveEveryKey;
    }
    static void store(uint64_t *keys, Vector key) { *keys = key; }
    static void order(Vector &low, Vector &high) {
        if (less(high, low)) {
            std::swap(low, high);
        }
    }

    // Returns the input that it amounted to. Every variant partitions keys into the same places,
    // so this input is as bad for all of them.
    static Keys play(size_t count) {
        ranks.assign(count, kUndecided);
        next_rank = comparisons = 0;
        Keys names(count);
        std::iota(names.begin(), names.end(), 0);
        sort_with(coo::Quicksort<Adversary>::sort, names);
        std::replace(ranks.begin(), ranks.end(), kUndecided, next_rank);
        return ranks;
    }
};

TEST(CooQuicksortAdversary, ForcesTheFallbackButNoMoreThanNLogNComparisons) {
    for (const size_t count : {1000, 30000}) {
        Adversary::play(count);
        const double per_n_log_n = static_cast<double>(Adversary::comparisons) /
                                   (static_cast<double>(count) * std::log2(count));
        EXPECT_GT(per_n_log_n, 2.5);
        EXPECT_LT(per_n_log_n, 4.5);
    }
}

class CooQuicksort : public OnEachVariant {};
SYLVITE_TEST_ON_EACH_VARIANT(CooQuicksort);

TEST_P(CooQuicksort, SortsTheAdversarysInput) {
    for (const size_t count : {200, 1000, 30000}) {
        Rows rows;
        for (const uint64_t rank : Adversary::play(count)) {
            rows.push_back({static_cast<int64_t>(rank)});
        }
        const TestTensor indices = index_tensor(rows, 1);
        TestTensor values(SYLVITE_U32, {static_cast<int64_t>(count)});
        Random random(count);
        values.fill_random_bits(random);
        const SortCheck check(indices, &values);
        coo_sort(indices, values.view(), CooOptions(), context);
        EXPECT_TRUE(check.sorted(false));
    }
}

TEST_P(CooQuicksort, SortsKeysOfEveryLengthFromTheWholeRange) {
    internal::Call call(context);
    const coo::KeySort sort = coo::choose_key_sort(call);
    call.finish("test");
    Random random(1);
    for (size_t count = 2; count <= 1024; ++count) {
        for (int trial = 0; trial < (count <= coo::kKeyPadding ? 20 : 1); ++trial) {
            Keys keys = {coo::kKeyMarker, coo::kAboveEveryKey - 1};
            while (keys.size() < count) {
                keys.push_back(coo::kKeyMarker | random() >> 3);
            }
            std::shuffle(keys.begin(), keys.end(), random);
            const Keys sorted = sort_with(sort, keys);
            std::sort(keys.begin(), keys.end());
            ASSERT_EQ(sorted, keys);
        }
    }
}

}  // namespace
}  // namespace sylvite::testing
