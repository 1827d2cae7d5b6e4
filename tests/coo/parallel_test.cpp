// The many-way partition and everything else that runs on several threads.
#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <thread>

#include "coo/arguments.h"
#include "coo/entries.h"
#include "coo/sort.h"
#include "support/on_each_variant.h"

namespace sylvite::testing {
namespace {

namespace coo = internal::coo;

// Makes a thousand entries go through as many levels and threads as billions would.
coo::Tuning miniature_tuning(Random &random) {
    coo::Tuning tuning;
    tuning.min_entries_per_thread = random_int(random, 1, 64);
    tuning.max_leaf_entries = random_int(random, 8, 100);
    tuning.ideal_leaf_entries = random_int(random, 2, 32);
    tuning.max_buckets = size_t{4} << random_int(random, 0, 5);
    tuning.min_block_bytes = tuning.min_block_bytes_per_plane = 1;
    tuning.min_entries_for_strays = 0;
    tuning.min_wide_plane_bytes = 1000;
    tuning.max_block_bytes = size_t{16} << random_int(random, 0, 7);
    return tuning;
}

void run_backwards(void * /*pool*/, int32_t count, void (*task)(void *, int32_t), void *data) {
    while (count-- > 0) {
        task(data, count);
    }
}

class CooParallel : public OnEachVariant {
protected:
    ::testing::AssertionResult sorts(const std::string &distribution, const coo::Tuning &tuning,
                                     sylvite_context *on) {
        const int64_t count = random_int(random, 2, 1500);
        const auto rank = random_choice<int>(random, {1, 2, 3, 3, 5, 12});
        const sylvite_dtype dtype = random_index_type(random);
        const auto layout = static_cast<Layout>(random() % 3);
        const bool stable = random() % 2 == 0;
        const TestTensor indices =
            index_tensor(draw_rows(distribution, count, rank, dtype, random), rank, dtype, layout);
        TestTensor values =
            make_tensor(SYLVITE_U16, {count, random_int(random, 1, 3)}, layout, random);
        values.fill_random_bits(random);
        const SortCheck check(indices, &values);

        internal::Call call(on);
        const sylvite_coo_columns list{indices.view(), 1};
        const coo::Entries entries = coo::checked_entries(
            coo::Indices(call, &list, CooOptions()), coo::Columns(call, "values", values.view()));
        coo::sort(entries, call, {coo::choose_key_sort(call), stable, tuning});
        call.finish("test");
        return check.sorted(stable) << "; " << distribution << ", " << indices.describe();
    }

    Random random{16};
};
SYLVITE_TEST_ON_EACH_VARIANT(CooParallel);

TEST_P(CooParallel, PartitionsEveryDistributionOnAnyNumberOfThreads) {
    for (const std::string &distribution : distribution_names()) {
        for (const int threads : {1, 1, 2, 3, 7}) {
            ASSERT_TRUE(
                sorts(distribution, miniature_tuning(random), make_context(GetParam(), threads)));
        }
    }
}

TEST_P(CooParallel, MergesStraysWhereverTheyLie) {
    for (int trial = 0; trial < 60; ++trial) {
        for (const char *distribution : {"appended", "displaced", "displaced_with_ties"}) {
            ASSERT_TRUE(sorts(distribution, miniature_tuning(random), context));
        }
    }
}

TEST_P(CooParallel, MovesWideEntriesAlongCycles) {
    for (const std::string &distribution : distribution_names()) {
        coo::Tuning tuning = miniature_tuning(random);
        tuning.min_wide_plane_bytes = 1;
        ASSERT_TRUE(sorts(distribution, tuning, threaded));
    }
}

TEST_P(CooParallel, FallsBackToHeapSort) {
    for (const std::string &distribution : distribution_names()) {
        coo::Tuning tuning = miniature_tuning(random);
        tuning.levels_per_bit = 0;
        ASSERT_TRUE(sorts(distribution, tuning, threaded));
    }
}

TEST_P(CooParallel, WorksOnAPoolThatRunsOneTaskAtATime) {
    ContextOptions options;
    options.max_isa = GetParam();
    options.num_threads = 8;
    options.parallel_for = run_backwards;
    const Context serial(options);
    for (const std::string &distribution : distribution_names()) {
        ASSERT_TRUE(sorts(distribution, miniature_tuning(random), serial));
    }
}

// The tests below use the real tuning, at sizes that wake every thread.
constexpr int64_t kLarge = 100'000;

TEST(CooLarge, SortsAwkwardDistributions) {
    const Context context = make_context(SYLVITE_ISA_BEST, 3);
    Random random(2);
    for (const char *distribution :
         {"full_range", "outliers", "all_equal", "organ_pipe", "two_distinct", "reversed"}) {
        const auto layout = static_cast<Layout>(random() % 2);
        const int64_t count = 66'000 + random_int(random, 0, 1000);
        const TestTensor indices = index_tensor(
            draw_rows(distribution, count, 2, SYLVITE_I64, random), 2, SYLVITE_I64, layout);
        TestTensor values(SYLVITE_F32, {count});
        values.fill_random_bits(random);
        const SortCheck check(indices, &values);
        CooOptions options;
        options.stable = static_cast<int32_t>(random() % 2);
        coo_sort(indices, values.view(), options, context);
        ASSERT_TRUE(check.sorted(options.stable != 0)) << distribution;
    }
}

TEST(CooLarge, CarriesWideRows) {
    constexpr int64_t kCount = 33'000;
    const int64_t width = 87;
    std::vector<int32_t> indices(kCount);
    std::vector<int64_t> values(kCount * width);
    for (int64_t entry = 0; entry < kCount; ++entry) {
        indices[entry] = static_cast<int32_t>(entry * 7919 % kCount);
        for (int64_t i = 0; i < width; ++i) {
            values[entry * width + i] = indices[entry] * width + i;
        }
    }
    const Tensor value_view = view(values.data(), {kCount, width});
    coo_sort(view(indices.data(), {kCount, 1}), &value_view, CooOptions(),
             make_context(SYLVITE_ISA_BEST, 2));
    EXPECT_TRUE(std::is_sorted(indices.begin(), indices.end()));
    EXPECT_EQ(std::adjacent_find(values.begin(), values.end(), std::greater_equal<>()),
              values.end());
}

TEST(CooLarge, FindsOneInversionBesideEveryThreadsShare) {
    const Context context = make_context(SYLVITE_ISA_BEST, 3);
    std::vector<int32_t> indices(kLarge);
    std::iota(indices.begin(), indices.end(), 0);
    const Tensor tensor = view(indices.data(), {kLarge, 1});
    EXPECT_TRUE(coo_is_sorted(tensor, CooOptions(), context));
    for (const int64_t around :
         {int64_t{64}, int64_t{32768}, kLarge / 3, 2 * kLarge / 3, kLarge - 4}) {
        for (int64_t at = around - 2; at <= around + 2; ++at) {
            std::swap(indices[at], indices[at + 1]);
            EXPECT_FALSE(coo_is_sorted(tensor, CooOptions(), context)) << at;
            std::swap(indices[at], indices[at + 1]);
        }
    }
}

TEST(CooLarge, CoalescesToTheSameBitsOnAnyThreadsAndVariant) {
    for (const int64_t extent : {1, 5, 40'000, 100'000'000}) {
        Random random(extent);
        std::vector<int64_t> indices(kLarge);
        std::vector<double> values(kLarge);
        std::map<int64_t, long double> sums;
        for (int64_t entry = 0; entry < kLarge; ++entry) {
            indices[entry] = random_int(random, 1, extent);
            values[entry] = random_real(random, 0.1, 1);
            sums[indices[entry]] += values[entry];
        }
        const auto coalesced = [&](sylvite_isa isa, int threads) {
            auto result = std::make_pair(indices, values);
            const Tensor value_view = view(result.second.data(), {kLarge});
            const int64_t count = coo_coalesce(view(result.first.data(), {kLarge, 1}), &value_view,
                                               CooOptions(), make_context(isa, threads));
            result.first.resize(count);
            result.second.resize(count);
            return result;
        };
        const auto plainest = coalesced(SYLVITE_ISA_BASELINE, 1);
        ASSERT_EQ(plainest.first.size(), sums.size());
        size_t entry = 0;
        for (const auto &[index, sum] : sums) {
            ASSERT_EQ(plainest.first[entry], index);
            ASSERT_NEAR(plainest.second[entry++] / static_cast<double>(sum), 1, 1e-12);
        }
        EXPECT_TRUE(coalesced(SYLVITE_ISA_BEST, 2) == plainest);
        EXPECT_TRUE(coalesced(SYLVITE_ISA_BEST, 5) == plainest);
    }
}

TEST(CooLarge, MakesRowPointersFromManyThreadsAtOnce) {
    const auto sort_and_point = [](int seed) {
        Random random(seed);
        constexpr int64_t kRows = 5000;
        std::vector<int32_t> rows(kLarge);
        std::vector<int64_t> expected(kRows + 1);
        for (int32_t &row : rows) {
            row = static_cast<int32_t>(random_int(random, 0, kRows / 2 - 1) * 2);
            ++expected[row + 1];
        }
        std::partial_sum(expected.begin(), expected.end(), expected.begin());
        const Context context = make_context(SYLVITE_ISA_BEST, 3);
        std::vector<int64_t> pointers(kRows + 1);
        coo_sort(view(rows.data(), {kLarge, 1}), nullptr, CooOptions(), context);
        coo_row_pointers(view(rows.data(), {kLarge, 1}), view(pointers.data(), {kRows + 1}),
                         CooOptions(), context);
        EXPECT_EQ(pointers, expected);
    };
    std::thread other(sort_and_point, 1);
    sort_and_point(2);
    other.join();
}

}  // namespace
}  // namespace sylvite::testing
