#include <limits>

#include "support/on_each_variant.h"
#include "support/window_reference.h"

namespace sylvite::testing {
namespace {

Dims shape_of(const Tensor &view) { return {view.shape, view.shape + view.rank}; }

class Sqsum : public OnEachVariant {
protected:
    std::vector<double> sums(const Tensor &x, const SqsumOptions &options) {
        const Tensor described = sqsum_describe(x, options);
        const TestTensor out(described.dtype, shape_of(described));
        sqsum(x, out, options, context);
        return out.values();
    }

    // Within the bound on threads, and the same bits as the plainest variant on one.
    void expect_sums(TestTensor x, const SqsumOptions &options, bool any_output_layout = false) {
        x.fill_uniform(random, options.square != 0 ? -3 : 0, 3);
        ExactTensor exact =
            options.square != 0 ? squares(x) : mapped(x, [](long double value) { return value; });
        std::string windows;
        for (int i = 0; i < options.axis_count; ++i) {
            const int64_t stride = options.stride[i] != 0 ? options.stride[i] : options.window[i];
            exact = window_sums(exact, exact.shape.size() - options.axis_count + i,
                                {options.window[i], stride, options.lead[i]});
            windows += ::testing::PrintToString(Dims{options.window[i], stride, options.lead[i]});
        }
        SCOPED_TRACE(x.describe() + ", windows " + windows);
        const bool is_f64 = x.dtype() == SYLVITE_F64;
        const Dims strides =
            any_output_layout ? random_strides(random, exact.shape, false) : Dims{};
        const TestTensor plain(is_f64 ? SYLVITE_F64 : SYLVITE_F32, exact.shape, strides,
                               Guard::kBefore);
        const TestTensor out(plain.dtype(), exact.shape, strides);
        sqsum(x, plain, options, plainest);
        sqsum(x, out, options, threaded);
        ASSERT_TRUE(rounds_from(out, exact.values, is_f64 ? 1e-13 : 2e-6));
        ASSERT_TRUE(out.all_bits() == plain.all_bits());
    }

    Random random{1};
};
SYLVITE_TEST_ON_EACH_VARIANT(Sqsum);

TEST_P(Sqsum, TailsStopAtTheEndOfAPaddedRow) {
    TestTensor x(SYLVITE_F32, {2, 7}, {8, 1});
    for (int64_t i = 0; i < x.count(); ++i) {
        x.set_value(i, 1);
    }
    EXPECT_EQ(sums(x, SqsumOptions({4})), (std::vector<double>{4, 3, 4, 3}));
    EXPECT_EQ(
        sums(TestTensor::of(SYLVITE_F32, {3, 3}, std::vector<double>(9, 1)), SqsumOptions({2, 2})),
        (std::vector<double>{4, 2, 2, 1}));
}

TEST_P(Sqsum, SmallValuesSurviveALargeNeighbour) {
    EXPECT_EQ(
        sums(TestTensor::of(SYLVITE_F32, {6}, {1e4, 1, 1, 1, 1, 1}), SqsumOptions({3}, {1}, {1})),
        (std::vector<double>{1e8, 1e8, 3, 3, 3, 2}));
}

TEST_P(Sqsum, NanAndInfinityStayInTheirWindows) {
    for (const sylvite_dtype dtype : float_types()) {
        for (const int64_t window : {4, 40}) {
            TestTensor x =
                TestTensor::of(dtype, {20 * window}, std::vector<double>(20 * window, 1));
            x.set_value(2 * window - 1, -std::numeric_limits<double>::infinity());
            x.set_value(3 * window, std::numeric_limits<double>::quiet_NaN());
            std::vector<double> result = sums(x, SqsumOptions({window}));
            EXPECT_EQ(result[1], std::numeric_limits<double>::infinity());
            EXPECT_TRUE(std::isnan(result[3]));
            EXPECT_EQ(std::count(result.begin(), result.end(), window), 18);
        }
    }
}

TEST_P(Sqsum, ExtremeWindowsAreClipped) {
    const TestTensor x = TestTensor::of(SYLVITE_F32, {3}, {1, 2, 3});
    using Sums = std::vector<double>;
    EXPECT_EQ(sums(x, SqsumOptions({INT64_MAX})), Sums{14});
    EXPECT_EQ(sums(x, SqsumOptions({INT64_MAX}, {1}, {INT64_MAX - 1})), (Sums{1, 5, 14}));
    EXPECT_EQ(sums(x, SqsumOptions({1}, {1}, {INT64_MAX})), (Sums{0, 0, 0}));
    EXPECT_EQ(sums(x, SqsumOptions({1}, {1}, {2})), (Sums{0, 0, 1}));
}

TEST_P(Sqsum, RowLengthsAroundEveryVector) {
    const std::vector<SqsumOptions> windows = {
        SqsumOptions({2}),           SqsumOptions({3}),
        SqsumOptions({4}),           SqsumOptions({2, 2}),
        SqsumOptions({5}, {1}, {2}), SqsumOptions({3, 3}, {1, 1}, {1, 1}),
        SqsumOptions({7}, {1}),      SqsumOptions({1000}),
        SqsumOptions({3}, {2}),      SqsumOptions({3, 3}, {2, 2}, {1, 1})};
    for (int64_t length = 1; length <= 150 && !HasFailure(); ++length) {
        const Guard guard = length % 5 == 0 ? Guard::kBefore : Guard::kAfter;
        for (const SqsumOptions &options : windows) {
            expect_sums({random_choice(random, float_types()), {5, length}, {}, guard}, options);
        }
        expect_sums({random_choice(random, float_types()), {27 + length % 4, length}, {}, guard},
                    SqsumOptions({40, 1}));
    }
}

TEST_P(Sqsum, AnyWindowShapeAndStrides) {
    for (int round = 0; round < 600 && !HasFailure(); ++round) {
        const int rank = 1 + (round % 3 == 0 ? round / 3 % 12 : round % 4);
        const Dims shape = random_shape(random, rank, round % 20 == 1 ? 60000 : 3000);
        SqsumOptions options;
        options.axis_count = static_cast<int32_t>(random_int(random, 1, rank));
        options.square = round % 5 != 0 ? 1 : 0;
        for (int i = 0; i < options.axis_count; ++i) {
            const int64_t window =
                random_int(random, 1, random_choice<int64_t>(random, {1, 3, 5, 9, 70}));
            options.window[i] = window;
            options.stride[i] = random_choice<int64_t>(random, {0, 0, 1, 1, 2, window + 3});
            options.lead[i] = random_choice<int64_t>(random, {0, 0, 0, window / 2, window / 2, 4});
        }
        const sylvite_dtype dtype = random_choice(random, float_types());
        expect_sums(TestTensor::with_random_layout(random, dtype, shape, true), options, true);
    }
}

TEST_P(Sqsum, LongWindowsAreSharedByThreadsWithoutChangingBits) {
    expect_sums({SYLVITE_F32, {600001}}, SqsumOptions({600001}));
    expect_sums({SYLVITE_F64, {200000}}, SqsumOptions({70000}, {30001}, {45000}));
    expect_sums({SYLVITE_F16, {40000, 5}}, SqsumOptions({40000, 1}));
    expect_sums({SYLVITE_BF16, {3, 300, 301}, {100000, 303, 1}}, SqsumOptions({3, 300, 301}));
    expect_sums({SYLVITE_F32, {3, 50000}, {50001, 1}}, SqsumOptions({2, 40000}, {1, 0}, {1, 7}));
}

TEST(SqsumArguments, DescribesAnOutputInTheInputsMemoryOrder) {
    const Dims shape = {2, 3, 5, 7};
    const TestTensor x(SYLVITE_F16, shape, dense_strides(shape, {0, 2, 3, 1}));
    const Tensor out = sqsum_describe(x, SqsumOptions({2, 2}));
    EXPECT_EQ(out.dtype, SYLVITE_F32);
    EXPECT_EQ(shape_of(out), (Dims{2, 3, 3, 4}));
    EXPECT_EQ(Dims(out.strides, out.strides + 4), (Dims{36, 1, 12, 3}));
}

TEST(SqsumArguments, AreRefusedByName) {
    const TestTensor x(SYLVITE_F32, {8});
    const TestTensor out(SYLVITE_F32, {2});
    const auto attempt = [&](const SqsumOptions &options) {
        return sylvite_sqsum(nullptr, x.view(), out.view(), &options);
    };
    EXPECT_TRUE(refused(attempt(SqsumOptions({0})), {"window is 0"}));
    EXPECT_TRUE(refused(attempt(SqsumOptions({4}, {-1})), {"stride is -1"}));
    EXPECT_TRUE(refused(attempt(SqsumOptions({4}, {4}, {-1})), {"lead is -1"}));
    EXPECT_TRUE(refused(attempt(SqsumOptions({4, 4})), {"2 axes", "rank 1"}));
    EXPECT_TRUE(refused(attempt(SqsumOptions({3})), {"out has shape (2)", "(3)"}));
    const SqsumOptions options({4});
    EXPECT_TRUE(
        refused(sylvite_sqsum(nullptr, TestTensor(SYLVITE_I32, {8}).view(), out.view(), &options),
                {"x has type i32"}, SYLVITE_INVALID_TYPE));
    const TestTensor empty(SYLVITE_F32, {3, 0});
    EXPECT_EQ(sylvite_sqsum(nullptr, empty.view(), empty.view(), &options), SYLVITE_OK);
}

}  // namespace
}  // namespace sylvite::testing
