#include <cmath>
#include <iostream>

#include "application.h"

namespace sylvite::testing {
namespace {

class Bf16 : public AtEachScale {
protected:
    // Random bits, with many tiny exponents and many ties.
    void fill_awkwardly(TestTensor &x) {
        x.fill_random_bits(random_);
        for (int64_t i = 0; i < x.count() && x.dtype() != SYLVITE_F16; ++i) {
            const double tiny =
                std::ldexp(random_real(random_, -2, 2), random_int(random_, -152, -96));
            const uint64_t tie = x.dtype() == SYLVITE_F32 ? 0x8000 : uint64_t{1} << 44;
            if (i % 4 == 1) {
                x.set_value(i, tiny);
            } else if (i % 4 == 2) {
                x.set_bits(i, (x.bits(i) & ~((2 * tie) - 1)) + tie + (i % 3) - 1);
            } else if (i % 32 == 3) {
                x.set_bits(i, x.bits(i) | encode(INFINITY, x.dtype()));
            } else if (i % 32 == 7) {
                x.set_value(i, std::array<double, 4>{0.0, -0.0, INFINITY, -INFINITY}[i / 32 % 4]);
            }
        }
    }

    static ToBf16Options options_for(int mode) {
        ToBf16Options options;
        options.rounding = mode % 2;
        options.subnormals = mode / 2;
        return options;
    }

    Random random_{5};
};

TEST_P(Bf16, ConversionGivesTheBitsOfTheCpu) {
    for (const sylvite_dtype type : runnable_types({SYLVITE_F16, SYLVITE_F32, SYLVITE_F64})) {
        for (const auto &[count, mode] : std::vector<std::pair<int64_t, int>>{
                 {1, 0}, {255, 1}, {258, 2}, {8192, 0}, {5001, 3}}) {
            TestTensor x(type, {count});
            fill_awkwardly(x);
            const TestTensor out(SYLVITE_BF16, x.shape());
            const TestTensor expected(SYLVITE_BF16, x.shape());
            const ToBf16Options options = options_for(mode);
            to_bf16(x, expected, options);
            run(x, out, [&](const Tensor &from, const Tensor &to) {
                to_bf16(from, to, options, context());
            });
            for (int64_t i = 0; i < count; ++i) {
                ASSERT_EQ(out.bits(i), expected.bits(i))
                    << x.describe() << std::hex << " of " << x.bits(i);
            }
        }
    }
}

TEST_P(Bf16, AdditionKeepsSubnormals) {
    for (const int64_t count : {6000, 4001}) {
        TestTensor a(SYLVITE_F32, {count});
        TestTensor b(SYLVITE_F32, {count});
        fill_awkwardly(a);
        fill_awkwardly(b);
        for (int64_t i = 0; i < count; i += 7) {
            b.set_bits(i, (a.bits(i) ^ 0x80000000U) ^ random_int(random_, 0, 3));
        }
        const TestTensor out(SYLVITE_BF16, {count});
        const OnDevice addend(context(), b);
        run(a, out, [&](const Tensor &from, const Tensor &to) {
            add_to_bf16(from, addend, to, ToBf16Options(), context());
        });
        for (int64_t i = 0; i < count; ++i) {
            const float sum = static_cast<float>(a.value(i)) + static_cast<float>(b.value(i));
            ASSERT_TRUE(std::isnan(sum) ? std::isnan(out.value(i))
                                        : out.bits(i) == encode(sum, SYLVITE_BF16))
                << std::hex << a.bits(i) << " + " << b.bits(i) << " gave " << out.bits(i);
        }
    }
}

TEST_P(Bf16, EveryValueWidensExactly) {
    TestTensor x(SYLVITE_BF16, {65536});
    for (int64_t i = 0; i < x.count(); ++i) {
        x.set_bits(i, i);
    }
    const TestTensor out(SYLVITE_F32, x.shape());
    run(x, out, [&](const Tensor &from, const Tensor &to) { from_bf16(from, to, context()); }, 1);
    for (int64_t i = 0; i < x.count(); ++i) {
        ASSERT_EQ(out.bits(i), static_cast<uint64_t>(i) << 16);
    }
}

TEST_P(Bf16, AnyRankAndStridesOnTheDeviceAndOnTheHost) {
    for (int trial = 0; trial < 80; ++trial) {
        const Dims shape = random_shape(random_, trial % 13, 600);
        TestTensor x = TestTensor::with_random_layout(random_, SYLVITE_F32, shape, true);
        x.fill_uniform(random_, -9, 9);
        const TestTensor out = TestTensor::with_random_layout(random_, SYLVITE_BF16, shape, false);
        const auto convert = [&](const Tensor &from, const Tensor &to) {
            to_bf16(from, to, ToBf16Options(), context());
        };
        if (trial % 2 == 0) {
            run(x, out, convert, trial % 3);
        } else {
            convert(x, out);
        }
        for (int64_t i = 0; i < x.count(); ++i) {
            ASSERT_EQ(out.bits(i), encode(x.value(i), SYLVITE_BF16))
                << x.describe() << out.describe();
        }
        EXPECT_TRUE(out.gaps_untouched());
    }
}

SYLVITE_AT_EACH_SCALE(Bf16);

// In units of the last place of the exact result; infinite if one is special and they differ.
double ulps(double got, long double exact, sylvite_dtype type) {
    const double rounded = decode(encode(static_cast<double>(exact), type), type);
    if (!std::isfinite(rounded) || !std::isfinite(got) || exact == 0) {
        const bool same =
            std::isnan(rounded) ? std::isnan(got) : encode(got, type) == encode(rounded, type);
        return same ? 0 : INFINITY;
    }
    const uint64_t bits = encode(std::abs(rounded), type);
    const uint64_t below = bits > 0 && std::abs(rounded) >= std::abs(exact) ? bits - 1 : bits;
    return static_cast<double>(std::abs(got - exact) /
                               (decode(below + 1, type) - decode(below, type)));
}

class Pow : public VulkanTest {
protected:
    // Every pair of special values, then ordinary ones, then results over the whole range.
    std::pair<TestTensor, TestTensor> operands(sylvite_dtype type, int64_t count) {
        const double least = decode(1, type);
        const double most = decode(encode(INFINITY, type) - 1, type);
        std::vector<double> specials = {NAN};
        for (const double value :
             {0.0, least, 1.0 / 3, 0.5, 1.0, 2.0, 3.0, 8.0, 149.0, most, HUGE_VAL}) {
            specials.insert(specials.end(), {value, -value});
        }
        const auto kinds = static_cast<int64_t>(specials.size());
        TestTensor x(type, {count});
        TestTensor y(type, {count});
        x.fill_random_bits(random_);
        for (int64_t i = 0; i < count; ++i) {
            if (i < kinds * kinds) {
                x.set_value(i, specials[i / kinds]);
                y.set_value(i, specials[i % kinds]);
            } else if (i % 4 == 0) {
                x.set_value(i, -std::exp(random_real(random_, -2, 2)));
                y.set_value(i, static_cast<double>(random_int(random_, -9, 9)));
            } else {
                x.set_value(i, i % 4 == 1 ? random_real(random_, 0.6, 1.5) : std::abs(x.value(i)));
                y.set_value(i, random_real(random_, std::log(least), std::log(most)) /
                                   std::log(x.value(i)));
            }
        }
        return {std::move(x), std::move(y)};
    }

    double worst_error(sylvite_dtype type, sylvite_accuracy accuracy, int64_t count) {
        const auto [x, y] = operands(type, count);
        const TestTensor out(type, x.shape());
        const OnDevice exponent(context(), y);
        run(x, out, [&](const Tensor &from, const Tensor &to) {
            pow(from, exponent, to, PowOptions(accuracy), context());
        });
        double worst = 0;
        for (int64_t i = 0; i < count; ++i) {
            const double error =
                ulps(out.value(i), std::pow<long double>(x.value(i), y.value(i)), type);
            EXPECT_LE(error, 2) << std::hexfloat << x.value(i) << " ^ " << y.value(i) << " gave "
                                << out.value(i);
            worst = std::max(worst, error);
            if (error > 2) {
                break;
            }
        }
        return worst;
    }

    Random random_{3};
};

TEST_F(Pow, DefaultKeepsTheCpuBoundsAndAllSpecialCases) {
    EXPECT_LE(worst_error(SYLVITE_F16, SYLVITE_ACCURACY_DEFAULT, 20000), 0.51);
    EXPECT_LE(worst_error(SYLVITE_BF16, SYLVITE_ACCURACY_DEFAULT, 20000), 0.51);
    EXPECT_LE(worst_error(SYLVITE_F32, SYLVITE_ACCURACY_DEFAULT, 50000), 1);
    if (can_run(SYLVITE_F64)) {
        EXPECT_LE(worst_error(SYLVITE_F64, SYLVITE_ACCURACY_DEFAULT, 20000), 1);
    }
}

TEST_F(Pow, DISABLED_ReportsItsErrorsAndTheDriversArithmetic) {
    const auto &arithmetic = gpu().arithmetic;
    std::cout << gpu().info.name << ": fused f32 " << arithmetic.fused_f32 << ", fused f64 "
              << arithmetic.fused_f64 << ", exact f16 conversions " << arithmetic.exact_halves
              << ", keeps f32 subnormals " << arithmetic.keeps_subnormals_f32 << "\n";
    for (const sylvite_dtype type : runnable_types()) {
        std::cout << sylvite_dtype_name(type) << ": "
                  << worst_error(type, SYLVITE_ACCURACY_DEFAULT, 1000000) << " ULP\n";
    }
}

TEST_F(Pow, HighIsMetInF64AndRefusedOtherwise) {
    if (can_run(SYLVITE_F64)) {
        EXPECT_LE(worst_error(SYLVITE_F64, SYLVITE_ACCURACY_HIGH, 20000), 0.52);
    }
    const TestTensor x = TestTensor::of(SYLVITE_F32, {1}, {2});
    expect_error(SYLVITE_UNSUPPORTED, "accuracy is high",
                 [&] { pow(x, 3.0, x, PowOptions(SYLVITE_ACCURACY_HIGH), context()); });
    EXPECT_EQ(x.value(0), 2);
}

TEST_F(Pow, FastKeepsItsBound) {
    TestTensor x(SYLVITE_F32, {5000});
    x.fill_uniform(random_, -50, 50);
    const TestTensor out(SYLVITE_F32, x.shape());
    pow(x, -13.0, out, PowOptions(SYLVITE_ACCURACY_FAST), context());
    EXPECT_STREQ(sylvite_last_kernel(), "pow_f32_fast_vulkan");
    for (int64_t i = 0; i < x.count(); ++i) {
        ASSERT_LE(ulps(out.value(i), std::pow(x.value(i), -13.0), SYLVITE_F32), 256) << x.value(i);
    }
}

TEST_F(Pow, BroadcastsAndWorksInPlace) {
    for (const Scale scale : {Scale::kAsItIs, Scale::kSeveralItems, Scale::kTinyLimits}) {
        pretend(scale);
        TestTensor x = TestTensor::with_random_layout(random_, SYLVITE_F32, {5, 12, 37}, false);
        TestTensor y(SYLVITE_F32, {12, 1});
        x.fill_uniform(random_, 0.1, 9);
        y.fill_uniform(random_, -4, 4);
        const std::vector<double> before = x.values();
        const OnDevice both(context(), x, 3);
        pow(both, OnDevice(context(), y), both, PowOptions(), context());
        both.fetch();
        for (int64_t i = 0; i < x.count(); ++i) {
            ASSERT_LE(ulps(x.value(i), std::pow(before[i], y.value(i / 37 % 12)), SYLVITE_F32), 1);
        }
    }
}

TEST_F(Pow, TakesANumberForEitherOperand) {
    for (const sylvite_dtype type : runnable_types({SYLVITE_F16, SYLVITE_F64})) {
        const TestTensor x = TestTensor::of(type, {4}, {0, 1, 3, -2});
        pow(x, 3.0, x, PowOptions(), context());
        EXPECT_EQ(x.values(), (std::vector<double>{0, 1, 27, -8}));
    }
    const TestTensor y = TestTensor::of(SYLVITE_F32, {3}, {-149, 0, 10});
    pow(2.0, y, y, PowOptions(), context());
    EXPECT_EQ(y.values(), (std::vector<double>{0x1p-149, 1, 1024}));
}

TEST_F(Pow, RelativesAgreeWithTheCpu) {
    const auto [x, y] = operands(SYLVITE_F32, 2000);
    TestTensor n(SYLVITE_I32, x.shape());
    for (int64_t i = 0; i < n.count(); ++i) {
        n.set_bits(i, static_cast<uint32_t>(i % 9 == 0 ? random_() : random_int(random_, -5, 5)));
    }
    for (const auto function : {powr, pown, rootn}) {
        const TestTensor out(SYLVITE_F32, x.shape());
        const TestTensor expected(SYLVITE_F32, x.shape());
        const TestTensor &second = function == powr ? y : n;
        function(x, second, expected, PowOptions(), nullptr);
        function(x, second, out, PowOptions(), context());
        for (int64_t i = 0; i < x.count(); ++i) {
            ASSERT_LE(ulps(out.value(i), expected.value(i), SYLVITE_F32), 2)
                << sylvite_last_kernel() << std::hex << " of " << x.bits(i) << ", "
                << second.bits(i);
        }
    }
}

}  // namespace
}  // namespace sylvite::testing
