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
    // The bits of the one value left when all entries are equal. Rows of one element and wide rows
    // take different loops, which must agree.
    uint64_t sum_bits(sylvite_dtype dtype, const std::vector<double> &terms) {
        constexpr int64_t kWidth = 37;
        const auto count = static_cast<int64_t>(terms.size());
        std::vector<int32_t> indices(count);
        std::vector<double> rows;
        for (const double term : terms) {
            rows.insert(rows.end(), kWidth, term);
        }
        const TestTensor scalars = TestTensor::of(dtype, {count}, terms);
        const TestTensor wide = TestTensor::of(dtype, {count, kWidth}, rows);
        EXPECT_EQ(
            coo_coalesce_columns(view(indices.data(), {count}), {scalars, wide}, options, context),
            1);
        EXPECT_EQ(wide.bits(0), scalars.bits(0));
        EXPECT_EQ(wide.bits(kWidth - 1), scalars.bits(0));
        return scalars.bits(0);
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
    CooOptions options;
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

TEST_P(CooCoalesce, RoundsEveryHalfPrecisionSumToNearestEven) {
    constexpr int64_t kWidth = 1 << 16;
    std::vector<int32_t> indices(2);
    for (const sylvite_dtype dtype : {SYLVITE_F16, SYLVITE_BF16}) {
        TestTensor values(dtype, {2, kWidth});
        std::vector<double> sums;
        for (int64_t i = 0; i < kWidth; ++i) {
            values.set_bits(i, i);
            values.set_bits(kWidth + i, i ^ (random() & 0x8FFF));
            sums.push_back(values.value(i) + values.value(kWidth + i));
        }
        coo_coalesce(view(indices.data(), {2}), values.view(), options, context);
        for (int64_t i = 0; i < kWidth; ++i) {
            ASSERT_TRUE(std::isnan(sums[i]) ? std::isnan(values.value(i))
                                            : values.bits(i) == encode(sums[i], dtype))
                << i;
        }
    }
}

TEST_P(CooCoalesce, DividesTheExactSumForAMean) {
    options.reduce = SYLVITE_REDUCE_MEAN;
    expect_sum_in_every_order(SYLVITE_F64, {1e300, 1, -1e300, 1e-300}, 0.25);
    expect_sum_in_every_order(SYLVITE_F64, {DBL_MAX, DBL_MAX}, DBL_MAX);
    expect_sum_in_every_order(SYLVITE_F64, {-DBL_MAX, -DBL_MAX, -DBL_MAX, DBL_MAX}, -DBL_MAX / 2);
    expect_sum_in_every_order(SYLVITE_F16, {60000, 60000, 3}, 40001);
    expect_sum_in_every_order(SYLVITE_F32, {1, 2, INFINITY}, INFINITY);
}

TEST_P(CooCoalesce, LetsANanWinAndOrdersZerosInMinAndMax) {
    for (const sylvite_dtype dtype : float_types()) {
        for (const double sign : {1.0, -1.0}) {
            options.reduce = sign > 0 ? SYLVITE_REDUCE_MAX : SYLVITE_REDUCE_MIN;
            expect_sum_in_every_order(dtype, {-3, -2 * sign, 3, sign * INFINITY}, sign * INFINITY);
            EXPECT_EQ(sum_bits(dtype, {0.0, -0.0}), encode(sign * 0.0, dtype));
            EXPECT_EQ(sum_bits(dtype, {-0.0, 0.0}), encode(sign * 0.0, dtype));
            for (const double nan : {NAN, -NAN}) {
                EXPECT_TRUE(std::isnan(decode(sum_bits(dtype, {INFINITY, nan, -INFINITY}), dtype)));
            }
        }
    }
}

TEST_P(CooCoalesce, TakesOptionsOfTheFirstRelease) {
    options.struct_size = offsetof(sylvite_coo_options, reduce);
    options.reduce = SYLVITE_REDUCE_MAX;
    expect_sum_in_every_order(SYLVITE_F32, {1, 2}, 3);
}

TEST_P(CooCoalesce, EqualsAnIntegerSumAtEveryScale) {
    for (int exponent = -1074; exponent < 960; exponent += 3) {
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
