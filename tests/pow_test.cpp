// pow's known cases, layouts and refusals. Its error bounds are in pow_accuracy_test.cpp.
#include <cmath>
#include <limits>

#include "support/on_each_variant.h"
#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
const PowOptions kDefault(SYLVITE_ACCURACY_DEFAULT);
const PowOptions kFast(SYLVITE_ACCURACY_FAST);
const PowOptions kHigh(SYLVITE_ACCURACY_HIGH);

struct Case {
    double x;
    double y;
    double expected;
};

::testing::AssertionResult gives(const Case &row, double actual) {
    if (std::isnan(row.expected)
            ? std::isnan(actual)
            : actual == row.expected && std::signbit(actual) == std::signbit(row.expected)) {
        return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure()
           << "(" << row.x << ", " << row.y << ") gave " << actual << ", not " << row.expected;
}

// The position in `input` of the element that broadcasts to `position` of `shape`.
int64_t source_position(const Dims &input, const Dims &shape, int64_t position) {
    int64_t source = 0;
    int64_t step = 1;
    for (size_t back = 1; back <= input.size(); ++back) {
        const int64_t extent = input[input.size() - back];
        source += step * (position % shape[shape.size() - back] % extent);
        position /= shape[shape.size() - back];
        step *= extent;
    }
    return source;
}

// Each element against the C library, loosely enough for any accuracy.
void expect_powers(const std::vector<double> &x, const Dims &x_shape, const std::vector<double> &y,
                   const Dims &y_shape, const TestTensor &out) {
    const double tolerance = out.dtype() == SYLVITE_F64   ? 0x1p-51
                             : out.dtype() == SYLVITE_F32 ? 0x1p-18
                                                          : 0x1p-7;
    const Dims shape = out.shape();
    for (int64_t i = 0; i < out.count(); ++i) {
        const double expected =
            std::pow(x[source_position(x_shape, shape, i)], y[source_position(y_shape, shape, i)]);
        ASSERT_NEAR(out.value(i), expected, expected * tolerance) << i << " in " << out.describe();
    }
    ASSERT_TRUE(out.gaps_untouched());
}

class Pow : public OnEachVariant {
protected:
    double raise(sylvite_dtype dtype, double x, double y, const PowOptions &options) {
        const TestTensor out(dtype, {2});
        pow(TestTensor::of(dtype, {2}, {x, x}), TestTensor::of(dtype, {2}, {y, y}), out, options,
            context);
        return out.value(1);
    }

    void expect_in_every_form(sylvite_dtype dtype, const Case &row, const PowOptions &options) {
        SCOPED_TRACE(sylvite_dtype_name(dtype));
        EXPECT_TRUE(gives(row, raise(dtype, row.x, row.y, options)));
        const TestTensor out(dtype, {2});
        pow(TestTensor::of(dtype, {2}, {row.x, row.x}), row.y, out, options, context);
        EXPECT_TRUE(gives(row, out.value(0))) << "with a scalar exponent";
        pow(row.x, TestTensor::of(dtype, {2}, {row.y, row.y}), out, options, context);
        EXPECT_TRUE(gives(row, out.value(0))) << "with a scalar base";
    }

    template <class Operation>
    void expect_with_integers(Operation *operation, const std::vector<Case> &rows) {
        for (const sylvite_dtype dtype : float_types()) {
            for (const Case &row : rows) {
                const auto n = static_cast<int32_t>(row.y);
                const TestTensor out(dtype, {});
                operation(TestTensor::of(dtype, {}, {row.x}), view(&n, {}), out, kDefault, context);
                EXPECT_TRUE(gives(row, out.value(0))) << sylvite_dtype_name(dtype);
            }
        }
    }

    Random random{4};
};

TEST_P(Pow, CasesThatOtherLibrariesGetWrong) {
    const std::vector<Case> rows = {
        {-2, 3, -8},    {0, 2, 0},           {-0.0, 3, -0.0},    {0, -1, kInf},  {-0.0, -1, -kInf},
        {-0.0, 0.5, 0}, {-kInf, 0.5, kInf},  {1, kNan, 1},       {kNan, 0, 1},   {1, 1e35, 1},
        {0.5, 1e35, 0}, {-8, 1.0 / 3, kNan}, {kInf, 0.01, kInf}, {-1, -kInf, 1}, {-1, kNan, kNan}};
    for (const sylvite_dtype dtype : float_types()) {
        for (const Case &row : rows) {
            expect_in_every_form(dtype, row, kDefault);
            expect_in_every_form(dtype, row, kHigh);
        }
    }
    expect_in_every_form(SYLVITE_F32,
                         {decode(0x3F7FF65F, SYLVITE_F32), decode(0x3D7319F7, SYLVITE_F32),
                          decode(0x3F7FFF6E, SYLVITE_F32)},
                         kHigh);
    expect_in_every_form(SYLVITE_F32, {4097, 2, 16785408}, kHigh);
    expect_in_every_form(SYLVITE_F32, {2, -150, 0}, kHigh);
    for (const PowOptions &options : {kDefault, kHigh}) {
        expect_in_every_form(SYLVITE_F32, {2, -149, 0x1p-149}, options);
        expect_in_every_form(SYLVITE_F64, {2, 1023.999999, 1.7976918887968229e308}, options);
        expect_in_every_form(SYLVITE_F64,
                             {0x1.000002c5e2e99p+0, 0x1.c9eee35374af6p+31, 0x1.ffffe0bc9e399p+915},
                             options);
    }
}

TEST_P(Pow, FastKeepsSignsAndZeros) {
    for (const Case &row : std::vector<Case>{{-2, 3, -8},
                                             {-2, 4, 16},
                                             {0, 2, 0},
                                             {0, 1e-3, 0},
                                             {-0.0, 3, -0.0},
                                             {0, 0, 1},
                                             {1, 1e35, 1},
                                             {0.5, 1e35, 0}}) {
        expect_in_every_form(SYLVITE_F32, row, kFast);
    }
}

TEST_P(Pow, RelativesFollowOpenCl) {
    for (const sylvite_dtype dtype : float_types()) {
        for (const Case &row : std::vector<Case>{{4, 1.5, 8},
                                                 {-2, 2, kNan},
                                                 {-0.0, 3, 0},
                                                 {-0.0, -1, kInf},
                                                 {0, 0, kNan},
                                                 {kInf, 0, kNan},
                                                 {1, kInf, kNan},
                                                 {1, kNan, kNan},
                                                 {kNan, 0, kNan}}) {
            const TestTensor out(dtype, {});
            powr(TestTensor::of(dtype, {}, {row.x}), TestTensor::of(dtype, {}, {row.y}), out,
                 kDefault, context);
            EXPECT_TRUE(gives(row, out.value(0))) << sylvite_dtype_name(dtype);
        }
    }
    expect_with_integers(pown, {{-2, 5, -32},
                                {kNan, 0, 1},
                                {-0.0, -3, -kInf},
                                {-0.0, -2, kInf},
                                {-1, 16777217, -1},
                                {-1, -2147483648.0, 1}});
    expect_with_integers(rootn, {{-27, 3, -3},
                                 {16, -4, 0.5},
                                 {-4, 2, kNan},
                                 {5, 0, kNan},
                                 {-0.0, 2, 0},
                                 {-0.0, -3, -kInf},
                                 {-kInf, 3, -kInf},
                                 {-kInf, 2, kNan}});
}

TEST_P(Pow, AnyShapesStridesAndBroadcasts) {
    for (int trial = 0; trial < 300; ++trial) {
        const sylvite_dtype dtype = random_choice(random, float_types());
        const Dims shape = random_shape(random, static_cast<int>(random_int(random, 0, 5)), 3000);
        Dims x_shape = shape;
        Dims y_shape = shape;
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            if (random() % 3 == 0) {
                (random() % 2 == 0 ? x_shape : y_shape)[axis] = 1;
            }
        }
        while (!y_shape.empty() && y_shape.front() == 1) {
            y_shape.erase(y_shape.begin());
        }
        auto x = TestTensor::with_random_layout(random, dtype, x_shape, true);
        auto y = TestTensor::with_random_layout(random, dtype, y_shape, true);
        const auto out = TestTensor::with_random_layout(random, dtype, shape, false);
        x.fill_uniform(random, 0.2, 5);
        y.fill_uniform(random, -3, 3);
        pow(x, y, out, random_choice<PowOptions>(random, {kDefault, kFast, kHigh}), threaded);
        expect_powers(x.values(), x_shape, y.values(), y_shape, out);
    }
}

TEST_P(Pow, InPlaceOnEitherOperand) {
    for (int trial = 0; trial < 100; ++trial) {
        const sylvite_dtype dtype = random_choice(random, float_types());
        const Dims shape = random_shape(random, static_cast<int>(random_int(random, 0, 3)), 5000);
        auto x = TestTensor::with_random_layout(random, dtype, shape, false);
        auto other = TestTensor::with_random_layout(random, dtype, shape, false);
        x.fill_uniform(random, 0.2, 3);
        other.fill_uniform(random, 0.2, 3);
        const TestTensor &y = trial % 5 == 0 ? x : other;
        const TestTensor &out = trial % 2 == 0 ? x : y;
        const std::vector<double> bases = x.values();
        const std::vector<double> exponents = y.values();
        pow(x, y, out, random_choice<PowOptions>(random, {kDefault, kHigh}), threaded);
        expect_powers(bases, shape, exponents, shape, out);
    }
}

// Results that a quick kernel leaves to another must not have lost their bases.
TEST_P(Pow, InPlaceGivesTheSameBitsOnUnusualBases) {
    for (const sylvite_dtype dtype : float_types()) {
        for (const double y : {2.0, 3.0, -2.0, -0.5, 2.5, 7.0}) {
            for (const PowOptions &options : {kDefault, kHigh}) {
                TestTensor x(dtype, {5003});
                x.fill_random_bits(random);
                for (int64_t i = 0; i < x.count(); ++i) {
                    if (i < 3000 && i % 301 != 0) {
                        x.set_value(i, random_real(random, 0.2, 3));
                    }
                }
                const TestTensor apart(dtype, x.shape());
                pow(x, y, apart, options, context);
                pow(x, y, x, options, context);
                ASSERT_EQ(x.all_bits(), apart.all_bits()) << sylvite_dtype_name(dtype) << " " << y;
            }
        }
    }
}

TEST_P(Pow, ABatchOfOneExponentGivesTheBitsOfALargerOne) {
    for (const sylvite_dtype dtype : float_types()) {
        TestTensor x(dtype, {2, 3000});
        x.fill_uniform(random, 0.1, 9);
        for (const double y : {2.0, 0.5, -1.0, 3.0, -0.5, 2.2}) {
            const TestTensor one(dtype, x.shape());
            const TestTensor both(dtype, x.shape());
            pow(x, TestTensor::of(dtype, {1, 1}, {y}), one, kDefault, context);
            pow(x, TestTensor::of(dtype, {2, 1}, {y, y}), both, kDefault, context);
            ASSERT_EQ(one.all_bits(), both.all_bits()) << sylvite_dtype_name(dtype) << " " << y;
        }
    }
}

TEST_P(Pow, LengthsAroundEveryTileBetweenGuardPages) {
    std::vector<int64_t> lengths;
    for (const int64_t tile : {2, 16, 64, 128, 256, 512, 1024, 2048, 2048 + 64, 4096 + 64}) {
        lengths.insert(lengths.end(), {tile - 1, tile, tile + 1});
    }
    for (const sylvite_dtype dtype : float_types()) {
        for (const int64_t length : lengths) {
            for (const Guard guard : {Guard::kAfter, Guard::kBefore}) {
                TestTensor x(dtype, {length}, {}, guard);
                TestTensor y(dtype, {length}, {}, guard);
                x.fill_uniform(random, 0.2, 5);
                y.fill_uniform(random, -3, 3);
                for (const PowOptions &options : {kDefault, kFast, kHigh}) {
                    const TestTensor out(dtype, {length}, {}, guard);
                    pow(x, y, out, options, context);
                    expect_powers(x.values(), {length}, y.values(), {length}, out);
                    pow(x, 2.25, out, options, context);
                    expect_powers(x.values(), {length}, {2.25}, {}, out);
                    for (const double shortcut : {2, 3}) {
                        pow(x, shortcut, out, options, context);
                        expect_powers(x.values(), {length}, {shortcut}, {}, out);
                    }
                }
            }
        }
    }
}

// The digests were taken once and hold every machine to the same bits. They say nothing of
// accuracy, and change with the arithmetic.
TEST_P(Pow, SameBitsOnEveryCpuAndThreadCount) {
    constexpr int64_t kCount = 60000;
    const std::vector<uint64_t> digests = {15980317883100504242U, 8560903748109640407U,
                                           3855350559777265987U, 2759702737323541339U};
    for (size_t type = 0; type < float_types().size(); ++type) {
        TestTensor x(float_types()[type], {kCount});
        TestTensor y(x.dtype(), {kCount});
        const TestTensor alone(x.dtype(), {kCount});
        const TestTensor shared(x.dtype(), {kCount});
        x.fill_random_bits(random);
        y.fill_random_bits(random);
        for (int64_t i = kCount / 4; i < kCount; ++i) {
            x.set_value(i, random_real(random, 0.01, 4));
            y.set_value(i, random_real(random, -1, 1) * (i < kCount / 2 ? 200 : 2));
        }
        uint64_t digest = 0;
        for (const PowOptions &options : {kDefault, kHigh}) {
            pow(x, y, alone, options, context);
            pow(x, y, shared, options, threaded);
            ASSERT_EQ(alone.all_bits(), shared.all_bits());
            for (const uint64_t bits : alone.all_bits()) {
                digest = (digest ^ bits ^ (digest >> 32)) * 0x9E3779B97F4A7C15;
            }
        }
        EXPECT_EQ(digest, digests[type]) << sylvite_dtype_name(x.dtype());
    }
}

SYLVITE_TEST_ON_EACH_VARIANT(Pow);

TEST(PowArguments, EmptyTensorsSucceed) {
    const TestTensor x(SYLVITE_F32, {0, 3});
    const TestTensor y(SYLVITE_F32, {3});
    EXPECT_EQ(sylvite_pow(nullptr, x.view(), y.view(), x.view(), nullptr), SYLVITE_OK);
}

TEST(PowArguments, RefusalsNameTheCauseAndWriteNothing) {
    const TestTensor x(SYLVITE_F32, {2, 3});
    const TestTensor out = TestTensor::of(SYLVITE_F32, {2, 3}, {1, 2, 3, 4, 5, 6});
    const TestTensor pair(SYLVITE_F32, {2});
    const TestTensor wide(SYLVITE_F64, {2, 3});
    const TestTensor integers(SYLVITE_I32, {2, 3});
    const PowOptions unknown(7);
    Tensor transposed = out;
    transposed.strides[0] = 1;
    transposed.strides[1] = 2;

    EXPECT_TRUE(refused(sylvite_pow(nullptr, x.view(), pair.view(), out.view(), nullptr),
                        {"(2, 3)", "(2,", "broadcast"}));
    EXPECT_TRUE(
        refused(sylvite_pow(nullptr, pair.view(), pair.view(), out.view(), nullptr), {"out"}));
    EXPECT_TRUE(refused(sylvite_pow(nullptr, x.view(), nullptr, out.view(), nullptr), {"y"}));
    EXPECT_TRUE(
        refused(sylvite_pow(nullptr, x.view(), &transposed, out.view(), nullptr), {"overlap"}));
    EXPECT_TRUE(
        refused(sylvite_pow(nullptr, x.view(), x.view(), out.view(), &unknown), {"accuracy", "7"}));
    EXPECT_TRUE(refused(sylvite_powr(nullptr, x.view(), x.view(), out.view(), &kHigh),
                        {"accuracy", "high"}));
    EXPECT_TRUE(refused(sylvite_pow(nullptr, x.view(), wide.view(), out.view(), nullptr),
                        {"y", "f64"}, SYLVITE_INVALID_TYPE));
    EXPECT_TRUE(refused(sylvite_pown(nullptr, x.view(), x.view(), out.view(), nullptr),
                        {"n", "i32"}, SYLVITE_INVALID_TYPE));
    EXPECT_TRUE(
        refused(sylvite_pow_scalar_exponent(nullptr, integers.view(), 2, out.view(), nullptr),
                {"x", "i32"}, SYLVITE_INVALID_TYPE));
    EXPECT_EQ(out.values(), (std::vector<double>{1, 2, 3, 4, 5, 6}));
}

}  // namespace
}  // namespace sylvite::testing
