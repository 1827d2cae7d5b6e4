#include <cmath>

#include "application.h"

namespace sylvite::testing {
namespace {

const std::vector<int> kChannelsLast = {0, 2, 3, 1};

struct Span {
    int64_t size = 1, stride = 1, lead = 0;
};

// Row-major sums of the windows, one axis after another.
std::vector<long double> window_sums(const TestTensor &x, const std::vector<Span> &spans,
                                     bool square) {
    std::vector<long double> sums;
    for (const long double value : x.values()) {
        sums.push_back(square ? value * value : value);
    }
    Dims shape = x.shape();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const auto [size, stride, lead] = spans[axis];
        const int64_t extent = shape[axis];
        const int64_t inner = element_count({shape.begin() + axis + 1, shape.end()});
        shape[axis] = (extent + stride - 1) / stride;
        std::vector<long double> next(element_count(shape));
        for (int64_t i = 0; i < static_cast<int64_t>(next.size()); ++i) {
            const int64_t start = (i / inner % shape[axis] * stride) - lead;
            for (int64_t k = std::max<int64_t>(start, 0); k < std::min(start + size, extent); ++k) {
                next[i] += sums[(((i / inner / shape[axis] * extent) + k) * inner) + (i % inner)];
            }
        }
        sums = next;
    }
    return sums;
}

// `bound` is that of f32; narrower outputs add their rounding.
void expect_close(const TestTensor &out, const std::vector<long double> &expected, double bound) {
    const sylvite_dtype type = out.dtype();
    const double rounding = type == SYLVITE_F16 ? 0x1p-11 : type == SYLVITE_BF16 ? 0x1p-8 : 0;
    const double relative = type == SYLVITE_F64 ? 1e-14 : bound + rounding;
    ASSERT_EQ(out.count(), static_cast<int64_t>(expected.size()));
    for (int64_t i = 0; i < out.count(); ++i) {
        const auto exact = static_cast<double>(expected[i]);
        ASSERT_NEAR(out.value(i), exact, (relative * std::abs(exact)) + decode(1, type))
            << "element " << i;
    }
}

class Sums : public AtEachScale {
protected:
    TestTensor filled(TestTensor x, double lowest = -4) {
        x.fill_uniform(random_, lowest, 4);
        return x;
    }
    TestTensor dense(sylvite_dtype type, const Dims &shape, const std::vector<int> &order = {}) {
        return filled({type, shape, dense_strides(shape, order)});
    }
    TestTensor scattered(sylvite_dtype type, const Dims &shape, bool is_input = true) {
        return filled(TestTensor::with_random_layout(random_, type, shape, is_input));
    }

    // `spans` cover the last axes.
    void expect_sqsum(const TestTensor &x, std::vector<Span> spans, bool square = true) {
        SCOPED_TRACE(x.describe() + ", window " + std::to_string(spans.back().size));
        SqsumOptions options;
        options.axis_count = static_cast<int32_t>(spans.size());
        options.square = square ? 1 : 0;
        for (size_t i = 0; i < spans.size(); ++i) {
            options.window[i] = spans[i].size;
            options.stride[i] = spans[i].stride;
            options.lead[i] = spans[i].lead;
        }
        const Tensor described = sqsum_describe(x, options);
        const TestTensor out(described.dtype, {described.shape, described.shape + described.rank},
                             {described.strides, described.strides + described.rank});
        run(
            x, out,
            [&](const Tensor &from, const Tensor &to) { sqsum(from, to, options, context()); }, 1);
        spans.insert(spans.begin(), x.shape().size() - spans.size(), Span{});
        expect_close(out, window_sums(x, spans, square), 2e-6);
    }

    // In place if `out` is null.
    static void expect_normalize(const TestTensor &x, const TestTensor *out,
                                 NormalizeOptions options, const TestTensor *scale = nullptr) {
        SCOPED_TRACE(x.describe() + ", axis " + std::to_string(options.axes[0]));
        const Dims shape = x.shape();
        std::vector<Span> spans(shape.size());
        Dims sum_shape = shape;
        for (int i = 0; i < options.axis_count; ++i) {
            spans[options.axes[i]] = {shape[options.axes[i]], shape[options.axes[i]], 0};
            sum_shape[options.axes[i]] = 1;
        }
        const std::vector<long double> sums = window_sums(x, spans, true);
        const Dims strides = dense_strides(shape);
        const Dims sum_strides = dense_strides(sum_shape);
        std::vector<long double> expected;
        for (int64_t i = 0; i < x.count(); ++i) {
            const auto index = [&](size_t axis) { return i / strides[axis] % shape[axis]; };
            int64_t at = 0;
            for (size_t axis = 0; axis < shape.size(); ++axis) {
                at += index(axis) % sum_shape[axis] * sum_strides[axis];
            }
            const long double eps = options.eps;
            const std::array norms = {std::sqrt(sums[at] + eps), std::max(std::sqrt(sums[at]), eps),
                                      std::sqrt(std::max(sums[at], eps))};
            expected.push_back(x.value(i) / norms[options.eps_mode] * options.scale *
                               (scale != nullptr ? scale->value(index(options.scale_axis)) : 1));
        }
        options.scale_vector = scale != nullptr ? scale->view() : nullptr;
        const OnDevice from(context(), x);
        if (out == nullptr) {
            normalize(from, from, options, context());
            from.fetch();
        } else {
            const OnDevice to(context(), *out);
            normalize(from, to, options, context());
            to.fetch();
        }
        expect_close(out != nullptr ? *out : x, expected, 4e-6);
    }

    static void expect_lrn(const TestTensor &x, const LrnOptions &options) {
        SCOPED_TRACE(x.describe() + ", size " + std::to_string(options.size) + ", beta " +
                     std::to_string(options.beta));
        const int64_t lead =
            options.lead == SYLVITE_LRN_CENTERED ? (options.size - 1) / 2 : options.lead;
        std::vector<Span> spans(x.shape().size());
        for (int i = 0; i < options.axis_count; ++i) {
            spans[options.axes[i]] = {options.size, 1, lead};
        }
        std::vector<long double> expected = window_sums(x, spans, true);
        const double gain = options.alpha / std::pow(options.size, options.axis_count);
        for (int64_t i = 0; i < x.count(); ++i) {
            expected[i] = x.value(i) * std::pow(options.k + (gain * expected[i]), -options.beta);
        }
        const TestTensor out(x.dtype(), x.shape(), x.strides());
        run(x, out,
            [&](const Tensor &from, const Tensor &to) { lrn(from, to, options, context()); });
        expect_close(out, expected, 4e-6);
    }

    static LrnOptions strong(LrnOptions options, double beta) {
        options.alpha = 2;
        options.beta = beta;
        return options;
    }

    Random random_{7};
};

TEST_P(Sums, SqsumOverSmallWindows) {
    for (const sylvite_dtype type : runnable_types()) {
        expect_sqsum(dense(type, {8, 23, 39}), {{2, 2, 0}, {2, 2, 0}});
    }
    expect_sqsum(dense(SYLVITE_F32, {8, 23, 39}), {{4, 4, 0}});
    expect_sqsum(dense(SYLVITE_F32, {4093}), {{4, 4, 0}});
    expect_sqsum(dense(SYLVITE_F32, {3, 21, 40}), {{3, 1, 1}, {3, 1, 1}});
    expect_sqsum(dense(SYLVITE_F32, {2, 9, 11, 8}, {0, 3, 1, 2}),
                 {{3, 2, 2}, {2, 2, 0}, {2, 5, 1}});
    expect_sqsum(filled({SYLVITE_F32, {6, 50}}, 0), {{16, 3, 40}}, false);
    expect_sqsum(dense(SYLVITE_F32, {5, 7}), {{1, 1, 0}});
    expect_sqsum(dense(SYLVITE_F32, {5, 7}), {{2, 1, int64_t{1} << 40}});
}

TEST_P(Sums, SqsumWithAnyStrides) {
    for (int trial = 0; trial < 25; ++trial) {
        Dims shape = random_shape(random_, trial % 6, 30);
        shape.insert(shape.end(), {random_int(random_, 4, 9), random_int(random_, 4, 9)});
        expect_sqsum(scattered(SYLVITE_F32, shape), {{2, 2, trial % 2}, {2, 2, trial % 3}});
    }
}

TEST_P(Sums, SqsumOverLongWindows) {
    for (const sylvite_dtype type : runnable_types()) {
        expect_sqsum(dense(type, {3, 1000}), {{1000, 1000, 0}});
    }
    expect_sqsum(dense(SYLVITE_F32, {2, 9001}), {{9001, 9001, 0}});
    expect_sqsum(dense(SYLVITE_F32, {300, 33}), {{300, 300, 0}, {1, 1, 0}});
    expect_sqsum(dense(SYLVITE_F32, {2, 130}), {{50, 1, 20}});
    expect_sqsum(scattered(SYLVITE_F32, {3, 40, 50}), {{40, 40, 0}, {50, 30, 7}});
}

TEST_P(Sums, SmallSquaresSurviveALargeOne) {
    TestTensor x(SYLVITE_F32, {70000});
    for (int64_t i = 0; i < x.count(); ++i) {
        x.set_value(i, i == 0 ? 1 : 0x1p-12);
    }
    expect_sqsum(x, {{x.count(), x.count(), 0}});
    expect_sqsum(TestTensor::of(SYLVITE_F32, {6}, {1e4, 1, 1, 1, 1, 1}), {{3, 1, 1}});
}

TEST_P(Sums, NormalizeInOnePass) {
    for (const sylvite_dtype type : runnable_types()) {
        for (const std::vector<int> &order : {std::vector<int>{}, kChannelsLast}) {
            const TestTensor x = dense(type, {2, 30, 5, 6}, order);
            const TestTensor scale = dense(SYLVITE_F32, {30});
            expect_normalize(x, nullptr, NormalizeOptions(), &scale);
        }
    }
    expect_normalize(dense(SYLVITE_F16, {9, 31}), nullptr, NormalizeOptions());
    expect_normalize(dense(SYLVITE_F32, {5, 768}), nullptr, NormalizeOptions());
    expect_normalize(dense(SYLVITE_F32, {1, 90, 19}), nullptr, NormalizeOptions());
    if (GetParam() == Scale::kAsItIs) {
        EXPECT_STREQ(sylvite_last_kernel(), "normalize_f32_vulkan");
    }
}

TEST_P(Sums, NormalizeOverSeveralAxesWithAnyStrides) {
    for (int trial = 0; trial < 12 && can_run(float_types()[trial / 3]); ++trial) {
        const Dims shape = {3, 4, 2, 4};
        NormalizeOptions options =
            trial % 2 == 0 ? NormalizeOptions({1}) : NormalizeOptions({3, 1});
        options.scale = -1.5;
        options.scale_axis = trial % 4;
        const TestTensor scale = scattered(float_types()[trial / 3], {shape[options.scale_axis]});
        const TestTensor out = scattered(SYLVITE_F32, shape, false);
        expect_normalize(scattered(SYLVITE_F32, shape), &out, options, &scale);
    }
    expect_normalize(dense(SYLVITE_BF16, {2, 190, 190}), nullptr, NormalizeOptions({1, 2}));
    if (can_run(SYLVITE_F64)) {
        expect_normalize(dense(SYLVITE_F64, {4, 3, 4}), nullptr, NormalizeOptions({0, 2}));
    }
}

TEST_P(Sums, NormalizeWithEachEpsAndAtTheEdgesOfF16) {
    for (const sylvite_eps_mode mode :
         {SYLVITE_EPS_ADD, SYLVITE_EPS_MAX_NORM, SYLVITE_EPS_MAX_SUM}) {
        NormalizeOptions options;
        options.eps_mode = mode;
        for (const double eps : {1e-4, 1e-60}) {
            options.eps = eps;
            expect_normalize(TestTensor::of(SYLVITE_F32, {2, 2}, {0.003, 0.004, 0, 0}), nullptr,
                             options);
        }
    }
    expect_normalize(TestTensor::of(SYLVITE_F16, {2, 5}, {256, 256, 256, 256, 256, 0, 0, 0, 0, 0}),
                     nullptr, NormalizeOptions());
}

TEST_P(Sums, LrnAcrossAndWithinChannels) {
    for (const sylvite_dtype type : runnable_types()) {
        expect_lrn(dense(type, {2, 13, 5, 7}), strong(LrnOptions(5), 0.75));
    }
    expect_lrn(dense(SYLVITE_F32, {2, 13, 4, 8}, kChannelsLast), strong(LrnOptions(5), 0.6));
    for (const sylvite_dtype type : {SYLVITE_F16, SYLVITE_F32}) {
        expect_lrn(dense(type, {2051, 7}), strong(LrnOptions(8), 0.75));
    }
    expect_lrn(dense(SYLVITE_F32, {2, 3, 9, 11}), strong(LrnOptions(3, {2, 3}), 0.75));
    expect_lrn(dense(SYLVITE_F32, {2, 30, 9}), strong(LrnOptions(61), 0.75));
    LrnOptions even = strong(LrnOptions(2), 1);
    even.lead = 1;
    expect_lrn(scattered(SYLVITE_F32, {3, 4, 5}, false), even);
}

TEST_P(Sums, LrnOverTheWholeRangeOfItsBase) {
    TestTensor x(SYLVITE_F32, {2000, 1});
    for (int64_t i = 0; i < x.count(); ++i) {
        x.set_value(i, std::exp2(random_real(random_, -55, 62)));
    }
    for (const double beta : {0.75, 0.5, 0.9375}) {
        LrnOptions options = strong(LrnOptions(1), beta);
        options.k = 1e-30;
        expect_lrn(x, options);
    }
}

SYLVITE_AT_EACH_SCALE(Sums);

using NonFinite = VulkanTest;

TEST_F(NonFinite, ReachOnlyTheWindowsThatHoldThem) {
    const TestTensor x = TestTensor::of(SYLVITE_F32, {3, 2}, {NAN, 1, INFINITY, 1, 3, 4});
    const TestTensor sums(SYLVITE_F32, {3, 1});
    sqsum(x, sums, SqsumOptions({2}), context());
    EXPECT_TRUE(std::isnan(sums.value(0)));
    EXPECT_EQ(sums.value(1), INFINITY);
    EXPECT_EQ(sums.value(2), 25);

    const TestTensor out(SYLVITE_F32, x.shape());
    const auto expect_spread = [&] {
        EXPECT_TRUE(std::isnan(out.value(1))) << sylvite_last_kernel();
        EXPECT_EQ(out.value(3), 0) << sylvite_last_kernel();
        EXPECT_TRUE(std::isfinite(out.value(5)));
    };
    normalize(x, out, NormalizeOptions(), context());
    expect_spread();
    for (const double beta : {0.75, 0.6, 2.0}) {
        LrnOptions options(3);
        options.beta = beta;
        lrn(x, out, options, context());
        expect_spread();
    }
}

TEST_F(NonFinite, ANanOfEitherSignSpreadsInF64) {
    if (!can_run(SYLVITE_F64)) {
        GTEST_SKIP() << "the device has no f64";
    }
    const TestTensor x = TestTensor::of(SYLVITE_F64, {2, 2}, {NAN, 1, -NAN, 1});
    const TestTensor out(SYLVITE_F64, x.shape());
    const auto expect_nans = [&] {
        for (const long double value : out.values()) {
            EXPECT_TRUE(std::isnan(value)) << sylvite_last_kernel();
        }
    };
    normalize(x, out, NormalizeOptions(), context());
    expect_nans();
    for (const double beta : {0.75, 0.6, 2.0}) {
        LrnOptions options(3);
        options.beta = beta;
        lrn(x, out, options, context());
        expect_nans();
    }
}

}  // namespace
}  // namespace sylvite::testing
