#include "support/recipe_cases.h"

#include <algorithm>
#include <cmath>

namespace sylvite::testing {
namespace {

using Views = const std::vector<Tensor> &;
using Order = std::vector<int>;

constexpr sylvite_dtype kF16 = SYLVITE_F16, kBf16 = SYLVITE_BF16, kF32 = SYLVITE_F32,
                        kF64 = SYLVITE_F64;
const Order kChannelsLast = {0, 2, 3, 1};

TestTensor like(const TestTensor &model, sylvite_dtype type = 0) {
    return {type != 0 ? type : model.dtype(), model.shape(), model.strides()};
}

TestTensor described(const Tensor &view) {
    return {
        view.dtype, {view.shape, view.shape + view.rank}, {view.strides, view.strides + view.rank}};
}

class Cases {
public:
    explicit Cases(const std::function<void(RecipeCase &)> &visit) : visit_(visit) {}

    void rows() {
        for (const sylvite_dtype type : float_types()) {
            add_normalize(dense(type, {2, 30, 5, 6}), NormalizeOptions());
        }
        add_normalize(dense(kF32, {3, 3, 40, 9}), NormalizeOptions());
        add_normalize(dense(kF32, {1, 300, 19}), NormalizeOptions());
        add_normalize(dense(kF32, {2, 3, 50, 6}, kChannelsLast), NormalizeOptions());
        add_normalize(scattered(kF32, {3, 4, 5, 2, 3}), NormalizeOptions({0, 2, 4}));
        add_rms(dense(kF32, {600, 1}), kF32, false);
        add_rms(dense(kF32, {5, 777}), kF16, false);
        add_rms(dense(kBf16, {37, 576}), kBf16, true);
        add_rms(dense(kF16, {9, 31}), kF64, true);
    }

    void long_rows() {
        add_normalize(dense(kF32, {2, 9001}), NormalizeOptions());
        add_normalize(dense(kF32, {1, 4500, 9}), NormalizeOptions());
        add_normalize(dense(kBf16, {1, 370, 370}), NormalizeOptions({1, 2}));
    }

    void gradients() {
        for (const sylvite_dtype type : {kBf16, kF32, kF64}) {
            add_gradients(dense(type, {70, 96}));
        }
        add_gradients(dense(kF32, {0, 5}));
    }

    void windows() {
        for (const sylvite_dtype type : float_types()) {
            add_sqsum(dense(type, {3, 23, 39}), SqsumOptions({2, 2}));
            add_lrn(dense(type, {2, 13, 5, 7}), LrnOptions(5), 0.75);
        }
        add_sqsum(dense(kF32, {3, 21, 40}), SqsumOptions({3, 3}, {1, 1}, {1, 1}));
        add_sqsum(dense(kF32, {2, 9, 11, 8}), SqsumOptions({3, 2, 2}, {2, 2, 5}, {2, 0, 1}));
        add_sqsum(dense(kF16, {3, 1000}), SqsumOptions({1000}));
        add_sqsum(dense(kF32, {2, 30, 20}), SqsumOptions({30, 20}));
        add_sqsum(dense(kF32, {2, 130}), SqsumOptions({50}, {1}, {20}));
        add_sqsum(dense(kF32, {2, 300}), SqsumOptions({70}, {3}, {9}));
        add_sqsum(scattered(kF32, {2, 40, 50}), SqsumOptions({3, 40}, {1, 30}, {1, 70}));
        add_lrn(dense(kF32, {2, 13, 4, 8}, kChannelsLast), LrnOptions(4), 0.6);
        add_lrn(dense(kF32, {2, 3, 9, 11}), LrnOptions(3, {2, 3}), 1.5);
        add_lrn(dense(kF32, {2, 30, 9}), LrnOptions(61), 0.75);
    }

    // Some rows and windows need the wide graph, and their neighbours do not.
    void range() {
        const auto extreme = [&](sylvite_dtype type, const Dims &shape) {
            TestTensor x = dense(type, shape);
            const int reach = type == kF64 ? 900 : 90;
            for (int64_t i = 0; i < x.count(); ++i) {
                const int64_t row = i / shape.back();
                x.set_value(i, std::ldexp(x.value(i), row % 3 == 0   ? 0
                                                      : row % 3 == 1 ? reach
                                                                     : -reach));
            }
            return x;
        };
        NormalizeOptions tiny_eps;
        tiny_eps.eps = 0;
        for (const sylvite_dtype type : {kBf16, kF32, kF64}) {
            add_normalize(extreme(type, {7, 40}), tiny_eps);
        }
        add_normalize(extreme(kF32, {3, 20000}), tiny_eps);
        add_rms(extreme(kF32, {7, 96}), kF32, false);
        add_gradients(extreme(kF32, {2, 96}));
        add_lrn(extreme(kF32, {4, 13}), LrnOptions(5), 0.5);
        add_lrn(extreme(kF32, {2, 40}), LrnOptions(31), 0.5);
    }

    void conversions() {
        constexpr sylvite_dtype kE4m3 = SYLVITE_F8_E4M3FN, kE5m2 = SYLVITE_F8_E5M2;
        const std::vector<sylvite_dtype> all = {kF16, kBf16, kF32, kF64, kE4m3, kE5m2};
        int turn = 0;
        for (const sylvite_dtype from : all) {
            for (const sylvite_dtype to : all) {
                ConvertOptions options;
                options.rounding = turn % 5 < 3 ? SYLVITE_ROUND_NEAREST : (turn % 5) - 2;
                options.saturate = static_cast<int32_t>(turn++ % 4 == 1);
                options.seed = 0x123456789ABCDEF;
                options.offset = 0xFFFFFF00;
                TestTensor x(from, {4, 513 - (turn % 2)});
                x.fill_random_bits(random_);
                add(
                    "convert", 1, [=](Views t, auto *on) { convert(t[0], t[1], options, on); },
                    like(x, to), std::move(x));
            }
        }
        ConvertOptions update;
        update.rounding = SYLVITE_ROUND_STOCHASTIC;
        add(
            "add and convert", 2,
            [=](Views t, auto *on) { add_and_convert(t[0], t[1], t[2], update, on); },
            TestTensor(kBf16, {30, 20}), dense(kBf16, {30, 20}, {1, 0}), dense(kF32, {30, 20}));
        add_blocks(dense(kF32, {130, 200}), QuantizeOptions(SYLVITE_FORMAT_FP8));
        add_blocks(dense(kBf16, {9, 96}), QuantizeOptions(SYLVITE_FORMAT_MXFP8));
        QuantizeOptions nibbles(SYLVITE_FORMAT_MXFP4);
        add_blocks(dense(kF16, {9, 96}), nibbles);
        nibbles.rounding = SYLVITE_ROUND_STOCHASTIC;
        add_blocks(dense(kF32, {9, 64}, {1, 0}), nibbles);
    }

private:
    TestTensor filled(TestTensor x) {
        x.fill_uniform(random_, -4, 4);
        return x;
    }
    TestTensor dense(sylvite_dtype type, const Dims &shape, const Order &order = {}) {
        return filled({type, shape, dense_strides(shape, order)});
    }
    TestTensor scattered(sylvite_dtype type, const Dims &shape) {
        return filled(TestTensor::with_random_layout(random_, type, shape, false));
    }

    // The outputs are given first, so that they can be made like an input that is then moved.
    template <class... Tensors>
    void add(const std::string &name, size_t inputs, const RecipeCase::Run &run,
             Tensors &&...tensors) {
        RecipeCase own = {name, {}, inputs, run};
        (own.tensors.push_back(std::forward<Tensors>(tensors)), ...);
        std::rotate(own.tensors.begin(), own.tensors.end() - static_cast<int>(inputs),
                    own.tensors.end());
        for (const TestTensor &tensor : own.tensors) {
            own.name += " " + tensor.describe();
        }
        own.needs_f64 =
            own.tensors[0].dtype() == kF64 || (name == "convert" && own.tensors[1].dtype() == kF64);
        visit_(own);
    }

    void add_normalize(TestTensor x, NormalizeOptions options) {
        options.scale = 1.5;
        options.scale_axis = options.axes[0];
        const auto run = [=](Views t, sylvite_context *on) mutable {
            options.scale_vector = &t[1];
            normalize(t[0], t[2], options, on);
        };
        add("normalize", 2, run, like(x), std::move(x),
            dense(kF32, {x.shape()[options.scale_axis]}));
    }

    void add_rms(TestTensor x, sylvite_dtype weight, bool rounds_first) {
        RmsNormOptions options;
        options.round_before_weight = rounds_first ? 1 : 0;
        options.weight_offset = rounds_first ? 0 : 1;
        add(
            "add_rms_norm", 3,
            [=](Views t, auto *on) { add_rms_norm(t[0], t[1], t[2], t[3], t[4], options, on); },
            like(x), like(x), filled(like(x)), filled(like(x)), dense(weight, {x.shape().back()}));
        add(
            "rms_norm", 1, [=](Views t, auto *on) { rms_norm(t[0], nullptr, t[1], options, on); },
            like(x, kF32), std::move(x));
    }

    void add_gradients(const TestTensor &x) {
        const auto copy = [&] {
            TestTensor own = like(x);
            for (int64_t i = 0; i < x.count(); ++i) {
                own.set_bits(i, x.bits(i));
            }
            return own;
        };
        const Dims row = {x.shape().back()};
        add(
            "rms_norm_backward", 3,
            [](Views t, auto *on) { rms_norm_backward(t[0], t[1], t[2], t[3], t[4], {}, on); },
            like(x), TestTensor(x.dtype(), row), filled(like(x)), copy(), dense(x.dtype(), row));
        add(
            "normalize_backward", 2,
            [](Views t, auto *on) { normalize_backward(t[0], t[1], t[2], NormalizeOptions(), on); },
            like(x), filled(like(x)), copy());
        for (const int size : {5, 30}) {
            LrnOptions options(size);
            options.alpha = 2;
            options.beta = 0.5;
            add(
                "lrn_backward", 2,
                [=](Views t, auto *on) { lrn_backward(t[0], t[1], t[2], options, on); }, like(x),
                filled(like(x)), copy());
        }
    }

    void add_sqsum(TestTensor x, const SqsumOptions &options) {
        add(
            "sqsum", 1, [=](Views t, auto *on) { sqsum(t[0], t[1], options, on); },
            described(sqsum_describe(x, options)), std::move(x));
    }

    void add_lrn(TestTensor x, LrnOptions options, double beta) {
        options.alpha = 2;
        options.beta = beta;
        add(
            "lrn", 1, [=](Views t, auto *on) { lrn(t[0], t[1], options, on); }, like(x),
            std::move(x));
    }

    void add_blocks(TestTensor x, const QuantizeOptions &options) {
        Tensor data{};
        Tensor scales{};
        check(sylvite_quantize_describe(x.view(), &data, &scales, &options));
        TestTensor bytes = described(data);
        TestTensor factors = described(scales);
        quantize(x, bytes, factors, options);
        add(
            "dequantize", 2, [=](Views t, auto *on) { dequantize(t[0], t[1], t[2], options, on); },
            like(x), std::move(bytes), std::move(factors));
        add(
            "quantize", 1, [=](Views t, auto *on) { quantize(t[0], t[1], t[2], options, on); },
            described(data), described(scales), std::move(x));
    }

    const std::function<void(RecipeCase &)> &visit_;
    Random random_{14};
};

}  // namespace

std::vector<Tensor> RecipeCase::views() const { return {tensors.begin(), tensors.end()}; }

std::vector<uint64_t> RecipeCase::take_results() {
    std::vector<uint64_t> results;
    for (size_t n = input_count; n < tensors.size(); ++n) {
        TestTensor &output = tensors[n];
        const bool makes_nans =
            name.rfind("convert", 0) != 0 && output.dtype() >= kF16 && output.dtype() <= kF64;
        for (int64_t i = 0; i < output.count(); ++i) {
            results.push_back(makes_nans && std::isnan(output.value(i)) ? UINT64_MAX
                                                                        : output.bits(i));
            output.set_bits(i, UINT64_MAX);
        }
    }
    return results;
}

void for_each_case(CaseGroup group, const std::function<void(RecipeCase &)> &visit) {
    Cases cases(visit);
    switch (group) {
    case CaseGroup::kRows: return cases.rows();
    case CaseGroup::kLongRows: return cases.long_rows();
    case CaseGroup::kGradients: return cases.gradients();
    case CaseGroup::kWindows: return cases.windows();
    case CaseGroup::kRange: return cases.range();
    case CaseGroup::kConversions: return cases.conversions();
    }
}

}  // namespace sylvite::testing
