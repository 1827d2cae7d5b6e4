#include <algorithm>
#include <cfloat>
#include <cmath>

#include "support/narrow_reference.h"
#include "support/on_each_variant.h"
#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

const std::vector<sylvite_dtype> kTypes = {SYLVITE_F64,  SYLVITE_F32,       SYLVITE_F16,
                                           SYLVITE_BF16, SYLVITE_F8_E4M3FN, SYLVITE_F8_E5M2};
const std::vector<sylvite_rounding> kRoundings = {SYLVITE_ROUND_NEAREST, SYLVITE_ROUND_TRUNCATE,
                                                  SYLVITE_ROUND_STOCHASTIC};

::testing::AssertionResult same_value(double actual, double expected) {
    if (std::isnan(expected)
            ? std::isnan(actual)
            : actual == expected && std::signbit(actual) == std::signbit(expected)) {
        return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << std::hexfloat << actual << " is not " << expected;
}

// Every value of a narrow type. For a wide one, the neighbours of what `to` holds and of its ties.
TestTensor hard_inputs(sylvite_dtype from, sylvite_dtype to, Random &random) {
    const size_t size = sylvite_dtype_size(from);
    TestTensor x(from, {size == 1 ? 256 : size == 2 ? 65536 / 7 : 6000});
    x.fill_random_bits(random);
    for (int64_t i = 0; size <= 2 && i < x.count(); ++i) {
        x.set_bits(i, size == 1 ? i : 7 * i);
    }
    const NarrowFormat format = NarrowFormat::of(to == SYLVITE_F64 ? SYLVITE_F32 : to);
    const std::vector<uint64_t> ends = {0, 1, format.largest - 1, format.largest};
    for (int64_t i = 0; size > 2 && i < x.count() - 1000; ++i) {
        const uint64_t code = i % 8 == 0 ? random_choice(random, ends) : random() % format.largest;
        const double low = format.as_finite(code);
        const double half = (format.as_finite(code + 1) - low) / 2;
        x.set_value(i, (low + (i % 3 == 0 ? 0 : half)) * (i % 5 < 2 ? -1 : 1));
        x.set_bits(i, x.bits(i) + random_int(random, -1, 1));
    }
    const std::vector<double> special = {0.0, -0.0, INFINITY, -INFINITY, NAN};
    for (size_t i = 0; size > 1 && i < special.size(); ++i) {
        x.set_value(x.count() - 1 - static_cast<int64_t>(i), special[i]);
    }
    return x;
}

class Convert : public OnEachVariant {
protected:
    void expect_converts(const TestTensor &x, const TestTensor *add, const TestTensor &out,
                         const ConvertOptions &options) {
        check(sylvite_convert(threaded, x.view(), add != nullptr ? add->view() : nullptr,
                              out.view(), &options));
        for (int64_t i = 0; i < x.count(); ++i) {
            double value = value_of(x, i);
            if (add != nullptr) {
                value = static_cast<float>(value) + static_cast<float>(value_of(*add, i));
            }
            const double expected =
                out.dtype() != SYLVITE_F64
                    ? NarrowFormat::of(out.dtype())
                          .rounded(value, options.rounding, options.saturate != 0,
                                   random_fraction(options.seed, options.offset + i))
                : options.saturate != 0 ? std::clamp(value, -DBL_MAX, DBL_MAX)
                                        : value;
            ASSERT_TRUE(same_value(value_of(out, i), expected))
                << std::hexfloat << value << " in " << x.describe() << " to " << out.describe()
                << ", rounding " << options.rounding << ", saturate " << options.saturate;
        }
        ASSERT_TRUE(out.gaps_untouched());
    }
};
SYLVITE_TEST_ON_EACH_VARIANT(Convert);

TEST_P(Convert, KnownOverflows) {
    const auto converted = [&](float value, sylvite_dtype type, bool saturate) {
        const TestTensor out(type, {});
        ConvertOptions options;
        options.saturate = saturate;
        convert(view(&value, {}), out, options, context);
        return out.bits(0);
    };
    EXPECT_EQ(converted(464, SYLVITE_F8_E4M3FN, false), 0x7EU);
    EXPECT_EQ(converted(465, SYLVITE_F8_E4M3FN, false), 0x7FU);
    EXPECT_EQ(converted(465, SYLVITE_F8_E4M3FN, true), 0x7EU);
    EXPECT_EQ(converted(61439, SYLVITE_F8_E5M2, false), 0x7BU);
    EXPECT_EQ(converted(61440, SYLVITE_F8_E5M2, false), 0x7CU);
}

TEST_P(Convert, EveryPairOfTypesInEveryMode) {
    Random random(1);
    for (const sylvite_dtype from : kTypes) {
        for (const sylvite_dtype to : kTypes) {
            const TestTensor x = hard_inputs(from, to, random);
            const TestTensor out(to, x.shape());
            const TestTensor plain(to, x.shape());
            for (int mode = 0; mode < 6; ++mode) {
                ConvertOptions options;
                options.rounding = kRoundings[mode / 2];
                options.saturate = mode % 2;
                options.seed = random();
                convert(x, plain, options, plainest);
                expect_converts(x, nullptr, out, options);
                ASSERT_EQ(out.all_bits(), plain.all_bits()) << x.describe() << out.describe();
            }
        }
    }
}

TEST_P(Convert, AnyLayoutAddendAndOffset) {
    Random random(2);
    for (int round = 0; round < 400; ++round) {
        const Dims shape = random_shape(random, static_cast<int>(round % 5), 700);
        const auto any = [&](bool is_input) {
            const sylvite_dtype type = random_choice(random, kTypes);
            TestTensor tensor = TestTensor::with_random_layout(random, type, shape, is_input);
            if (is_input) {
                type == SYLVITE_F64 || type == SYLVITE_F32 ? tensor.fill_uniform(random, -500, 500)
                                                           : tensor.fill_random_bits(random);
            }
            return tensor;
        };
        ConvertOptions options;
        options.rounding = random_choice(random, kRoundings);
        options.saturate = round % 7 == 0;
        options.seed = random();
        // The index carries into its high word, or wraps, within most of these tensors.
        options.offset =
            (random_choice<uint64_t>(random, {0, 1, random()}) << 32) - (random() % 100);
        const TestTensor x = any(true);
        const TestTensor add = any(true);
        expect_converts(x, round % 2 == 0 ? &add : nullptr, any(false), options);
    }
}

TEST_P(Convert, UpdatesWeightsInPlaceAsToBf16Would) {
    Random random(3);
    TestTensor weights(SYLVITE_BF16, {100003});
    TestTensor step(SYLVITE_F32, weights.shape());
    TestTensor wide(SYLVITE_F32, weights.shape());
    weights.fill_uniform(random, -1, 1);
    step.fill_uniform(random, -1e-3, 1e-3);
    convert(weights, wide, {}, context);
    ConvertOptions options;
    ToBf16Options same;
    options.rounding = same.rounding = SYLVITE_ROUND_STOCHASTIC;
    options.seed = same.seed = random();
    options.offset = same.offset = 77;
    const TestTensor expected(SYLVITE_BF16, weights.shape());
    expect_converts(weights, &step, expected, options);

    add_and_convert(weights, step, weights, options, threaded);
    EXPECT_EQ(weights.all_bits(), expected.all_bits());
    add_to_bf16(wide, step, weights, same, threaded);
    EXPECT_EQ(weights.all_bits(), expected.all_bits());
    expect_converts(step, nullptr, expected, options);
    to_bf16(step, weights, same, threaded);
    EXPECT_EQ(weights.all_bits(), expected.all_bits());
}

// ---- Block formats ----

// The tensors of one call, and which block each element is in.
struct Blocked {
    Blocked(const Dims &whole, const QuantizeOptions &options) : data(whole), scales(whole) {
        const bool mx = options.format != SYLVITE_FORMAT_FP8;
        Dims sides(whole.size(), 1);
        for (size_t back = 1; back <= (mx ? 1U : 2U); ++back) {
            const size_t axis = whole.size() - back;
            const int64_t given = back == 1 ? options.block_columns : options.block_rows;
            sides[axis] = mx ? 32 : given == 0 ? 128 : given < 0 ? whole[axis] : given;
            scales[axis] = (whole[axis] + sides[axis] - 1) / sides[axis];
        }
        data.back() /= options.format == SYLVITE_FORMAT_MXFP4 ? 2 : 1;
        const Dims strides = dense_strides(whole);
        const Dims scale_strides = dense_strides(scales);
        block_of.resize(element_count(whole));
        for (size_t i = 0; i < block_of.size(); ++i) {
            for (size_t axis = 0; axis < whole.size(); ++axis) {
                block_of[i] += i / strides[axis] % whole[axis] / sides[axis] * scale_strides[axis];
            }
        }
    }

    Dims data, scales, block_of;
};

double expected_scale(double largest, sylvite_dtype type, sylvite_format format) {
    if (!std::isfinite(largest)) {
        return NAN;
    }
    if (format == SYLVITE_FORMAT_FP8) {
        const double quotient = std::clamp<double>(largest / 448, 0x1p-149, FLT_MAX);
        return largest == 0                                  ? 1
               : type == SYLVITE_F64 || quotient == 0x1p-149 ? static_cast<float>(quotient)
                                                             : static_cast<float>(largest) / 448;
    }
    const int spare = format == SYLVITE_FORMAT_MXFP8 ? 8 : 2;
    return std::ldexp(1.0,
                      largest == 0 ? -127 : std::clamp(std::ilogb(largest) - spare, -127, 127));
}

class Quantize : public OnEachVariant {
protected:
    // Blocks get magnitudes from the whole range, and some are zeros or hold what is not finite.
    void fill(TestTensor &x, const Blocked &blocked) {
        const int range = x.dtype() == SYLVITE_F16 ? 26 : 152;
        std::vector<double> sizes(element_count(blocked.scales));
        for (double &size : sizes) {
            const int64_t exponent = random() % 2 == 0 ? 0 : random_int(random, -range, range - 12);
            size = random() % 16 == 0 ? 0 : std::ldexp(1.0, static_cast<int>(exponent));
        }
        for (int64_t i = 0; i < x.count(); ++i) {
            x.set_value(i, std::pow(random_real(random, -1, 1), 3) * sizes[blocked.block_of[i]]);
        }
        for (size_t n = 0; n < sizes.size() / 16; ++n) {
            x.set_value(random_int(random, 0, x.count() - 1), n % 2 == 0 ? NAN : -INFINITY);
        }
    }

    void expect_round_trip(const Dims &shape, const QuantizeOptions &options, bool dense) {
        const Blocked blocked(shape, options);
        const auto make = [&](sylvite_dtype type, const Dims &dims) {
            return dense ? TestTensor(type, dims)
                         : TestTensor::with_random_layout(random, type, dims, false);
        };
        const bool mx = options.format != SYLVITE_FORMAT_FP8;
        const bool paired = options.format == SYLVITE_FORMAT_MXFP4;
        TestTensor x = make(random_choice(random, float_types()), shape);
        fill(x, blocked);
        const TestTensor data = make(paired ? SYLVITE_U8 : SYLVITE_F8_E4M3FN, blocked.data);
        const TestTensor scales = make(mx ? SYLVITE_U8 : SYLVITE_F32, blocked.scales);
        const TestTensor back = make(random_choice(random, float_types()), shape);
        SCOPED_TRACE(x.describe() + " " + data.describe() + " " + scales.describe() + " rounding " +
                     std::to_string(options.rounding));
        quantize(x, data, scales, options, plainest);
        const std::vector<uint64_t> plain = data.all_bits();
        quantize(x, data, scales, options, threaded);
        dequantize(data, scales, back, options, threaded);
        ASSERT_EQ(data.all_bits(), plain);
        ASSERT_TRUE(data.gaps_untouched() && scales.gaps_untouched() && back.gaps_untouched());

        std::vector<double> largest(scales.count());
        for (int64_t i = 0; i < x.count(); ++i) {
            double &own = largest[blocked.block_of[i]];
            own = std::max(own, std::isnan(x.value(i)) ? INFINITY : std::fabs(x.value(i)));
        }
        const NarrowFormat format = paired ? kE2m1 : NarrowFormat::of(SYLVITE_F8_E4M3FN);
        for (int64_t i = 0; i < x.count(); ++i) {
            const int64_t block = blocked.block_of[i];
            const auto code = static_cast<int>(scales.bits(block));
            const double scale = !mx           ? scales.value(block)
                                 : code == 255 ? NAN
                                               : std::ldexp(1.0, code - 127);
            ASSERT_TRUE(
                same_value(scale, expected_scale(largest[block], x.dtype(), options.format)));
            const double element =
                format.decode(paired ? (data.bits(i / 2) >> (i % 2 * 4)) & 0xF : data.bits(i));
            const auto rounded = [&](double slack) {
                return format.rounded(x.value(i) / scale * (1 + (mx ? 0 : slack)), options.rounding,
                                      true, random_fraction(options.seed, i));
            };
            ASSERT_TRUE(std::isnan(scale) || same_value(element, rounded(-0x1p-22)) ||
                        same_value(element, rounded(0x1p-22)))
                << element << " for " << x.value(i) / scale << " at " << i;
            const float product = static_cast<float>(element) * static_cast<float>(scale);
            ASSERT_TRUE(
                same_value(back.value(i), decode(encode(product, back.dtype()), back.dtype())));
        }
    }

    QuantizeOptions any_options(sylvite_format format) {
        QuantizeOptions options(format);
        options.rounding =
            random() % 2 == 0 ? SYLVITE_ROUND_NEAREST : random_choice(random, kRoundings);
        options.seed = random();
        return options;
    }

    Random random{4};
};
SYLVITE_TEST_ON_EACH_VARIANT(Quantize);

TEST_P(Quantize, Fp8InAnyBlocksAndLayout) {
    for (int round = 0; round < 150 && !HasFailure(); ++round) {
        QuantizeOptions options = any_options(SYLVITE_FORMAT_FP8);
        for (int64_t *side : {&options.block_rows, &options.block_columns}) {
            *side = random_choice<int64_t>(random, {-1, 1, 2, 5, 32, 40, 1000});
        }
        Dims shape = random_shape(random, round % 11, round % 11 > 3 ? 64 : 4);
        shape.push_back(random_int(random, 1, shape.size() > 3 ? 7 : 50));
        shape.push_back(random_int(random, 1, shape.size() > 4 ? 7 : 90));
        expect_round_trip(shape, options, round % 2 == 0);
    }
}

TEST_P(Quantize, Fp8InDefaultBlocks) {
    for (int round = 0; round < 6 && !HasFailure(); ++round) {
        expect_round_trip({128 + round, 256 + (17 * round)}, any_options(SYLVITE_FORMAT_FP8),
                          round < 4);
    }
}

TEST_P(Quantize, MxInAnyLayout) {
    for (int round = 0; round < 200 && !HasFailure(); ++round) {
        Dims shape = random_shape(random, round % 12, round % 50 == 1 ? 400 : 20);
        shape.push_back(32 * random_int(random, 1, 5));
        const sylvite_format format = round % 2 == 0 ? SYLVITE_FORMAT_MXFP8 : SYLVITE_FORMAT_MXFP4;
        expect_round_trip(shape, any_options(format), round % 5 < 3);
    }
}

TEST(QuantizeArguments, AreRefusedInTheCallersTerms) {
    const TestTensor x(SYLVITE_F32, {3, 64});
    const TestTensor data(SYLVITE_F8_E4M3FN, {3, 64});
    const TestTensor scale(SYLVITE_F32, {1, 1});
    const auto with = [&](const Tensor &in, const Tensor &scales, const QuantizeOptions &options) {
        return sylvite_quantize(nullptr, &in, data.view(), &scales, &options);
    };
    const QuantizeOptions mx(SYLVITE_FORMAT_MXFP8);
    EXPECT_TRUE(refused(with(x, scale, QuantizeOptions(3)), {"format is 3"}));
    EXPECT_TRUE(refused(with(x, scale, {SYLVITE_FORMAT_FP8, 0, 4}), {"block is (0, 4)"}));
    EXPECT_TRUE(refused(with(x, scale, {SYLVITE_FORMAT_MXFP8, 1, 16}), {"(1, 32)"}));
    EXPECT_TRUE(refused(with(x, scale, {SYLVITE_FORMAT_FP8, 2, 32}), {"scales", "(2, 2)"}));
    EXPECT_TRUE(refused(with(x, scale, mx), {"scales", "u8"}, SYLVITE_INVALID_TYPE));
    EXPECT_TRUE(refused(with(TestTensor(SYLVITE_F32, {3, 48}), scale, mx), {"multiple of 32"}));
    EXPECT_TRUE(refused(with(TestTensor(SYLVITE_F32, {64}), scale, {}), {"rank 1"}));
    EXPECT_TRUE(refused(with(x, view(x.view()->data, SYLVITE_F32, {1, 1}), {}), {"scales", "x"}));
    EXPECT_EQ(data.all_bits(), std::vector<uint64_t>(192, 0xFF));
}

}  // namespace
}  // namespace sylvite::testing
