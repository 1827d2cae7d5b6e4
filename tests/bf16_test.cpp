#include <cmath>
#include <cstring>
#include <numeric>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "support/on_each_variant.h"
#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

ToBf16Options modes(sylvite_rounding rounding, sylvite_subnormals subnormals) {
    ToBf16Options options;
    options.rounding = rounding;
    options.subnormals = subnormals;
    return options;
}

// The default comes last, as some of the others have only the plainest variant.
std::vector<ToBf16Options> all_modes() {
    return {modes(SYLVITE_ROUND_TRUNCATE, SYLVITE_SUBNORMALS_FLUSH),
            modes(SYLVITE_ROUND_TRUNCATE, SYLVITE_SUBNORMALS_KEEP),
            modes(SYLVITE_ROUND_NEAREST, SYLVITE_SUBNORMALS_FLUSH),
            modes(SYLVITE_ROUND_NEAREST, SYLVITE_SUBNORMALS_KEEP)};
}

// The sign and the first seven bits of the payload survive.
uint64_t expected_nan(uint64_t bits, sylvite_dtype source) {
    const int width = 8 * static_cast<int>(sylvite_dtype_size(source));
    const int fraction_bits = width == 16 ? 10 : width == 32 ? 23 : 52;
    return ((bits >> (width - 1)) << 15) | 0x7FC0 | ((bits >> (fraction_bits - 7)) & 0x7F);
}

uint64_t expected_bf16(uint64_t bits, sylvite_dtype source, const ToBf16Options &options) {
    double value = decode(bits, source);
    if (std::isnan(value)) {
        return expected_nan(bits, source);
    }
    if (options.subnormals == SYLVITE_SUBNORMALS_FLUSH && std::fabs(value) < 0x1p-126) {
        value = std::copysign(0.0, value);
    }
    const uint64_t nearest = encode(value, SYLVITE_BF16);
    const bool rounded_away = std::fabs(decode(nearest, SYLVITE_BF16)) > std::fabs(value);
    return options.rounding == SYLVITE_ROUND_TRUNCATE && rounded_away ? nearest - 1 : nearest;
}

class Bf16 : public OnEachVariant {
protected:
    void expect_converts(const TestTensor &x, const TestTensor &out, const ToBf16Options &options) {
        to_bf16(x, out, options, threaded);
        for (int64_t i = 0; i < x.count(); ++i) {
            ASSERT_EQ(out.bits(i), expected_bf16(x.bits(i), x.dtype(), options))
                << std::hex << x.bits(i) << " in " << x.describe() << " to " << out.describe();
        }
        ASSERT_TRUE(out.gaps_untouched());
    }

    uint64_t convert_one(uint32_t bits, const ToBf16Options &options = {}) {
        TestTensor x(SYLVITE_F32, {});
        const TestTensor out(SYLVITE_BF16, {});
        x.set_bits(0, bits);
        to_bf16(x, out, options, context);
        return out.bits(0);
    }

    // Calls visit(inputs, results) on blocks that cover all 2^32 inputs.
    template <class Visit> void sweep_f32(const ToBf16Options &options, const Visit &visit) {
        constexpr int64_t kBlock = 1 << 16;
        std::vector<uint32_t> inputs(kBlock);
        std::vector<uint16_t> results(kBlock);
        for (uint32_t top = 0; top < kBlock && !HasFailure(); ++top) {
            std::iota(inputs.begin(), inputs.end(), top << 16);
            to_bf16(view(inputs.data(), SYLVITE_F32, {kBlock}),
                    view(results.data(), SYLVITE_BF16, {kBlock}), options, context);
            visit(inputs, results);
        }
    }
};
SYLVITE_TEST_ON_EACH_VARIANT(Bf16);

TEST_P(Bf16, KnownValues) {
    const std::vector<std::pair<uint32_t, uint16_t>> cases = {
        {0x3F808000, 0x3F80}, {0x3F818000, 0x3F82}, {0x3E89CCD5, 0x3E8A}, {0x7F7FFFFF, 0x7F80},
        {0x7F800001, 0x7FC0}, {0x7FFFFFFF, 0x7FFF}, {0xFFA5EEAD, 0xFFE5}, {0x00400000, 0x0040}};
    for (const auto &[bits, expected] : cases) {
        EXPECT_EQ(convert_one(bits), expected) << std::hex << bits;
        float value = 0;
        std::memcpy(&value, &bits, sizeof value);
        EXPECT_EQ(sylvite_bf16_from_f32(value), expected) << std::hex << bits;
    }
    EXPECT_EQ(convert_one(0x00400000, modes(SYLVITE_ROUND_NEAREST, SYLVITE_SUBNORMALS_FLUSH)), 0U);
}

TEST_P(Bf16, EveryF32AroundEveryRoundingBoundary) {
    const std::vector<uint64_t> low_halves = {0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF};
    TestTensor x(SYLVITE_F32, {1 << 16, 6});
    for (int64_t i = 0; i < x.count(); ++i) {
        x.set_bits(i, (static_cast<uint64_t>(i / 6) << 16) | low_halves[i % 6]);
    }
    const TestTensor out(SYLVITE_BF16, x.shape());
    for (const ToBf16Options &options : all_modes()) {
        expect_converts(x, out, options);
    }
}

TEST_P(Bf16, EveryF16) {
    TestTensor x(SYLVITE_F16, {1 << 16});
    for (int64_t i = 0; i < x.count(); ++i) {
        x.set_bits(i, i);
    }
    for (const ToBf16Options &options : all_modes()) {
        expect_converts(x, TestTensor(SYLVITE_BF16, x.shape()), options);
    }
}

TEST_P(Bf16, F64RoundsOnce) {
    TestTensor x(SYLVITE_F64, {0x7F80, 2, 3});
    for (int64_t i = 0; i < x.count(); ++i) {
        // Each bf16, each midpoint after one, and their neighbours in f64.
        const uint64_t f32_bits = (static_cast<uint64_t>(i / 3) << 15) | ((i / 6 % 2ULL) << 31);
        x.set_bits(i, encode(decode(f32_bits, SYLVITE_F32), SYLVITE_F64) + (i % 3) - 1);
    }
    for (const ToBf16Options &options : all_modes()) {
        expect_converts(x, TestTensor(SYLVITE_BF16, x.shape()), options);
    }
}

TEST_P(Bf16, EveryBf16WidensExactly) {
    TestTensor x(SYLVITE_BF16, {1 << 16});
    for (int64_t i = 0; i < x.count(); ++i) {
        x.set_bits(i, i);
    }
    const TestTensor out(SYLVITE_F32, x.shape());
    from_bf16(x, out, threaded);
    for (int64_t i = 0; i < x.count(); ++i) {
        ASSERT_EQ(out.bits(i), static_cast<uint64_t>(i) << 16);
    }
}

TEST_P(Bf16, LengthsAroundEveryTileAgainstGuardPages) {
    Random random(1);
    for (const int64_t middle : {20, 64, 128, 512, 576, 1024, 1088}) {
        for (int64_t length = middle - 19; length <= middle + 19; ++length) {
            for (const Guard guard : {Guard::kBefore, Guard::kAfter}) {
                TestTensor x(SYLVITE_F32, {length}, {}, guard);
                x.fill_random_bits(random);
                const TestTensor out(SYLVITE_BF16, {length}, {}, guard);
                expect_converts(x, out, {});
                from_bf16(out, x, context);
                ASSERT_EQ(x.bits(length - 1), out.bits(length - 1) << 16);
                ASSERT_TRUE(x.gaps_untouched());
            }
        }
    }
}

TEST_P(Bf16, AnyShapeAndStrides) {
    Random random(2);
    for (int round = 0; round < 300 && !HasFailure(); ++round) {
        const Dims shape = random_shape(random, round % 13, round % 25 == 0 ? 200000 : 3000);
        const auto source =
            random_choice<sylvite_dtype>(random, {SYLVITE_F16, SYLVITE_F32, SYLVITE_F64});
        TestTensor x = TestTensor::with_random_layout(random, source, shape, true);
        x.fill_random_bits(random);
        const TestTensor out = TestTensor::with_random_layout(random, SYLVITE_BF16, shape, false);
        expect_converts(x, out, random_choice(random, all_modes()));
    }
    // Rare combinations have baseline code only, so the last call is one that has this variant's.
    EXPECT_EQ(convert_one(0x3F800000), 0x3F80);
}

TEST_P(Bf16, AddsInF32ThenConverts) {
    Random random(3);
    for (int round = 0; round < 100; ++round) {
        const Dims shape = random_shape(random, round % 4, 3000);
        TestTensor x = TestTensor::with_random_layout(random, SYLVITE_F32, shape, true);
        TestTensor add = TestTensor::with_random_layout(random, SYLVITE_F32, shape, true);
        const double range = round % 3 == 0 ? 3e-38 : 100;
        x.fill_uniform(random, -range, range);
        add.fill_uniform(random, -range, range);
        const TestTensor out = TestTensor::with_random_layout(random, SYLVITE_BF16, shape, false);
        const ToBf16Options options = random_choice(random, all_modes());
        add_to_bf16(x, add, out, options, context);
        for (int64_t i = 0; i < x.count(); ++i) {
            const uint64_t sum = encode(x.value(i) + add.value(i), SYLVITE_F32);
            ASSERT_EQ(out.bits(i), expected_bf16(sum, SYLVITE_F32, options)) << x.describe();
        }
    }
}

TEST_P(Bf16, DISABLED_EveryF32InEveryMode) {
    for (const ToBf16Options &options : all_modes()) {
        sweep_f32(options, [&](const auto &inputs, const auto &results) {
            // Within a block the right answer can change only after 0, 0x7FFF and 0x8000.
            for (const auto &[first, end] :
                 {std::pair{0, 1}, {1, 0x8000}, {0x8000, 0x8001}, {0x8001, 0x10000}}) {
                const uint64_t expected = expected_bf16(inputs[first], SYLVITE_F32, options);
                ASSERT_EQ(expected, expected_bf16(inputs[end - 1], SYLVITE_F32, options));
                ASSERT_EQ(std::count(results.begin() + first, results.begin() + end, expected),
                          end - first)
                    << std::hex << inputs[first];
            }
        });
    }
}

#if defined(__x86_64__)
[[gnu::target("avx512f,avx512bf16")]] bool
equals_instruction(const std::vector<uint32_t> &inputs, const std::vector<uint16_t> &results) {
    for (size_t i = 0; i < inputs.size(); i += 16) {
        const __m256bh converted = _mm512_cvtneps_pbh(_mm512_loadu_ps(&inputs[i]));
        if (std::memcmp(static_cast<const void *>(&converted), &results[i], sizeof converted) !=
            0) {
            return false;
        }
    }
    return true;
}

TEST_P(Bf16, DISABLED_FlushEqualsVcvtneps2bf16OnEveryF32) {
    if (!__builtin_cpu_supports("avx512bf16")) {
        GTEST_SKIP() << "this processor has no vcvtneps2bf16";
    }
    sweep_f32(modes(SYLVITE_ROUND_NEAREST, SYLVITE_SUBNORMALS_FLUSH),
              [](const auto &inputs, const auto &results) {
                  ASSERT_TRUE(equals_instruction(inputs, results)) << std::hex << inputs[0];
              });
}
#endif

TEST(Bf16Scalars, LimitsAndExactness) {
    EXPECT_EQ(sylvite_bf16_to_f32(SYLVITE_BF16_LOWEST), -0x1.FEp127F);
    EXPECT_EQ(sylvite_bf16_to_f32(SYLVITE_BF16_MAX), 0x1.FEp127F);
    EXPECT_TRUE(sylvite_bf16_is_exact(1.0078125F));
    EXPECT_FALSE(sylvite_bf16_is_exact(1.00390625F));
}

TEST(Bf16Arguments, AreRefusedByName) {
    const TestTensor f32(SYLVITE_F32, {4});
    const TestTensor longer(SYLVITE_F32, {5});
    const TestTensor out(SYLVITE_BF16, {4});
    const ToBf16Options rounding = modes(7, SYLVITE_SUBNORMALS_KEEP);
    const ToBf16Options subnormals = modes(SYLVITE_ROUND_NEAREST, -1);
    EXPECT_TRUE(refused(sylvite_to_bf16(nullptr, f32.view(), out.view(), &rounding),
                        {"rounding is 7", "truncate"}));
    EXPECT_TRUE(refused(sylvite_to_bf16(nullptr, f32.view(), out.view(), &subnormals),
                        {"subnormals is -1", "flush"}));
    EXPECT_TRUE(refused(sylvite_to_bf16(nullptr, out.view(), out.view(), nullptr),
                        {"x has type bf16"}, SYLVITE_INVALID_TYPE));
    EXPECT_TRUE(refused(sylvite_from_bf16(nullptr, f32.view(), f32.view()), {"x has type f32"},
                        SYLVITE_INVALID_TYPE));
    EXPECT_TRUE(
        refused(sylvite_add_to_bf16(nullptr, f32.view(), longer.view(), out.view(), nullptr),
                {"add has shape (5)", "(4)"}));
    EXPECT_EQ(out.all_bits(), std::vector<uint64_t>(4, 0xFFFF));
}

}  // namespace
}  // namespace sylvite::testing
