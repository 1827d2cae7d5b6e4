#include <limits>

#include "support/on_each_variant.h"
#include "support/window_reference.h"

namespace sylvite::testing {
namespace {

LrnOptions response(int64_t size, double alpha, double beta, double k = 1) {
    LrnOptions options(size);
    options.alpha = alpha;
    options.beta = beta;
    options.k = k;
    return options;
}

std::vector<long double> exact_result(const TestTensor &x, const LrnOptions &options) {
    const int64_t lead =
        options.lead == SYLVITE_LRN_CENTERED ? (options.size - 1) / 2 : options.lead;
    ExactTensor sums = squares(x);
    long double gain = options.alpha;
    for (int i = 0; i < options.axis_count; ++i) {
        sums = window_sums(sums, options.axes[i], {options.size, 1, lead});
        gain /= options.size;
    }
    for (int64_t i = 0; i < x.count(); ++i) {
        const auto base = static_cast<double>(options.k + (gain * sums.values[i]));
        sums.values[i] = x.value(i) * std::pow(base, -options.beta);
    }
    return sums.values;
}

class Lrn : public OnEachVariant {
protected:
    std::vector<double> responses(const std::vector<double> &channels, const LrnOptions &options) {
        const Dims shape = {1, static_cast<int64_t>(channels.size())};
        const TestTensor out(SYLVITE_F32, shape);
        lrn(TestTensor::of(SYLVITE_F32, shape, channels), out, options, context);
        return out.values();
    }

    // Within the bound on threads, and the same bits as the plainest variant on one.
    void expect_responds(const TestTensor &x, const LrnOptions &options, const Dims &strides = {}) {
        SCOPED_TRACE(x.describe() + ", size " + std::to_string(options.size) + ", beta " +
                     std::to_string(options.beta));
        const TestTensor plain(x.dtype(), x.shape(), strides, Guard::kBefore);
        const TestTensor out(x.dtype(), x.shape(), strides);
        lrn(x, plain, options, plainest);
        lrn(x, out, options, threaded);
        ASSERT_TRUE(
            rounds_from(out, exact_result(x, options), x.dtype() == SYLVITE_F64 ? 1e-13 : 4e-6));
        ASSERT_TRUE(out.all_bits() == plain.all_bits());
    }

    TestTensor filled(TestTensor x) {
        x.fill_uniform(random, -8, 8);
        return x;
    }

    Random random{1};
};
SYLVITE_TEST_ON_EACH_VARIANT(Lrn);

TEST_P(Lrn, EvenWindowsLeanAsOnnxOrAsPyTorch) {
    LrnOptions options = response(2, 2, 1);
    for (const std::vector<double> &expected : {std::vector{0.16667, 0.14286, 0.11538, 0.23529},
                                                std::vector{0.5, 0.33333, 0.21429, 0.15385}}) {
        const std::vector<double> result = responses({1, 2, 3, 4}, options);
        for (size_t i = 0; i < expected.size(); ++i) {
            EXPECT_NEAR(result[i], expected[i], 1e-5);
        }
        options.lead = 1;
    }
}

TEST_P(Lrn, AWindowWiderThanTheAxisUsesTheWholeSum) {
    for (const double value : responses(std::vector<double>(30, 1), response(61, 61, 1))) {
        EXPECT_NEAR(value, 1.0 / 31, 1e-8);
    }
}

TEST_P(Lrn, ThreeQuartersPowerOverTheWholeRange) {
    TestTensor x(SYLVITE_F32, {20000, 1});
    for (int64_t i = 0; i < x.count(); ++i) {
        x.set_value(i, std::exp2(random_real(random, -35, 63.99)));
    }
    const LrnOptions options = response(1, 1, 0.75, 0x1p-60);
    const TestTensor out(SYLVITE_F32, x.shape());
    lrn(x, out, options, context);
    EXPECT_EQ(std::string(sylvite_last_kernel()).rfind("lrn_fused_f32", 0), 0U);
    EXPECT_TRUE(rounds_from(out, exact_result(x, options), 7e-7));
}

TEST_P(Lrn, InfinityAndNanReachOnlyTheirWindows) {
    const double infinity = std::numeric_limits<double>::infinity();
    for (const double beta : {0.75, 0.6}) {
        const auto result =
            responses({0, 1, infinity, 1, 0, 1, std::nan(""), 1, 0}, response(3, 1, beta));
        for (const int channel : {0, 1, 3, 4, 8}) {
            EXPECT_EQ(result[channel], 0) << channel;
        }
        for (const int channel : {2, 5, 6, 7}) {
            EXPECT_TRUE(std::isnan(result[channel])) << channel;
        }
    }
}

TEST_P(Lrn, ParametersThatF32CannotServe) {
    const TestTensor x = filled({SYLVITE_F32, {3, 40}});
    expect_responds(x, response(5, 0.5, 17.3));
    expect_responds(x, response(5, 0.5, -9.1));
    expect_responds(x, response(5, 1, 0.75, 0));
    expect_responds(x, response(5, 0, 0.75, 2));
    expect_responds(x, response(5, 1e-44, 0.75, 1e-43));
    expect_responds(x, response(5, -1, 2, 20));
}

TEST_P(Lrn, LengthsAroundEveryVector) {
    for (int64_t length = 1; length <= 140 && !HasFailure(); ++length) {
        const LrnOptions options = response(5, 0.3, length % 3 == 0 ? 0.6 : 0.75);
        const Guard guard = length % 2 == 0 ? Guard::kBefore : Guard::kAfter;
        const sylvite_dtype dtype = random_choice(random, float_types());
        expect_responds(filled({dtype, {1, 7, length}, {}, guard}), options);
        expect_responds(filled({dtype, {6, length}, {}, guard}), options);
    }
}

TEST_P(Lrn, AnyAxesSizeShapeAndStrides) {
    for (int round = 0; round < 300 && !HasFailure(); ++round) {
        const int rank = 1 + (round % 3 == 0 ? round / 3 % 12 : round % 4);
        const Dims shape = random_shape(random, rank, round % 20 == 1 ? 40000 : 2000);
        LrnOptions options = response(random_choice<int64_t>(random, {1, 2, 3, 4, 5, 9, 33}),
                                      random_choice<double>(random, {1e-4, 0.7}),
                                      random_choice<double>(random, {0.75, 0.75, 0.6, 0.5, 1, -1}),
                                      random_choice<double>(random, {1, 2, 0.01}));
        options.axis_count = random_axes(random, rank, 1 + (round % 3), options.axes);
        if (random() % 2 == 0) {
            options.lead = random_int(random, 0, options.size - 1);
        }
        const sylvite_dtype dtype = random_choice(random, float_types());
        const TestTensor x = filled(TestTensor::with_random_layout(random, dtype, shape, true));
        expect_responds(x, options, random_strides(random, shape, false));
    }
}

TEST_P(Lrn, ManyTilesInBothLayouts) {
    const Dims shape = {1, 96, 27, 27};
    for (const Dims &strides : {dense_strides(shape), dense_strides(shape, {0, 2, 3, 1})}) {
        const TestTensor x = filled({SYLVITE_F32, shape, strides});
        expect_responds(x, LrnOptions(5), strides);
        expect_responds(x, LrnOptions(3, {2, 3}), strides);
    }
}

TEST(LrnArguments, AreRefusedByName) {
    const TestTensor x(SYLVITE_F32, {2, 3});
    const TestTensor out(SYLVITE_F32, {2, 3});
    const auto attempt = [&](const LrnOptions &options) {
        return sylvite_lrn(nullptr, x.view(), out.view(), &options);
    };
    EXPECT_TRUE(refused(attempt(LrnOptions(0)), {"size is 0"}));
    EXPECT_TRUE(refused(attempt(LrnOptions(3, {-3})), {"axis is -3"}));
    EXPECT_TRUE(refused(attempt(response(3, 1, std::nan(""))), {"beta is"}));
    LrnOptions options(3);
    EXPECT_TRUE(refused(sylvite_lrn(nullptr, x.view(), x.view(), &options), {"in place"}));
    for (const int64_t lead : {-1, 3}) {
        options.lead = lead;
        EXPECT_TRUE(refused(attempt(options), {"lead is " + std::to_string(lead), "0 to 2"}));
    }
}

}  // namespace
}  // namespace sylvite::testing
