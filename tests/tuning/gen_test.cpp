// sylvite::gen, compiled just in time, beside the library, which the other suites hold to
// references. It uses each public name as people's generators do: add to it, but never change a
// use.
#include <gtest/gtest.h>

#include <sylvite/gen/algorithms.hpp>
#include <sylvite/gen/schedules.hpp>

#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

using gen::Format;
using Halide::Expr;
using Halide::Func;

constexpr int kWidth = 102;
constexpr int kRows = 3;

class Gen : public ::testing::Test {
protected:
    TestTensor random(sylvite_dtype type, double low, double high) {
        TestTensor tensor(type, {kRows, kWidth});
        tensor.fill_uniform(random_, low, high);
        return tensor;
    }

    static Halide::Buffer<> buffer_of(const TestTensor &tensor, Halide::Type type) {
        return Halide::Buffer<>(type, tensor.view()->data,
                                static_cast<int>(tensor.view()->shape[1]), kRows);
    }

    [[nodiscard]] Func func_of(const TestTensor &tensor, Format format) const {
        Func func;
        func(k, row) = buffer_of(tensor, gen::storage_type(format))(k, row);
        return func;
    }

    [[nodiscard]] TestTensor realized(const Expr &element, sylvite_dtype type,
                                      int width = kWidth) const {
        Func out;
        out(k, row) = element;
        gen::schedule_elementwise(out, target, Halide::Float(32), 1);
        TestTensor result(type, {kRows, width});
        out.realize(Halide::Realization({buffer_of(result, out.type())}), target);
        return result;
    }

    const Halide::Target target =
        Halide::get_host_target().with_feature(Halide::Target::StrictFloat);
    const Halide::Var k{"k"}, row{"row"};

private:
    Random random_{3};
};

TEST_F(Gen, Conversions) {
    TestTensor x(SYLVITE_F32, {kRows, kWidth});
    Random bits(4);
    x.fill_random_bits(bits);
    const Func in = func_of(x, Format::kF32);
    const TestTensor expected(SYLVITE_BF16, {kRows, kWidth});
    to_bf16(x, expected);
    EXPECT_EQ(realized(gen::narrow(target, Format::kBf16, in(k, row)), SYLVITE_BF16).all_bits(),
              expected.all_bits());
    const TestTensor pairs = realized(
        gen::to_bf16_pair(target, in(2 * k, row), in((2 * k) + 1, row)), SYLVITE_U32, kWidth / 2);
    EXPECT_EQ(std::memcmp(pairs.view()->data, expected.view()->data, size_t{2} * kRows * kWidth),
              0);

    ToBf16Options options;
    options.rounding = SYLVITE_ROUND_TRUNCATE;
    options.subnormals = SYLVITE_SUBNORMALS_FLUSH;
    to_bf16(x, expected, options);
    const Expr cut = gen::to_bf16(target, Format::kF32, in(k, row), gen::Rounding::kTruncate,
                                  gen::Subnormals::kFlush);
    EXPECT_EQ(realized(cut, SYLVITE_BF16).all_bits(), expected.all_bits());

    const TestTensor halves = random(SYLVITE_F16, -9, 9);
    const Expr wide = gen::widen(target, Format::kF16, func_of(halves, Format::kF16)(k, row));
    EXPECT_EQ(realized(wide, SYLVITE_F32).values(), halves.values());
}

TEST_F(Gen, Shuffle) {
    const TestTensor x = random(SYLVITE_F32, -1, 1);
    const TestTensor expected(SYLVITE_F32, {kRows, kWidth});
    ShuffleOptions options;
    options.groups = 3;
    shuffle(x, expected, options);
    const Func shuffled = gen::shuffle(func_of(x, Format::kF32), 0, kWidth, 3);
    EXPECT_EQ(realized(shuffled(k, row), SYLVITE_F32).all_bits(), expected.all_bits());
}

TEST_F(Gen, WindowSum) {
    const TestTensor x = random(SYLVITE_F16, -9, 9);
    const Func in = func_of(x, Format::kF16);
    const std::vector<Expr> window = {in(3 * k, row), in((3 * k) + 1, row), in((3 * k) + 2, row)};
    const TestTensor expected(SYLVITE_F32, {kRows, kWidth / 3});
    for (const gen::Terms terms : {gen::Terms::kSquares, gen::Terms::kValues}) {
        SqsumOptions options({3});
        options.square = terms == gen::Terms::kSquares;
        sqsum(x, expected, options);
        const Expr sum = gen::window_sum(target, Format::kF16, window, terms);
        EXPECT_EQ(realized(sum, SYLVITE_F32, kWidth / 3).all_bits(), expected.all_bits());
    }
}

TEST_F(Gen, Normalize) {
    const TestTensor x = random(SYLVITE_F32, -1, 1);
    const TestTensor expected(SYLVITE_F32, {kRows, kWidth});
    const TestTensor found(SYLVITE_F32, {kRows, kWidth});
    for (const auto &[mode, same] : {std::pair{gen::EpsMode::kAdd, SYLVITE_EPS_ADD},
                                     {gen::EpsMode::kMaxNorm, SYLVITE_EPS_MAX_NORM},
                                     {gen::EpsMode::kMaxSum, SYLVITE_EPS_MAX_SUM}}) {
        NormalizeOptions options;
        options.eps = 50;
        options.eps_mode = same;
        normalize(x, expected, options);

        const Func in = func_of(x, Format::kF32);
        gen::RowSums sums(target, Format::kF32, in, kWidth);
        Func out("out");
        out(k, row) = in(k, row) * gen::normalize_factor(sums(row), Halide::Float(32), 50, mode);
        gen::schedule_elementwise(out, target, Halide::Float(32));
        gen::schedule_row_sums(sums, {out, row});
        Halide::Pipeline pipeline(out);
        gen::prefetch_ahead(pipeline, {out.name()}, 512);
        pipeline.realize(Halide::Realization({buffer_of(found, out.type())}), target);
        EXPECT_EQ(found.all_bits(), expected.all_bits());
    }
}

TEST_F(Gen, RowSumsHaveTheRangeOfF64AndANanSpreads) {
    TestTensor x(SYLVITE_F32, {kRows, 16});
    for (int64_t i = 0; i < x.count(); ++i) {
        x.set_value(i, std::array<double, kRows>{0x1p100, 0x1p-100, NAN}[i / 16]);
    }
    const Func in = func_of(x, Format::kF32);
    const gen::RowSums sums(target, Format::kF32, in, 16);
    const TestTensor factors =
        realized(gen::normalize_factor(sums(row), Halide::Float(32), 0), SYLVITE_F32, 1);
    EXPECT_EQ(factors.value(0), 0x1p-102);
    EXPECT_EQ(factors.value(1), 0x1p98);
    EXPECT_TRUE(std::isnan(factors.value(2)));
}

TEST_F(Gen, ATinyEpsKeepsZerosZero) {
    using namespace gen;  // Which must make no name ambiguous.
    const auto x = TestTensor::of(SYLVITE_F32, {kRows, 1}, {0, 0, 0});
    const Expr zero = widen(target, Format::kF32, func_of(x, Format::kF32)(k, row));
    const Expr factor = normalize_factor(zero, storage_type(Format::kF32), 1e-50);
    EXPECT_EQ(realized(zero * factor, SYLVITE_F32, 1).values(), x.values());
}

TEST_F(Gen, Pow) {
    const TestTensor x = random(SYLVITE_F64, -1, 9);
    const TestTensor y = random(SYLVITE_F64, -9, 9);
    const TestTensor expected(SYLVITE_F64, {kRows, kWidth});
    pow(x, y, expected);
    const Expr power = gen::pow(target, Format::kF64, func_of(x, Format::kF64)(k, row),
                                func_of(y, Format::kF64)(k, row), gen::Accuracy::kDefault);
    EXPECT_EQ(realized(power, SYLVITE_F64).all_bits(), expected.all_bits());
}

TEST_F(Gen, Lrn) {
    const TestTensor x = random(SYLVITE_F32, -9, 9);
    const Func in =
        Halide::BoundaryConditions::constant_exterior(buffer_of(x, Halide::Float(32)), 0.0F);
    const Expr sum =
        gen::window_sum(target, Format::kF32, {in(k - 1, row), in(k, row), in(k + 1, row)});
    const TestTensor expected(SYLVITE_F32, {kRows, kWidth});
    for (const double beta : {0.75, 0.6}) {
        LrnOptions options(3);
        options.alpha = 0.5;
        options.beta = beta;
        options.k = 2;
        lrn(x, expected, options);
        const TestTensor found =
            realized(gen::lrn(target, Format::kF32, in(k, row), sum, 3, 0.5, beta, 2), SYLVITE_F32);
        for (int64_t i = 0; i < found.count(); ++i) {
            ASSERT_NEAR(found.value(i), expected.value(i), 2e-6 * std::abs(expected.value(i))) << i;
        }
    }
}

TEST_F(Gen, NamesAMisuse) {
    const auto message_of = [](const std::function<void()> &misuse) -> std::string {
        try {
            misuse();
        } catch (const Halide::CompileError &error) {
            return error.what();
        }
        return "";
    };
    const Expr one = 1.0F;
    const Halide::Target gpu = target.with_feature(Halide::Target::Vulkan);
    const std::vector<std::pair<std::function<void()>, std::string>> cases = {
        {[&] { gen::widen(Halide::get_host_target(), Format::kF32, one); }, "need strict_float"},
        {[&] { gen::widen(target, Format::kBf16, one); }, "stored as uint16"},
        {[&] { gen::pow(gpu, Format::kF32, one, one, gen::Accuracy::kFast); }, "needs an FMA"},
        {[&] { gen::lrn(target, Format::kF32, one, one, 5, 1, 2); }, "beta from 0 to 1"},
        {[&] { gen::lrn(target, Format::kF32, one, Expr(1.0), 5); }, "the sum is float64"},
        {[&] { gen::normalize_factor(one, Halide::Float(16)); }, "must be f32 or f64"},
        {[&] { gen::shuffle(lambda(k, k), 0, 6, 4); }, "must divide the 6 channels"},
        {[&] { gen::RowSums(target, Format::kF32, lambda(k, row, one), 15); }, "length is 15"},
    };
    for (const auto &[misuse, words] : cases) {
        EXPECT_NE(message_of(misuse).find(words), std::string::npos) << words;
    }
}

}  // namespace
}  // namespace sylvite::testing
