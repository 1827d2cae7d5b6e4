// Kernels from sylvite_add_kernel beside the library, which the other suites hold to references.
#include <gtest/gtest.h>

#include <cmath>

#include "add_and_norm.h"
#include "add_floats.h"
#include "dither.h"
#include "lrn_pixels.h"
#include "lrn_planes.h"
#include "lrn_within_gradient.h"
#include "norm_gradients.h"
#include "normalize_deep.h"
#include "normalize_long.h"
#include "normalize_planes.h"
#include "normalize_rows.h"
#include "normalize_scheduled.h"
#include "normalize_short.h"
#include "pow_gamma.h"
#include "pow_negative_cube.h"
#include "pow_pairs.h"
#include "pow_root.h"
#include "pow_tiles.h"
#include "shuffle_pixels.h"
#include "sqsum_deep.h"
#include "sqsum_tiles.h"
#include "sum_sliding.h"
#include "support/test_tensor.h"
#include "truncate_doubles.h"
#include "unshuffle_planes.h"
#include "widen_halves.h"

namespace sylvite::testing {
namespace {

// Converts to whichever pointer a kernel's header declares.
struct Data {
    const TestTensor &tensor;
    template <class T> operator T *() const { return static_cast<T *>(tensor.view()->data); }
};

struct Case {
    sylvite_dtype type;
    Dims shape;
    bool channels_last = false;
    sylvite_dtype out_type = type;
    Dims out_shape = shape;
};

// Both functions take (x, y, out).
template <class Kernel, class Library>
void expect_agreement(const Case &test, const Kernel &kernel, const Library &library) {
    const std::vector<int> order =
        test.channels_last ? std::vector{0, 2, 3, 1} : std::vector<int>{};
    Random random(8);
    // The second time, one element calls for the wide form.
    for (const Guard guard : {Guard::kAfter, Guard::kBefore}) {
        TestTensor x(test.type, test.shape, dense_strides(test.shape, order), guard);
        TestTensor y(test.type, test.shape, dense_strides(test.shape, order), guard);
        const TestTensor out(test.out_type, test.out_shape, dense_strides(test.out_shape, order),
                             guard);
        const TestTensor expected(test.out_type, test.out_shape, out.strides());
        if (test.type == SYLVITE_U8) {
            x.fill_random_bits(random);
        } else {
            x.fill_uniform(random, 0.1, 5);
            y.fill_uniform(random, -3, 3);
            if (guard == Guard::kBefore && test.type != SYLVITE_F16) {
                x.set_value(x.count() / 2, 1e25);
            }
        }
        kernel(Data{x}, Data{y}, Data{out});
        library(x, y, expected);
        EXPECT_TRUE(out.gaps_untouched());
        EXPECT_EQ(out.all_bits(), expected.all_bits());
    }
}

template <class In, class Out, class Options>
void expect_agreement(const Case &test, void (*kernel)(const In *, Out *),
                      void (*library)(const Tensor &, const Tensor &, const Options &,
                                      sylvite_context *),
                      const std::common_type_t<Options> &options) {
    expect_agreement(
        test, [&](Data x, Data, Data out) { kernel(x, out); },
        [&](const Tensor &x, const Tensor &, const Tensor &out) {
            library(x, out, options, nullptr);
        });
}

TEST(FixedKernel, Shuffle) {
    ShuffleOptions options;
    options.groups = 2;
    expect_agreement({SYLVITE_U8, {1, 116, 28, 28}, true}, shuffle_pixels, shuffle, options);
    options = {};
    options.group_size = 2;
    options.backward = 1;
    expect_agreement({SYLVITE_F64, {2, 6, 7}}, unshuffle_planes, shuffle, options);
}

TEST(FixedKernel, Sqsum) {
    expect_agreement({SYLVITE_F16, {3, 9, 37}, false, SYLVITE_F32, {3, 5, 13}}, sqsum_tiles, sqsum,
                     SqsumOptions({2, 3}));
    SqsumOptions sliding({4}, {1}, {1});
    sliding.square = 0;
    expect_agreement({SYLVITE_F64, {5, 21}}, sum_sliding, sqsum, sliding);
}

TEST(FixedKernel, Normalize) {
    NormalizeOptions options;
    expect_agreement({SYLVITE_F32, {1, 3, 5, 7}, true}, normalize_short, normalize, options);
    expect_agreement({SYLVITE_F32, {2, 40, 7, 7}}, normalize_scheduled, normalize, options);
    options.eps = 9;
    options.eps_mode = SYLVITE_EPS_ADD;
    options.scale = 20;
    expect_agreement({SYLVITE_F32, {2, 7, 23, 23}}, normalize_planes, normalize, options);
    expect_agreement({SYLVITE_BF16, {11, 3, 31}}, normalize_rows, normalize,
                     NormalizeOptions({1, 2}));
}

TEST(FixedKernel, Lrn) {
    LrnOptions options(5);
    options.alpha = 0.5;
    expect_agreement({SYLVITE_F32, {2, 7, 5, 5}}, lrn_planes, lrn, options);
    options.size = 4;
    options.lead = 2;
    options.beta = 0.6;
    options.k = 2;
    expect_agreement({SYLVITE_F32, {1, 21, 2, 3}, true}, lrn_pixels, lrn, options);
}

TEST(FixedKernel, LongSumsAndVectors) {
    using T = const Tensor &;
    expect_agreement({SYLVITE_F32, {2, 13000}}, normalize_long, normalize, NormalizeOptions());
    expect_agreement({SYLVITE_F32, {2, 30, 41}, false, SYLVITE_F32, {2, 30, 11}}, sqsum_deep, sqsum,
                     SqsumOptions({14, 15}, {1, 4}, {3, 3}));
    TestTensor scale(SYLVITE_F16, {300});
    Random random(2);
    scale.fill_uniform(random, -2, 2);
    NormalizeOptions options;
    options.scale_vector = scale.view();
    expect_agreement(
        {SYLVITE_F32, {1, 300, 37}},
        [&](Data x, Data, Data out) { normalize_deep(x, Data{scale}, out); },
        [&](T x, T, T out) { normalize(x, out, options); });
}

TEST(FixedKernel, SeveralOutputs) {
    using T = const Tensor &;
    Random random(2);
    TestTensor weight(SYLVITE_BF16, {600});
    weight.fill_uniform(random, -2, 2);
    const TestTensor sum(SYLVITE_BF16, {5, 600});
    const TestTensor expected_sum(SYLVITE_BF16, {5, 600});
    RmsNormOptions options;
    options.round_before_weight = 1;
    expect_agreement(
        {SYLVITE_BF16, {5, 600}},
        [&](Data x, Data y, Data out) { add_and_norm(x, y, Data{weight}, out, Data{sum}); },
        [&](T x, T y, T out) {
            add_rms_norm(x, y, weight.view(), out, expected_sum, options);
            EXPECT_EQ(sum.all_bits(), expected_sum.all_bits());
        });

    TestTensor gain(SYLVITE_F32, {96});
    gain.fill_uniform(random, -2, 2);
    const TestTensor of_gain(SYLVITE_F32, {96});
    const TestTensor expected_of_gain(SYLVITE_F32, {96});
    expect_agreement(
        {SYLVITE_F32, {70, 96}},
        [&](Data x, Data grad, Data out) {
            norm_gradients(grad, x, Data{gain}, out, Data{of_gain});
        },
        [&](T x, T grad, T out) {
            rms_norm_backward(grad, x, gain.view(), out, expected_of_gain.view());
            EXPECT_EQ(of_gain.all_bits(), expected_of_gain.all_bits());
        });
}

TEST(FixedKernel, SumsOfSumsAndTheIndex) {
    using T = const Tensor &;
    LrnOptions within(3, {2, 3});
    within.alpha = 0.5;
    expect_agreement(
        {SYLVITE_F32, {1, 2, 9, 21}},
        [](Data x, Data grad, Data out) { lrn_within_gradient(grad, x, out); },
        [&](T x, T grad, T out) { lrn_backward(grad, x, out, within); });
    ConvertOptions options;
    options.rounding = SYLVITE_ROUND_STOCHASTIC;
    options.seed = 7;
    options.offset = 4294967200;
    expect_agreement(
        {SYLVITE_F32, {1, 5, 6, 7}, true, SYLVITE_F8_E4M3FN},
        [](Data x, Data, Data out) { dither(x, out); },
        [&](T x, T, T out) { convert(x, out, options); });
}

TEST(FixedKernel, LrnOfHugeSums) {
    LrnOptions options(4);
    options.lead = 2;
    options.alpha = 0.5;
    options.beta = 0.6;
    options.k = 2;
    const Dims shape = {1, 21, 2, 3};
    const Dims strides = dense_strides(shape, {0, 2, 3, 1});
    for (const double large : {3e9, 5e9, 1e15, 1e19, HUGE_VAL, double{NAN}}) {
        TestTensor x(SYLVITE_F32, shape, strides);
        Random random(6);
        x.fill_uniform(random, 1, 2);
        x.set_value(60, large);
        const TestTensor out(SYLVITE_F32, shape, strides);
        const TestTensor expected(SYLVITE_F32, shape, strides);
        lrn_pixels(Data{x}, Data{out});
        lrn(x, expected, options);
        for (int64_t i = 0; i < out.count(); ++i) {
            const double wanted = expected.value(i);
            ASSERT_TRUE(std::isnan(wanted) ? std::isnan(out.value(i))
                                           : out.bits(i) == expected.bits(i))
                << large << " at " << i;
        }
    }
}

TEST(FixedKernel, Pow) {
    expect_agreement({SYLVITE_F32, {3}}, pow_pairs,
                     [](const Tensor &x, const Tensor &y, const Tensor &out) { pow(x, y, out); });
    expect_agreement(
        {SYLVITE_F16, {77}}, [](Data x, Data, Data out) { pow_gamma(x, out); },
        [](const Tensor &x, const Tensor &, const Tensor &out) { pow(x, 2.2, out); });
}

// One unusual operand must be noticed wherever in a tile it lies, and spoil no neighbour.
TEST(FixedKernel, PowOfUnusualOperands) {
    const auto check = [](sylvite_dtype type, int64_t count, double exponent, const auto &kernel) {
        Random random(5);
        const std::vector<double> unusual = {-2, 0, -0.0, HUGE_VAL, NAN, 1e-40, 3e38};
        for (int64_t place = count - 1; place >= 0; place -= 7) {
            TestTensor x(type, {count});
            x.fill_uniform(random, 0.1, 5);
            x.set_value(place, unusual[place / 7 % unusual.size()]);
            const auto y = TestTensor::of(type, {count}, std::vector<double>(count, exponent));
            const TestTensor out(type, {count});
            const TestTensor expected(type, {count});
            kernel(x, y, out, expected);
            ASSERT_EQ(out.all_bits(), expected.all_bits()) << place;
        }
    };
    using T = const TestTensor &;
    check(SYLVITE_F32, 2501, 3, [](T x, T y, T out, T expected) {
        pow_tiles(Data{x}, Data{y}, Data{out});
        pow(x, y, expected);
    });
    check(SYLVITE_F64, 1100, 0, [](T x, T, T out, T expected) {
        pow_negative_cube(Data{x}, Data{out});
        pow(x, -3.0, expected);
    });
    check(SYLVITE_F16, 77, 0, [](T x, T, T out, T expected) {
        pow_gamma(Data{x}, Data{out});
        pow(x, 2.2, expected);
    });
    check(SYLVITE_F32, 77, 0, [](T x, T, T out, T expected) {
        pow_root(Data{x}, Data{out});
        pow(x, 0.5, expected);
    });
}

TEST(FixedKernel, Bf16) {
    ToBf16Options options;
    options.rounding = SYLVITE_ROUND_TRUNCATE;
    expect_agreement({SYLVITE_F64, {7, 11}, false, SYLVITE_BF16}, truncate_doubles, to_bf16,
                     options);
    expect_agreement(
        {SYLVITE_F32, {77}, false, SYLVITE_BF16}, add_floats,
        [](const Tensor &x, const Tensor &y, const Tensor &out) { add_to_bf16(x, y, out); });
    expect_agreement(
        {SYLVITE_BF16, {77}, false, SYLVITE_F32},
        [](Data x, Data, Data out) { widen_halves(x, out); },
        [](const Tensor &x, const Tensor &, const Tensor &out) { from_bf16(x, out); });
}

}  // namespace
}  // namespace sylvite::testing
