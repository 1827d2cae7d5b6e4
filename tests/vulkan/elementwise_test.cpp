#include <cmath>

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

}  // namespace
}  // namespace sylvite::testing
