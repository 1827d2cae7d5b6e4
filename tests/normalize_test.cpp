#include <limits>

#include "support/on_each_variant.h"
#include "support/window_reference.h"

namespace sylvite::testing {
namespace {

NormalizeOptions with_eps(double eps, sylvite_eps_mode mode) {
    NormalizeOptions options({-1});
    options.eps = eps;
    options.eps_mode = mode;
    return options;
}

long double exact_factor(long double sum, const NormalizeOptions &options) {
    const long double eps = options.eps;
    switch (options.eps_mode) {
    case SYLVITE_EPS_ADD: return 1 / std::sqrt(sum + eps);
    case SYLVITE_EPS_MAX_NORM: return 1 / std::max(std::sqrt(sum), eps);
    default: return 1 / std::sqrt(std::max(sum, eps));
    }
}

std::vector<long double> exact_result(const TestTensor &x, const NormalizeOptions &options,
                                      const TestTensor *scale) {
    const Dims shape = x.shape();
    ExactTensor sums = squares(x);
    for (int i = 0; i < options.axis_count; ++i) {
        const size_t axis = (options.axes[i] + shape.size()) % shape.size();
        sums = window_sums(sums, axis, {shape[axis], shape[axis], 0});
    }
    const Dims steps = dense_strides(shape);
    const Dims sum_steps = dense_strides(sums.shape);
    std::vector<long double> result;
    for (int64_t i = 0; i < x.count(); ++i) {
        int64_t position = 0;
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            position += i / steps[axis] % sums.shape[axis] * sum_steps[axis];
        }
        const double entry =
            scale != nullptr ? scale->value(i / steps[options.scale_axis] % scale->count()) : 1;
        result.push_back(x.value(i) * exact_factor(sums.values[position], options) * options.scale *
                         entry);
    }
    return result;
}

class Normalize : public OnEachVariant {
protected:
    std::vector<double> normalized(sylvite_dtype dtype, const std::vector<double> &values,
                                   const NormalizeOptions &options = NormalizeOptions({0})) {
        const TestTensor x = TestTensor::of(dtype, {static_cast<int64_t>(values.size())}, values);
        normalize(x, x, options, context);
        return x.values();
    }

    // Within the bound on threads, and the same bits as the plainest variant on one. With no
    // output strides it works in place.
    void expect_normalizes(TestTensor x, NormalizeOptions options, Dims out_strides = {},
                           const TestTensor *scale = nullptr) {
        SCOPED_TRACE(
            x.describe() + ", axes " +
            ::testing::PrintToString(Dims(options.axes, options.axes + options.axis_count)));
        x.fill_uniform(random, -2, 2);
        options.scale_vector = scale != nullptr ? scale->view() : nullptr;
        const std::vector<long double> exact = exact_result(x, options, scale);
        const bool in_place = out_strides.empty();
        out_strides = in_place ? x.strides() : out_strides;
        const TestTensor plain(x.dtype(), x.shape(), out_strides, Guard::kBefore);
        const TestTensor separate(x.dtype(), x.shape(), out_strides);
        const TestTensor &out = in_place ? x : separate;
        normalize(x, plain, options, plainest);
        normalize(x, out, options, threaded);
        ASSERT_TRUE(rounds_from(out, exact, x.dtype() == SYLVITE_F64 ? 1e-13 : 4e-6));
        ASSERT_TRUE(out.all_bits() == plain.all_bits());
    }

    Random random{1};
};
SYLVITE_TEST_ON_EACH_VARIANT(Normalize);

TEST_P(Normalize, F16SumsDoNotOverflowAndZerosStayZeros) {
    for (const double value : normalized(SYLVITE_F16, {256, 256, 256, 256, 256})) {
        EXPECT_NEAR(value, 0.4473, 1e-4);
    }
    for (const sylvite_dtype dtype : float_types()) {
        for (const double eps : {1e-12, 1e-60, 5e-324}) {
            EXPECT_EQ(normalized(dtype, {0, 0}, with_eps(eps, SYLVITE_EPS_MAX_NORM)),
                      (std::vector<double>{0, 0}));
        }
    }
}

TEST_P(Normalize, EpsModes) {
    for (const auto &[mode, first] : {std::pair{SYLVITE_EPS_ADD, 0.268328},
                                      {SYLVITE_EPS_MAX_NORM, 0.6},
                                      {SYLVITE_EPS_MAX_SUM, 0.3}}) {
        const auto result = normalized(SYLVITE_F32, {0.003, 0.004}, with_eps(1e-4, mode));
        EXPECT_NEAR(result[0], first, 1e-6);
        EXPECT_NEAR(result[1], first * 4 / 3, 1e-6);
    }
}

TEST_P(Normalize, F32WhoseSquaresAreOutOfItsRange) {
    for (const double unit : {1e-30, 1e30}) {
        const auto result =
            normalized(SYLVITE_F32, {3 * unit, 4 * unit}, with_eps(0, SYLVITE_EPS_ADD));
        EXPECT_NEAR(result[0], 0.6, 1e-6);
        EXPECT_NEAR(result[1], 0.8, 1e-6);
    }
}

TEST_P(Normalize, NanSpreadsToItsWholeSumInEveryMode) {
    for (const sylvite_dtype dtype : float_types()) {
        for (const auto mode : {SYLVITE_EPS_ADD, SYLVITE_EPS_MAX_NORM, SYLVITE_EPS_MAX_SUM}) {
            std::vector<double> values(37, 1);
            values[5] = std::numeric_limits<double>::quiet_NaN();
            for (const double value : normalized(dtype, values, with_eps(1, mode))) {
                ASSERT_TRUE(std::isnan(value));
            }
        }
    }
}

TEST_P(Normalize, LengthsAroundEveryVectorInPlace) {
    for (int64_t length = 1; length <= 150 && !HasFailure(); ++length) {
        for (const int axis : {0, 1}) {
            expect_normalizes({random_choice(random, float_types()),
                               {3 + length % 7, length},
                               {},
                               length % 2 == 0 ? Guard::kBefore : Guard::kAfter},
                              NormalizeOptions({axis}));
        }
    }
}

TEST_P(Normalize, AnyAxesScaleShapeAndStrides) {
    for (int round = 0; round < 400 && !HasFailure(); ++round) {
        const int rank = 1 + (round % 3 == 0 ? round / 3 % 12 : round % 4);
        const Dims shape = random_shape(random, rank, round % 20 == 1 ? 60000 : 2000);
        NormalizeOptions options =
            with_eps(round % 2 == 0 ? 1e-12 : 2.5, static_cast<int32_t>(random_int(random, 0, 2)));
        options.axis_count = random_axes(random, rank, 1 + (round % 5), options.axes);
        options.scale = random() % 2 == 0 ? 1 : -20.1;
        options.scale_axis = static_cast<int32_t>(random_int(random, 0, rank - 1));
        TestTensor scale = TestTensor::with_random_layout(
            random, random_choice(random, float_types()), {shape[options.scale_axis]}, true);
        scale.fill_uniform(random, -4, 4);
        const bool in_place = random() % 3 == 0;
        const sylvite_dtype dtype = random_choice(random, float_types());
        TestTensor x = TestTensor::with_random_layout(random, dtype, shape, !in_place);
        const Dims out_strides = in_place ? Dims{} : random_strides(random, shape, false);
        expect_normalizes(std::move(x), options, out_strides, random() % 2 == 0 ? &scale : nullptr);
    }
}

TEST_P(Normalize, ManyTilesAndLongSums) {
    expect_normalizes({SYLVITE_F32, {2, 64, 38, 38}}, NormalizeOptions({1}));
    expect_normalizes({SYLVITE_BF16, {1500, 128}}, NormalizeOptions({1}));
    expect_normalizes({SYLVITE_F16, {35000, 3}}, NormalizeOptions({0}));
    const TestTensor scale = TestTensor::of(SYLVITE_F32, {3}, {1, 2, 3});
    expect_normalizes({SYLVITE_F32, {2, 3, 40000}}, NormalizeOptions({1, 2}), {}, &scale);
}

TEST(NormalizeArguments, AreRefusedByName) {
    const TestTensor x(SYLVITE_F32, {2, 3});
    const auto attempt = [&](const NormalizeOptions &options) {
        return sylvite_normalize(nullptr, x.view(), x.view(), &options);
    };
    EXPECT_TRUE(refused(attempt(NormalizeOptions({1, -1})), {"axis 1 twice"}));
    EXPECT_TRUE(refused(attempt(NormalizeOptions({2})), {"axis is 2"}));
    EXPECT_TRUE(refused(attempt(with_eps(-1, SYLVITE_EPS_ADD)), {"eps is -1"}));
    EXPECT_TRUE(refused(attempt(with_eps(std::nan(""), SYLVITE_EPS_ADD)), {"eps is"}));
    EXPECT_TRUE(refused(attempt(with_eps(0, 3)), {"eps_mode is 3", "max_sum"}));
    const TestTensor short_scale(SYLVITE_F32, {2});
    NormalizeOptions options;
    options.scale_vector = short_scale.view();
    EXPECT_TRUE(refused(attempt(options), {"scale has shape (2)", "(3)"}));
    const Tensor first_row = view(x.view()->data, SYLVITE_F32, {3});
    options.scale_vector = &first_row;
    EXPECT_TRUE(refused(attempt(options), {"out overlaps scale"}));
}

}  // namespace
}  // namespace sylvite::testing
