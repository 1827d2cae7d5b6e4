#include <algorithm>
#include <cfloat>
#include <cmath>
#include <complex>
#include <map>

#include "coo/entries.h"
#include "support/on_each_variant.h"

namespace sylvite::testing {
namespace {

class CooCoalesce : public OnEachVariant {
protected:
    // The bits of the one value left when all entries are equal.
    uint64_t sum_bits(sylvite_dtype dtype, const std::vector<double> &terms) {
        const TestTensor indices = index_tensor(Rows(terms.size(), Row{3}), 1);
        const TestTensor values =
            TestTensor::of(dtype, {static_cast<int64_t>(terms.size())}, terms);
        EXPECT_EQ(coo_coalesce(indices, values.view(), CooOptions(), context), 1);
        return values.bits(0);
    }

    void expect_sum_in_every_order(sylvite_dtype dtype, std::vector<double> terms,
                                   double expected) {
        std::sort(terms.begin(), terms.end());
        do {
            ASSERT_EQ(sum_bits(dtype, terms), encode(expected, dtype))
                << ::testing::PrintToString(terms);
        } while (std::next_permutation(terms.begin(), terms.end()));
    }

    Random random{60};
};
SYLVITE_TEST_ON_EACH_VARIANT(CooCoalesce);

TEST_P(CooCoalesce, SumsEveryTypeInEveryLayout) {
    for (sylvite_dtype dtype = SYLVITE_I8; dtype <= SYLVITE_F64; ++dtype) {
        for (const std::string &distribution : distribution_names()) {
            const bool is_float = dtype >= SYLVITE_F16;
            const int64_t count = random_int(random, 1, random() % 8 == 0 ? 3000 : 100);
            const int64_t width = random_int(random, 1, 3);
            const auto layout = static_cast<Layout>(random() % 3);
            const Rows rows = draw_rows(distribution, count, 2, SYLVITE_I32, random);
            const TestTensor indices = index_tensor(rows, 2, SYLVITE_I32, layout);
            TestTensor values = make_tensor(dtype, {count, width}, layout, random);
            std::map<Row, std::vector<uint64_t>> sums;
            for (int64_t position = 0; position < values.count(); ++position) {
                const int64_t small = random_int(random, -20, 20);
                const uint64_t term = is_float ? small : random();
                values.set_bits(position,
                                is_float ? encode(static_cast<double>(small), dtype) : term);
                sums.try_emplace(rows[position / width], width).first->second[position % width] +=
                    term;
            }

            ASSERT_EQ(coo_coalesce(indices, values.view(), CooOptions(), context),
                      static_cast<int64_t>(sums.size()));
            const Rows merged = read_rows(indices);
            const uint64_t mask = ~uint64_t{0} >> (64 - 8 * sylvite_dtype_size(dtype));
            int64_t position = 0;
            for (const auto &[row, row_sums] : sums) {
                ASSERT_EQ(merged[position / width], row);
                for (const uint64_t sum : row_sums) {
                    const auto as_float = static_cast<double>(static_cast<int64_t>(sum));
                    ASSERT_EQ(values.bits(position++),
                              is_float ? encode(as_float, dtype) : sum & mask)
                        << distribution << ", " << values.describe();
                }
            }
            EXPECT_TRUE(indices.gaps_untouched() && values.gaps_untouched());
        }
    }
}

TEST_P(CooCoalesce, SumsComplexValuesInTheGivenModeOrder) {
    const auto check = [&](auto zero, sylvite_dtype dtype) {
        const TestTensor indices = index_tensor({{0, 5}, {1, 2}, {0, 5}}, 2);
        std::vector<decltype(zero)> values = {{1, 2}, {3, 4}, {10, -20}};
        const Tensor value_view = view(values.data(), dtype, {3});
        ASSERT_EQ(coo_coalesce(indices, &value_view, order_options({1, 0}), context), 2);
        EXPECT_EQ(values[0], decltype(zero)(3, 4));
        EXPECT_EQ(values[1], decltype(zero)(11, -18));
    };
    check(std::complex<float>(), SYLVITE_C64);
    check(std::complex<double>(), SYLVITE_C128);
}

TEST_P(CooCoalesce, DropsDuplicatesWithoutValues) {
    const TestTensor indices = index_tensor({{2}, {1}, {2}, {1}, {0}}, 1);
    ASSERT_EQ(coo_coalesce(indices, nullptr, CooOptions(), context), 3);
    Rows rows = read_rows(indices);
    rows.resize(3);
    EXPECT_EQ(rows, (Rows{{0}, {1}, {2}}));
}

TEST_P(CooCoalesce, KeepsTheBitsOfAValueThatHasNoDuplicate) {
    const TestTensor indices = index_tensor({{1}, {0}, {1}}, 1);
    TestTensor values = TestTensor::of(SYLVITE_F32, {3}, {1, 0, 1});
    values.set_bits(1, 0x7F800001);
    ASSERT_EQ(coo_coalesce(indices, values.view(), CooOptions(), context), 2);
    EXPECT_EQ(values.bits(0), 0x7F800001U);
}

TEST_P(CooCoalesce, AccumulatesBeyondTheElementType) {
    expect_sum_in_every_order(SYLVITE_F16, {2048, 1, 1}, 2050);
    expect_sum_in_every_order(SYLVITE_F16, {60000, 60000, -60000}, 60000);
    expect_sum_in_every_order(SYLVITE_BF16, {256, 1, 1}, 258);
    expect_sum_in_every_order(SYLVITE_F32, {0x1p24, 1, 1}, 0x1p24 + 2);
    expect_sum_in_every_order(SYLVITE_F32, {0x1p100, 1, -0x1p100, 2}, 3);
}

TEST_P(CooCoalesce, RoundsTheExactSumOnce) {
    for (const double sign : {1.0, -1.0}) {
        const auto expect = [&](std::vector<double> terms, double sum) {
            for (double &term : terms) {
                term *= sign;
            }
            expect_sum_in_every_order(SYLVITE_F64, terms, sign * sum);
        };
        expect({1e300, 1, -1e300}, 1);
        expect({0x1p53, 0.5, 0.25, 0.25}, 0x1p53);
        expect({0x1p53, 1, 0x1p-1074}, 0x1p53 + 2);
        expect({0x1p53 + 2, 1, -0x1p-1074}, 0x1p53 + 2);
        expect({1, -1, 0x1p-1074, 0x1p-1073}, 0x3p-1074);
        expect({DBL_MAX, DBL_MAX, -DBL_MAX}, DBL_MAX);
        expect({DBL_MAX, 0x1p969, 0x1p969}, INFINITY);
        expect({INFINITY, -DBL_MAX, -DBL_MAX}, INFINITY);
    }
    expect_sum_in_every_order(SYLVITE_F64, {-0.0, -0.0, -0.0}, -0.0);
    expect_sum_in_every_order(SYLVITE_F64, {1e30, 1, -1e30, -1}, 0.0);
    EXPECT_TRUE(std::isnan(decode(sum_bits(SYLVITE_F64, {INFINITY, 1, -INFINITY}), SYLVITE_F64)));
}

TEST_P(CooCoalesce, EqualsAnIntegerSumAtEveryScale) {
    for (int exponent = -1074; exponent < 960; ++exponent) {
        std::vector<double> terms(random_int(random, 3, 9));
        int64_t sum = 0;
        for (double &term : terms) {
            const int64_t units = random_int(random, -(int64_t{1} << 52), int64_t{1} << 52) *
                                  (1 << random_int(random, 0, 6));
            sum += units;
            term = std::ldexp(static_cast<double>(units), exponent);
        }
        ASSERT_EQ(sum_bits(SYLVITE_F64, terms),
                  encode(std::ldexp(static_cast<double>(sum), exponent), SYLVITE_F64))
            << exponent;
    }
}

}  // namespace
}  // namespace sylvite::testing
