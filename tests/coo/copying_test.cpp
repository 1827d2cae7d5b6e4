// The operations that leave their inputs as they are, and the reductions in both forms.
#include <algorithm>
#include <map>
#include <numeric>

#include "coo/entries.h"
#include "core/interruption.h"
#include "support/on_each_variant.h"

namespace sylvite::testing {
namespace {

// The entries that have each distinct row, in the input's order.
std::map<Row, Dims> groups_of(const Rows &rows) {
    std::map<Row, Dims> groups;
    for (size_t entry = 0; entry < rows.size(); ++entry) {
        groups[rows[entry]].push_back(static_cast<int64_t>(entry));
    }
    return groups;
}

// Of small whole numbers.
double reduced(const std::vector<double> &terms, sylvite_reduce reduce) {
    const double sum = std::accumulate(terms.begin(), terms.end(), 0.0);
    const auto [least, greatest] = std::minmax_element(terms.begin(), terms.end());
    const double results[] = {sum,           sum / static_cast<double>(terms.size()),
                              *least,        *greatest,
                              terms.front(), terms.back()};
    return results[reduce];
}

uint64_t bits_of(double value, sylvite_dtype dtype) {
    if (dtype == SYLVITE_BOOL) {
        return value != 0 ? 1 : 0;
    }
    return dtype >= SYLVITE_F16
               ? encode(value, dtype)
               : static_cast<int64_t>(value) & ~uint64_t{0} >> (64 - 8 * sylvite_dtype_size(dtype));
}

class CooCopying : public OnEachVariant {
protected:
    void expect_unique_and_argsort(const Rows &rows, int rank, sylvite_dtype dtype) {
        const auto count = static_cast<int64_t>(rows.size());
        const TestTensor indices = index_tensor(rows, rank, dtype, random_layout());
        const TestTensor distinct = make_tensor(dtype, {count, rank}, random_layout(), random);
        Dims index(count), inverse(count), counts(count), permutation(count);
        const Tensor views[] = {view(index.data(), {count}), view(inverse.data(), {count}),
                                view(counts.data(), {count})};
        const int64_t found = coo_unique({indices}, {{distinct}, &views[0], &views[1], &views[2]},
                                         CooOptions(), threaded);
        coo_argsort({indices}, view(permutation.data(), {count}), CooOptions(), threaded);

        const std::map<Row, Dims> groups = groups_of(rows);
        ASSERT_EQ(found, static_cast<int64_t>(groups.size()));
        const Rows written = read_rows(distinct);
        int64_t number = 0;
        size_t place = 0;
        for (const auto &[row, entries] : groups) {
            ASSERT_EQ(written[number], row);
            ASSERT_EQ(index[number], entries.front());
            ASSERT_EQ(counts[number], static_cast<int64_t>(entries.size()));
            for (const int64_t entry : entries) {
                ASSERT_EQ(inverse[entry], number);
                ASSERT_EQ(permutation[place++], entry);
            }
            ++number;
        }
        EXPECT_TRUE(read_rows(indices) == rows && distinct.gaps_untouched());
    }

    void expect_reduction(const Rows &rows, sylvite_dtype index_type, sylvite_dtype dtype,
                          int64_t width, sylvite_reduce reduce) {
        const auto count = static_cast<int64_t>(rows.size());
        const TestTensor indices = index_tensor(rows, 2, index_type, random_layout());
        const TestTensor out_indices = make_tensor(index_type, {count, 2}, random_layout(), random);
        TestTensor values = make_tensor(dtype, {count, width}, random_layout(), random);
        const TestTensor out_values = make_tensor(dtype, {count, width}, random_layout(), random);
        const int64_t lowest =
            dtype == SYLVITE_BOOL || sylvite_dtype_name(dtype)[0] == 'u' ? 0 : -100;
        std::vector<double> numbers;
        for (int64_t i = 0; i < values.count(); ++i) {
            numbers.push_back(random_int(random, lowest, dtype == SYLVITE_BOOL ? 1 : 100));
            values.set_bits(i, bits_of(numbers.back(), dtype));
        }
        Rows expected_rows;
        std::vector<uint64_t> expected_bits;
        for (const auto &[row, entries] : groups_of(rows)) {
            expected_rows.push_back(row);
            for (int64_t i = 0; i < width; ++i) {
                std::vector<double> terms;
                for (const int64_t entry : entries) {
                    terms.push_back(numbers[entry * width + i]);
                }
                expected_bits.push_back(bits_of(reduced(terms, reduce), dtype));
            }
        }
        const auto holds_result = [&](int64_t nnz, const TestTensor &i, const TestTensor &v) {
            Rows found_rows = read_rows(i);
            std::vector<uint64_t> found_bits = v.all_bits();
            found_rows.resize(nnz);
            found_bits.resize(nnz * width);
            return found_rows == expected_rows && found_bits == expected_bits &&
                   i.gaps_untouched() && v.gaps_untouched();
        };
        CooOptions options;
        options.reduce = reduce;
        const auto before = values.all_bits();
        const int64_t copied =
            coo_coalesce_copy({indices}, {values}, {out_indices}, {out_values}, options, threaded);
        ASSERT_TRUE(holds_result(copied, out_indices, out_values)) << values.describe();
        ASSERT_TRUE(read_rows(indices) == rows && values.all_bits() == before);
        const int64_t kept = coo_coalesce(indices, values.view(), options, threaded);
        ASSERT_TRUE(holds_result(kept, indices, values)) << values.describe();
    }

    Layout random_layout() { return static_cast<Layout>(random() % 3); }

    Random random{18};
};
SYLVITE_TEST_ON_EACH_VARIANT(CooCopying);

TEST_P(CooCopying, FindsUniqueRowsAndThePermutationOfEveryDistribution) {
    for (const std::string &distribution : distribution_names()) {
        for (const int rank : {1, 2, 3, 9, 32}) {
            const sylvite_dtype dtype = random_index_type(random);
            const int64_t count = random_int(random, 0, 900 / rank);
            SCOPED_TRACE(distribution + " " + sylvite_dtype_name(dtype));
            expect_unique_and_argsort(draw_rows(distribution, count, rank, dtype, random), rank,
                                      dtype);
        }
    }
    expect_unique_and_argsort({}, 3, SYLVITE_U8);
}

TEST_P(CooCopying, TakesEveryReductionOfEveryType) {
    for (sylvite_reduce reduce = SYLVITE_REDUCE_SUM; reduce <= SYLVITE_REDUCE_LAST; ++reduce) {
        for (sylvite_dtype dtype = SYLVITE_I8; dtype <= SYLVITE_BOOL; ++dtype) {
            const bool is_float = dtype >= SYLVITE_F16 && dtype <= SYLVITE_F64;
            if (dtype == SYLVITE_C64 || dtype == SYLVITE_C128 ||
                (reduce == SYLVITE_REDUCE_MEAN && !is_float)) {
                continue;
            }
            for (const int64_t width : {1, 9, 30, 530}) {
                const sylvite_dtype index_type = random_index_type(random);
                const char *distribution =
                    random_choice<const char *>(random, {"dense", "sawtooth"});
                const int64_t count = random_int(random, 1, width > 100 ? 6 : 600 / width);
                SCOPED_TRACE(reduce);
                expect_reduction(draw_rows(distribution, count, 2, index_type, random), index_type,
                                 dtype, width, reduce);
            }
        }
    }
}

// Large enough for a partition and for every thread, so one variant does.
class CooCopyingLarge : public CooCopying {};
INSTANTIATE_TEST_SUITE_P(Cpu, CooCopyingLarge, ::testing::Values(get_isa()), variant_test_name);

TEST_P(CooCopyingLarge, NumbersRunsAcrossThreads) {
    for (const char *distribution : {"power_law", "nearly_all_equal"}) {
        const Rows rows = draw_rows(distribution, 100'000, 2, SYLVITE_I32, random);
        expect_unique_and_argsort(rows, 2, SYLVITE_I32);
        expect_reduction(rows, SYLVITE_I32, SYLVITE_F32, 1, SYLVITE_REDUCE_LAST);
    }
}

struct Matrix {
    std::vector<uint16_t> row;
    std::vector<int64_t> col;
    std::vector<double> value;
    std::vector<double> data = std::vector<double>(row.size(), -1);
    std::vector<int32_t> columns = std::vector<int32_t>(row.size(), -1);
    Dims pointers = {};

    int64_t to_csr(int64_t rows, int64_t cols, const CooOptions &options = {}) {
        const auto count = static_cast<int64_t>(row.size());
        pointers.assign(rows + 1, -1);
        return coo_to_csr({view(row.data(), {count}), view(col.data(), {count})},
                          view(value.data(), {count}),
                          {{rows, cols},
                           view(data.data(), {count}),
                           view(columns.data(), {count}),
                           view(pointers.data(), {rows + 1})},
                          options, make_context(SYLVITE_ISA_BEST, 3));
    }
};

TEST(CooToCsr, AgreesWithADenseMatrix) {
    constexpr int64_t kRows = 40'000;
    constexpr int64_t kCols = 3;
    Random random(4);
    for (const size_t count : {0, 1, 300, 110'000}) {
        Matrix m{std::vector<uint16_t>(count), Dims(count), std::vector<double>(count)};
        std::vector<double> dense(kRows * kCols);
        for (size_t i = 0; i < count; ++i) {
            m.row[i] = static_cast<uint16_t>(random() % kRows);
            m.col[i] = random_int(random, 0, kCols - 1);
            dense[m.row[i] * kCols + m.col[i]] += m.value[i] = random_int(random, 1, 99);
        }
        const int64_t nnz = m.to_csr(kRows, kCols);
        int64_t at = 0;
        for (int64_t cell = 0; cell < kRows * kCols; ++cell) {
            ASSERT_TRUE(cell % kCols != 0 || m.pointers[cell / kCols] == at) << cell;
            if (dense[cell] != 0) {
                ASSERT_EQ(m.columns[at], cell % kCols);
                ASSERT_EQ(m.data[at++], dense[cell]);
            }
        }
        EXPECT_TRUE(nnz == at && m.pointers.back() == at);
    }
}

TEST(CooToCsr, MakesCscFromTheOtherOrder) {
    Matrix m{{2, 0, 2}, {0, 1, 0}, {1, 2, 4}};
    ASSERT_EQ(m.to_csr(2, 3, order_options({1, 0})), 2);
    EXPECT_EQ(m.pointers, (Dims{0, 1, 2}));
    EXPECT_EQ(m.columns, (std::vector<int32_t>{2, 0, -1}));
    EXPECT_EQ(m.data, (std::vector<double>{5, 2, -1}));
}

TEST(CooToCsr, RefusesAnIndexOutsideTheShapeAndWritesNothing) {
    const auto message = [](Matrix m, int64_t rows, int64_t cols) -> std::string {
        try {
            m.to_csr(rows, cols);
        } catch (const Error &error) {
            EXPECT_EQ(m.pointers, Dims(rows + 1, -1));
            EXPECT_TRUE(m.data.front() == -1 && m.columns.front() == -1);
            return error.what();
        }
        return "";
    };
    EXPECT_EQ(message({{0, 3}, {0, 0}, {1, 1}}, 3, 5),
              "indices has row 3 at entry 1, which is outside the shape (3, 5)");
    EXPECT_EQ(message({{0, 2}, {-1, 5}, {1, 1}}, 3, 5),
              "indices has column -1 at entry 0, which is outside the shape (3, 5)");
    EXPECT_EQ(message({{0}, {0}, {1}}, 3, 0),
              "indices has column 0 at entry 0, which is outside the shape (3, 0)");
    EXPECT_EQ(message({{0}, {0}, {1}}, 1, (int64_t{1} << 31) + 1),
              "out.columns has type i32, but must be i64 to hold 2147483648");
}

TEST(CooCopyingArguments, RefusesOutputsThatOverlapOrDiffer) {
    Dims memory = {3, 2, 1, 0, 0, 0, 0, 0, 0};
    const Tensor indices = view(memory.data(), {3});
    const Tensor out = view(memory.data() + 3, {3});
    const sylvite_coo_columns list{&indices, 1};
    int64_t count = 0;
    const auto argsort = [&](const Tensor &to) {
        return sylvite_coo_argsort(nullptr, &list, &to, nullptr);
    };
    EXPECT_TRUE(refused(argsort(indices), {"out overlaps indices"}));
    EXPECT_TRUE(refused(argsort(view(memory.data() + 3, {4})), {"out", "(4)", "3 entries"}));
    EXPECT_TRUE(refused(argsort(view(out.data, SYLVITE_I32, {3})), {"i32"}, SYLVITE_INVALID_TYPE));
    const sylvite_coo_unique_outputs twice{{}, &out, &out, nullptr};
    EXPECT_TRUE(refused(sylvite_coo_unique(nullptr, &list, &twice, &count, nullptr),
                        {"out.inverse overlaps out.index"}));
    EXPECT_TRUE(refused(
        sylvite_coo_coalesce_copy(nullptr, &list, nullptr, nullptr, nullptr, &count, nullptr),
        {"out_indices has 0 tensors"}));
    EXPECT_EQ(memory, (Dims{3, 2, 1, 0, 0, 0, 0, 0, 0}));
}

// Runs `call`, and interrupts it at its n-th poll. Returns whether it came that far.
template <class Call> bool interrupted_at(int polls, Call call) {
    const internal::InterruptionWatch watch(
        [](void *left) { return --*static_cast<int *>(left) == 0; }, &polls, {});
    try {
        call();
    } catch (const Error &) {
        return watch.has_fired();
    }
    return false;
}

TEST(CooInterruption, LeavesEveryEntryOfNearlySortedInput) {
    constexpr int64_t kCount = 300'000;
    const Context context = make_context(SYLVITE_ISA_BEST, 1);
    Dims original(kCount);
    std::iota(original.begin(), original.end(), 0);
    Random random(5);
    for (int swap = 0; swap < 1000; ++swap) {
        std::swap(original[random() % (kCount / 2)],
                  original[kCount / 2 + random() % (kCount / 2)]);
    }
    int stops_after_a_move = 0;
    for (int polls = 1;; ++polls) {
        Dims keys = original;
        Dims copies = original;
        const bool stopped = interrupted_at(polls, [&] {
            coo_sort_columns(view(keys.data(), {kCount}), view(copies.data(), {kCount}), {},
                             context);
        });
        std::vector<bool> seen(kCount);
        for (const int64_t key : keys) {
            seen.at(key) = true;
        }
        ASSERT_TRUE(keys == copies && std::count(seen.begin(), seen.end(), true) == kCount)
            << polls;
        if (!stopped) {
            break;
        }
        stops_after_a_move += keys != original ? 1 : 0;
    }
    EXPECT_GE(stops_after_a_move, 6);
}

TEST(CooInterruption, LeavesEveryWideEntry) {
    constexpr int64_t kCount = 40'000;
    constexpr int64_t kWidth = 16;
    Dims keys(kCount);
    Dims rows;
    for (int64_t entry = 0; entry < kCount; ++entry) {
        keys[entry] = entry * 7919 % kCount;
        rows.insert(rows.end(), kWidth, keys[entry]);
    }
    int stops_after_a_move = 0;
    for (int polls = 1; !std::is_sorted(keys.begin(), keys.end()); ++polls) {
        const Dims before = keys;
        const bool stopped = interrupted_at(polls, [&] {
            coo_sort_columns(view(keys.data(), {kCount}), view(rows.data(), {kCount, kWidth}), {},
                             make_context(SYLVITE_ISA_BEST, 1));
        });
        stops_after_a_move += stopped && keys != before ? 1 : 0;
    }
    EXPECT_GE(stops_after_a_move, 1);
    for (int64_t i = 0; i < kCount * kWidth; ++i) {
        ASSERT_TRUE(rows[i] == i / kWidth && keys[i / kWidth] == i / kWidth) << i;
    }
}

TEST(CooInterruption, EndsTheCopyingOperationsEvenWithinOneRun) {
    constexpr int64_t kCount = 100'000;
    const Context context = make_context(SYLVITE_ISA_BEST, 1);
    const int32_t zero = 0;
    const Tensor keys = view(&zero, {kCount}, {0});
    std::vector<int32_t> memory(4 * kCount);
    const Tensor out = view(memory.data(), SYLVITE_I64, {kCount});
    const auto polls_in = [](const auto &call) {
        int polls = 1;
        while (interrupted_at(polls, call)) {
            ++polls;
        }
        return polls - 1;
    };
    const int to_sort = polls_in([&] { coo_argsort(keys, out, {}, context); });
    EXPECT_GE(to_sort, 9);
    EXPECT_GT(polls_in([&] { coo_unique(keys, {{}, nullptr, &out}, {}, context); }), to_sort);
    const Tensor rows = view(memory.data(), {kCount});
    const Tensor sums = view(memory.data() + kCount, {kCount});
    EXPECT_GT(polls_in([&] { coo_coalesce_copy(keys, keys, rows, sums, {}, context); }), to_sort);
}

}  // namespace
}  // namespace sylvite::testing
