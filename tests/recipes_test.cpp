// What the families promise for every recipe: one order of additions, the whole range, and the same
// bits in every variant, thread count and batch.
#include <cmath>

#include "support/on_each_variant.h"
#include "support/recipe_cases.h"

namespace sylvite::testing {
namespace {

using Floats = std::vector<float>;
using Values = std::vector<double>;

// From the description in docs/architecture.md.
float sum_by_tree(const Floats &terms) {
    std::vector<std::pair<float, float>> parts;
    for (size_t part = 0; part < terms.size(); part += 4096) {
        std::array<float, 32> lanes{};
        for (size_t block = part; block < part + 4096; block += 256) {
            for (size_t lane = 0; lane < 32; ++lane) {
                float chain = 0;
                for (size_t at = block + lane; at < std::min(block + 256, terms.size()); at += 32) {
                    chain += terms[at];
                }
                lanes[lane] += chain;
            }
        }
        for (size_t half = 16; half > 0; half /= 2) {
            for (size_t lane = 0; lane < half; ++lane) {
                lanes[lane] += lanes[lane + half];
            }
        }
        parts.emplace_back(lanes[0], 0);
    }
    for (size_t width = 1; width < parts.size(); width *= 2) {
        for (size_t at = 0; at + width < parts.size(); at += 2 * width) {
            const auto [a, b] = std::pair(parts[at], parts[at + width]);
            const float sum = a.first + b.first;
            const auto lost = static_cast<float>(double{a.first} + b.first - sum);
            parts[at] = {sum, (a.second + b.second) + lost};
        }
    }
    return parts[0].first + parts[0].second;
}

void expect_near(const TestTensor &found, const Values &expected, double bound) {
    for (int64_t i = 0; i < found.count(); ++i) {
        EXPECT_NEAR(found.value(i), expected.at(i), bound * std::abs(expected[i]))
            << found.describe() << " at " << i;
    }
}

TestTensor row_of(sylvite_dtype type, const Values &values) {
    return TestTensor::of(type, {1, static_cast<int64_t>(values.size())}, values);
}

class Recipes : public OnEachVariant {
protected:
    TestTensor normalized(const TestTensor &x, double scale = 1) {
        NormalizeOptions options;
        options.scale = scale;
        options.eps = 0;
        TestTensor out(x.dtype(), x.shape());
        normalize(x, out, options, context);
        return out;
    }

    TestTensor response(const Values &values, int size, double alpha, double beta, double k = 1) {
        LrnOptions options(size);
        options.alpha = alpha;
        options.beta = beta;
        options.k = k;
        const TestTensor x = row_of(SYLVITE_F32, values);
        TestTensor out(SYLVITE_F32, x.shape());
        lrn(x, out, options, context);
        return out;
    }

    Random random_{14};
};

TEST_P(Recipes, EveryVariantAndThreadCountAgrees) {
    for (const CaseGroup group : kCaseGroups) {
        for_each_case(group, [&](RecipeCase &call) {
            call.run(call.views(), plainest);
            const std::vector<uint64_t> expected = call.take_results();
            call.run(call.views(), threaded);
            EXPECT_TRUE(call.take_results() == expected) << call.name;
        });
    }
    normalized(row_of(SYLVITE_F32, {1}));  // Some of those kernels have only one variant.
}

TEST_P(Recipes, RowsAndColumnsFollowTheTree) {
    for (const int64_t length : {25, 31, 33, 256, 300, 4096, 4097, 21000}) {
        for (const std::vector<int> &order : {std::vector{0, 1}, std::vector{1, 0}}) {
            TestTensor x(SYLVITE_F32, {9, length}, dense_strides({9, length}, order));
            x.fill_uniform(random_, -3, 3);
            const TestTensor sums(SYLVITE_F32, {9, 1});
            sqsum(x, sums, SqsumOptions({length}), context);
            for (int64_t row = 0; row < 9; ++row) {
                Floats squares;
                for (int64_t k = 0; k < length; ++k) {
                    const auto value = static_cast<float>(x.value((row * length) + k));
                    squares.push_back(value * value);
                }
                ASSERT_EQ(sums.value(row), sum_by_tree(squares)) << x.describe() << ", row " << row;
            }
        }
    }
}

TEST_P(Recipes, ARowsBitsDoNotDependOnItsBatch) {
    for (const int64_t length : {3, 40, 5000}) {
        TestTensor batch(SYLVITE_F32, {20, length});
        batch.fill_uniform(random_, -3, 3);
        batch.set_value(5 * length, 1e30);
        batch.set_value(7 * length, NAN);
        const TestTensor together = normalized(batch);
        for (const int64_t row : {4, 5, 6}) {
            const Values all = batch.values();
            const TestTensor alone =
                normalized(row_of(SYLVITE_F32, {&all[row * length], &all[(row + 1) * length]}));
            for (int64_t k = 0; k < length; ++k) {
                ASSERT_EQ(alone.bits(k), together.bits((row * length) + k))
                    << length << ", row " << row;
            }
        }
    }
}

TEST_P(Recipes, SquaresAndFactorsMayLeaveTheRange) {
    expect_near(normalized(row_of(SYLVITE_F64, {3e200, 4e200})), {0.6, 0.8}, 1e-15);
    expect_near(normalized(row_of(SYLVITE_F64, {3e-200, 4e-200})), {0.6, 0.8}, 1e-15);
    expect_near(normalized(row_of(SYLVITE_BF16, {2e19, -2e19})), {0.7071, -0.7071}, 0x1p-8);
    expect_near(normalized(row_of(SYLVITE_F32, {1e-30, 1e14}), 1e10), {1e-34, 1e10}, 4e-6);
    expect_near(response({1e20, 1, 1}, 3, 3, 0.5), {1, 1e-20, 1 / std::sqrt(3.0)}, 4e-6);
    expect_near(response({1e-16}, 1, 1e-12, 0.75, 0), {1e17}, 4e-6);
    expect_near(response({1e30, 1}, 3, 1e-4, 0), {double{1e30F}, 1}, 0);
    const TestTensor halves = row_of(SYLVITE_F16, {300, -300, 300, -300});
    rms_norm(halves, nullptr, halves, {}, context);
    expect_near(halves, {1, -1, 1, -1}, 0);
}

// Scaling x by a power of two scales these gradients by its inverse.
TEST_P(Recipes, GradientsMatchTheirFormulasAtAnyScale) {
    constexpr int kRows = 5;
    constexpr int kLength = 70;
    for (const int exponent : {0, 70, -70}) {
        TestTensor x(SYLVITE_F32, {kRows, kLength});
        TestTensor grad(SYLVITE_F32, x.shape());
        TestTensor weight(SYLVITE_F32, {kLength});
        x.fill_uniform(random_, std::ldexp(-1, exponent), std::ldexp(1, exponent));
        grad.fill_uniform(random_, -1, 1);
        weight.fill_uniform(random_, -1, 1);
        const TestTensor grad_x(SYLVITE_F32, x.shape());
        const TestTensor grad_weight(SYLVITE_F32, weight.shape());
        RmsNormOptions options;
        options.eps = 0;
        rms_norm_backward(grad, x, weight.view(), grad_x, grad_weight.view(), options, context);
        Values of_weight(kLength);
        for (int64_t first = 0; first < x.count(); first += kLength) {
            double squares = 0;
            double pull = 0;
            for (int k = 0; k < kLength; ++k) {
                squares += x.value(first + k) * x.value(first + k);
                pull += grad.value(first + k) * weight.value(k) * x.value(first + k);
            }
            const double factor = std::sqrt(kLength / squares);
            for (int k = 0; k < kLength; ++k) {
                const double direct = grad.value(first + k) * weight.value(k);
                EXPECT_NEAR(grad_x.value(first + k),
                            factor * (direct - (x.value(first + k) * pull / squares)),
                            4e-6 * factor);
                of_weight[k] += grad.value(first + k) * x.value(first + k) * factor;
            }
        }
        for (int k = 0; k < kLength; ++k) {
            EXPECT_NEAR(grad_weight.value(k), of_weight[k], 8e-6) << exponent;
        }
    }
}

SYLVITE_TEST_ON_EACH_VARIANT(Recipes);

}  // namespace
}  // namespace sylvite::testing
