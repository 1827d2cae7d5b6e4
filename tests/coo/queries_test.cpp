// coo_is_sorted, coo_row_pointers, and the arguments that all COO functions refuse.
#include <algorithm>
#include <utility>

#include "coo/entries.h"
#include "support/on_each_variant.h"

namespace sylvite::testing {
namespace {

TEST(CooIsSorted, AgreesWithTheStandardLibrary) {
    Random random(3);
    CooOptions unique;
    unique.unique = 1;
    for (int trial = 0; trial < 1500; ++trial) {
        const auto rank = static_cast<int>(random_int(random, 1, 6));
        const sylvite_dtype dtype = random_index_type(random);
        Rows rows = draw_rows(random_choice(random, distribution_names()),
                              random_int(random, 0, 80), rank, dtype, random);
        std::sort(rows.begin(), rows.end());
        if (rows.size() > 1 && trial % 3 != 0) {
            const size_t at = random() % (rows.size() - 1);
            rows[at] = trial % 3 == 1 ? rows[at + 1] : std::exchange(rows[at + 1], rows[at]);
        }
        const TestTensor indices =
            index_tensor(rows, rank, dtype, static_cast<Layout>(random() % 3));
        const bool sorted = std::is_sorted(rows.begin(), rows.end());
        ASSERT_EQ(coo_is_sorted(indices), sorted);
        ASSERT_EQ(coo_is_sorted(indices, unique),
                  sorted && std::adjacent_find(rows.begin(), rows.end()) == rows.end());
    }
}

TEST(CooIsSorted, FollowsTheModeOrder) {
    const TestTensor indices = index_tensor({{2, 0}, {1, 1}}, 2);
    EXPECT_FALSE(coo_is_sorted(indices));
    EXPECT_TRUE(coo_is_sorted(indices, order_options({1, 0})));
}

TEST(CooRowPointers, CountsTheEntriesBeforeEachRow) {
    for (const sylvite_dtype index_type : {SYLVITE_I32, SYLVITE_I64}) {
        for (const sylvite_dtype pointer_type : {SYLVITE_I32, SYLVITE_I64}) {
            const TestTensor indices =
                index_tensor({{9, 1}, {0, 1}, {4, 3}}, 2, index_type, Layout::kColumns);
            const TestTensor out(pointer_type, {6}, {-2});
            coo_row_pointers(indices, out, order_options({1, 0}));
            EXPECT_EQ(out.all_bits(), (std::vector<uint64_t>{0, 0, 2, 2, 3, 3}));
            EXPECT_TRUE(out.gaps_untouched());
        }
    }
    const TestTensor out(SYLVITE_I64, {1});
    coo_row_pointers(index_tensor({}, 2), out);
    EXPECT_EQ(out.bits(0), 0U);
}

TEST(CooRowPointers, RefusesBadRowsAndWritesNothing) {
    const TestTensor out(SYLVITE_I32, {4});
    const auto before = out.all_bits();
    const auto point = [&](const Rows &rows, const TestTensor &to) {
        return sylvite_coo_row_pointers(nullptr, index_tensor(rows, 1).view(), to.view(), nullptr);
    };
    EXPECT_TRUE(refused(point({{0}, {2}, {1}}, out), {"row 1 after row 2", "entry 2"}));
    EXPECT_TRUE(refused(point({{-1}, {2}}, out), {"row -1", "negative"}));
    EXPECT_TRUE(refused(point({{0}, {3}}, out), {"row 3", "below 3"}));
    EXPECT_EQ(out.all_bits(), before);
    EXPECT_TRUE(refused(point({}, TestTensor(SYLVITE_I32, {0})), {"out", "(0)"}));
    EXPECT_TRUE(
        refused(point({}, TestTensor(SYLVITE_F32, {1})), {"out", "f32"}, SYLVITE_INVALID_TYPE));

    std::vector<int32_t> shared(4);
    const Tensor indices = view(shared.data(), {4, 1});
    const Tensor pointers = view(shared.data(), {2});
    EXPECT_TRUE(
        refused(sylvite_coo_row_pointers(nullptr, &indices, &pointers, nullptr), {"overlaps"}));
}

TEST(CooArguments, AreRefusedBeforeAnythingMoves) {
    const std::vector<int64_t> original = {9, 8, 7, 6, 5, 4, 3, 2, 1};
    std::vector<int64_t> data = original;
    const Tensor indices = view(data.data(), {3, 2});
    const Tensor values = view(data.data() + 6, {3});
    const auto sort = [](const Tensor &i, const Tensor &v, const CooOptions &options = {}) {
        return sylvite_coo_sort(nullptr, &i, &v, &options);
    };
    EXPECT_TRUE(refused(sort(view(data.data(), SYLVITE_F64, {3, 2}), values), {"indices", "f64"},
                        SYLVITE_INVALID_TYPE));
    EXPECT_TRUE(refused(sort(view(data.data(), {3, 1, 1}), values),
                        {"indices", "(3, 1, 1)", "(nnz, rank)"}));
    EXPECT_TRUE(refused(sort(view(data.data(), {3, 0}), values), {"(3, 0)", "1 to 32"}));
    EXPECT_TRUE(refused(sort(view(data.data(), {0, 33}), values), {"(0, 33)", "1 to 32"}));
    EXPECT_TRUE(refused(sort(view(data.data(), {3, 2}, {1, 1}), values), {"indices", "overlap"}));
    EXPECT_TRUE(refused(sort(indices, view(data.data() + 6, {2})), {"values", "(2)", "3 rows"}));
    EXPECT_TRUE(refused(sort(indices, view(data.data() + 6, {})), {"values", "()"}));
    EXPECT_TRUE(refused(sort(indices, view(data.data() + 6, {3}, {0})), {"values", "overlap"}));
    EXPECT_TRUE(refused(sort(indices, view(data.data() + 5, {3})), {"values overlaps indices"}));
    EXPECT_TRUE(refused(sort(indices, values, order_options({0})), {"order", "all 2"}));
    EXPECT_TRUE(refused(sort(indices, values, order_options({0, 2})), {"order", "mode 2"}));
    EXPECT_TRUE(refused(sort(indices, values, order_options({1, -1})), {"order", "twice"}));
    EXPECT_TRUE(refused(sylvite_coo_sort(nullptr, nullptr, &values, nullptr), {"indices", "NULL"}));
    EXPECT_TRUE(refused(sylvite_coo_coalesce(nullptr, &indices, &values, nullptr, nullptr),
                        {"nnz", "NULL"}));
    EXPECT_TRUE(
        refused(sylvite_coo_is_sorted(nullptr, &indices, nullptr, nullptr), {"sorted", "NULL"}));

    const auto sort_columns = [](const Columns &i, const Columns &v) {
        const sylvite_coo_columns lists[] = {i.list(), v.list()};
        return sylvite_coo_sort_columns(nullptr, &lists[0], &lists[1], nullptr);
    };
    const Tensor row = view(data.data(), {3});
    EXPECT_TRUE(refused(sort_columns({row, view(data.data() + 3, {2})}, {}),
                        {"indices[0]", "indices[1]", "(2)", "same length"}));
    EXPECT_TRUE(refused(sort_columns({row, view(data.data() + 2, {3})}, {}),
                        {"indices[1] overlaps indices[0]"}));
    EXPECT_TRUE(refused(sort_columns(row, {values, values}), {"values[1] overlaps values[0]"}));
    EXPECT_TRUE(refused(sort_columns(row, {values, view(data.data() + 3, {2})}), {"values[1]"}));
    EXPECT_TRUE(refused(sort_columns(Columns(std::vector<Tensor>(33, row)), {}), {"32 modes"}));

    const auto coalesce = [&](const Tensor &v, sylvite_reduce reduce) {
        CooOptions options;
        options.reduce = reduce;
        int64_t nnz = 0;
        return sylvite_coo_coalesce(nullptr, &indices, &v, &nnz, &options);
    };
    EXPECT_TRUE(refused(coalesce(values, 6), {"reduce is 6"}));
    EXPECT_TRUE(refused(coalesce(values, SYLVITE_REDUCE_MEAN), {"values", "i64", "mean"},
                        SYLVITE_INVALID_TYPE));
    EXPECT_TRUE(refused(coalesce(view(values.data, SYLVITE_C64, {3}), SYLVITE_REDUCE_MAX),
                        {"c64", "max"}, SYLVITE_INVALID_TYPE));
    EXPECT_TRUE(refused(coalesce(view(values.data, SYLVITE_F8_E5M2, {3}), SYLVITE_REDUCE_SUM),
                        {"e5m2", "sum"}, SYLVITE_INVALID_TYPE));
    EXPECT_EQ(data, original);
}

}  // namespace
}  // namespace sylvite::testing
