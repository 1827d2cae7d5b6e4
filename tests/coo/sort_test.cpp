// The sort through its public interface.
#include <algorithm>
#include <numeric>

#include "coo/entries.h"
#include "support/on_each_variant.h"

namespace sylvite::testing {
namespace {

class CooSort : public OnEachVariant {
protected:
    ::testing::AssertionResult sorts(const TestTensor &indices, const Dims &value_shape,
                                     sylvite_dtype value_type, Layout layout, bool stable,
                                     const std::vector<int> &order = {}) {
        TestTensor values = make_tensor(value_type, value_shape, layout, random);
        values.fill_random_bits(random);
        const SortCheck check(indices, &values, order);
        CooOptions options = order_options(order);
        options.stable = stable ? 1 : 0;
        coo_sort(indices, values.view(), options, context);
        return check.sorted(stable)
               << "; indices " << indices.describe() << ", values " << values.describe();
    }

    Random random{6};
};
SYLVITE_TEST_ON_EACH_VARIANT(CooSort);

TEST_P(CooSort, LeavesNoEntriesOrOneUnchanged) {
    for (const Rows &rows : {Rows{}, Rows{{5, -3}}}) {
        const TestTensor indices = index_tensor(rows, 2);
        EXPECT_TRUE(
            sorts(indices, {static_cast<int64_t>(rows.size())}, SYLVITE_F32, Layout::kRows, false));
        EXPECT_EQ(read_rows(indices), rows);
    }
    const Tensor without_data = view(nullptr, SYLVITE_I64, {0, 3});
    EXPECT_EQ(coo_coalesce(without_data, nullptr, CooOptions(), context), 0);
}

TEST_P(CooSort, NeedsNoLinearIndex) {
    const TestTensor indices = index_tensor({Row(4, 100000), Row(4, 99999)}, 4);
    const TestTensor values = TestTensor::of(SYLVITE_F32, {2}, {1, 2});
    coo_sort(indices, values.view(), CooOptions(), context);
    EXPECT_EQ(read_rows(indices), (Rows{Row(4, 99999), Row(4, 100000)}));
    EXPECT_EQ(values.values(), (std::vector<double>{2, 1}));
}

TEST_P(CooSort, ComparesNarrowAndUnsignedIndicesAsNumbers) {
    std::vector<int16_t> narrow = {300, 2, -300, 1};
    coo_sort(view(narrow.data(), {2, 2}), nullptr, CooOptions(), context);
    EXPECT_EQ(narrow, (std::vector<int16_t>{-300, 1, 300, 2}));
    std::vector<uint64_t> keys = {uint64_t{1} << 63, 1};
    coo_sort(view(keys.data(), {2}), nullptr, CooOptions(), context);
    EXPECT_EQ(keys, (std::vector<uint64_t>{1, uint64_t{1} << 63}));
}

TEST_P(CooSort, SortsColumnsOfMixedTypes) {
    std::vector<uint8_t> row = {200, 3, 200, 3};
    std::vector<int64_t> col = {-1, 5, -7, 5};
    std::vector<float> weight = {1, 2, 3, 4};
    std::vector<int16_t> pairs = {1, 1, 2, 2, 3, 3, 4, 4};
    const Columns indices = {view(row.data(), {4}), view(col.data(), {4})};
    CooOptions options;
    options.stable = 1;
    EXPECT_FALSE(coo_is_sorted_columns(indices));
    coo_sort_columns(indices, {view(weight.data(), {4}), view(pairs.data(), {4, 2})}, options,
                     context);
    EXPECT_EQ(row, (std::vector<uint8_t>{3, 3, 200, 200}));
    EXPECT_EQ(col, (std::vector<int64_t>{5, 5, -7, -1}));
    EXPECT_EQ(weight, (std::vector<float>{2, 4, 3, 1}));
    EXPECT_EQ(pairs, (std::vector<int16_t>{2, 2, 4, 4, 3, 3, 1, 1}));
}

TEST_P(CooSort, CarriesRowsWiderThanItsWorkspace) {
    const TestTensor indices = index_tensor(draw_rows("dense", 12, 2, SYLVITE_I8, random), 2);
    EXPECT_TRUE(sorts(indices, {12, 1100}, SYLVITE_F64, Layout::kRows, true));
}

TEST_P(CooSort, CountsNegativeModesFromTheEnd) {
    const TestTensor indices = index_tensor({{1, 9}, {2, 8}, {0, 9}}, 2);
    coo_sort(indices, nullptr, order_options({-1, -2}), context);
    EXPECT_EQ(read_rows(indices), (Rows{{2, 8}, {0, 9}, {1, 9}}));
}

TEST_P(CooSort, SortsEveryLengthUpTo1024) {
    for (int64_t count = 0; count <= 1024; ++count) {
        // Many lengths would never reach the quicksort if the distribution were left to chance.
        const std::string distribution = count % 2 == 0 ? "power_law" : "full_range";
        const sylvite_dtype dtype = count % 3 == 0 ? SYLVITE_I32 : SYLVITE_I64;
        const auto layout = static_cast<Layout>(random() % 2);
        const TestTensor indices =
            index_tensor(draw_rows(distribution, count, 2, dtype, random), 2, dtype, layout);
        ASSERT_TRUE(sorts(indices, {count}, SYLVITE_F32, layout, count % 5 == 0));
    }
}

TEST_P(CooSort, SortsEveryDistributionAtEveryRank) {
    for (const std::string &distribution : distribution_names()) {
        for (int rank = 1; rank <= SYLVITE_COO_MAX_RANK; ++rank) {
            const int64_t count = random_int(random, 2, 2000 / rank);
            const sylvite_dtype dtype = random_index_type(random);
            const auto layout = static_cast<Layout>(random() % 3);
            const TestTensor indices = index_tensor(
                draw_rows(distribution, count, rank, dtype, random), rank, dtype, layout);
            std::vector<int> order(random() % 2 == 0 ? 0 : rank);
            std::iota(order.begin(), order.end(), 0);
            std::shuffle(order.begin(), order.end(), random);
            ASSERT_TRUE(sorts(indices, {count}, SYLVITE_F64, layout, random() % 2 == 0, order))
                << distribution;
        }
    }
}

TEST_P(CooSort, CarriesValuesOfEveryWidth) {
    for (int64_t width = 0; width <= 130; ++width) {
        const TestTensor indices = index_tensor(
            draw_rows(width % 2 == 0 ? "uniform" : "dense", 90, 2, SYLVITE_I64, random), 2);
        ASSERT_TRUE(sorts(indices, {90, width}, SYLVITE_U8, Layout::kRows, false));
        const TestTensor reversed =
            index_tensor(draw_rows("reversed", 9, 2, SYLVITE_I64, random), 2);
        ASSERT_TRUE(sorts(reversed, {9, width}, SYLVITE_U8, Layout::kRows, false));
    }
}

TEST_P(CooSort, CarriesValuesOfAnyShapeAndStrides) {
    for (int trial = 0; trial < 200; ++trial) {
        Dims shape = random_shape(random, static_cast<int>(random_int(random, 1, 4)), 30);
        const int64_t count = random_int(random, 2, 60);
        shape.insert(shape.begin(), count);
        const TestTensor indices = index_tensor(draw_rows("dense", count, 3, SYLVITE_I32, random),
                                                3, SYLVITE_I32, Layout::kRandom);
        const auto dtype = random_choice<sylvite_dtype>(
            random, {SYLVITE_I8, SYLVITE_BF16, SYLVITE_F32, SYLVITE_C64});
        ASSERT_TRUE(sorts(indices, shape, dtype, Layout::kRandom, trial % 2 == 0));
    }
}

TEST_P(CooSort, SortsAnArrayOfRecords) {
    std::vector<int64_t> records = {3, 1, 30, 1, 2, 10, 2, 0, 20};
    const Tensor values = view(records.data() + 2, {3}, {3});
    coo_sort(view(records.data(), {3, 2}, {3, 1}), &values, CooOptions(), context);
    EXPECT_EQ(records, (std::vector<int64_t>{1, 2, 10, 2, 0, 20, 3, 1, 30}));
}

// On demand: it needs 11 GB.
TEST_P(CooSort, DISABLED_SortsMoreThanTwoBillionEntries) {
    constexpr int64_t kCount = (int64_t{1} << 31) + 1000;
    const auto value_of = [](int32_t index) { return static_cast<uint8_t>(index % 251); };
    std::vector<int32_t> indices(kCount);
    std::vector<uint8_t> values(kCount);
    for (int64_t entry = 0; entry < kCount; ++entry) {
        // An odd multiplier keeps the indices distinct.
        indices[entry] = static_cast<int32_t>(static_cast<uint32_t>(entry) * 2654435761U);
        values[entry] = value_of(indices[entry]);
    }
    const int64_t sum = std::accumulate(indices.begin(), indices.end(), int64_t{0});
    const Tensor value_view = view(values.data(), {kCount});
    EXPECT_EQ(coo_coalesce(view(indices.data(), {kCount, 1}), &value_view, CooOptions(),
                           make_context(GetParam(), 0)),
              kCount);
    EXPECT_TRUE(std::is_sorted(indices.begin(), indices.end()));
    EXPECT_EQ(std::accumulate(indices.begin(), indices.end(), int64_t{0}), sum);
    EXPECT_TRUE(std::equal(indices.begin(), indices.end(), values.begin(),
                           [&](int32_t index, uint8_t value) { return value == value_of(index); }));
}

}  // namespace
}  // namespace sylvite::testing
