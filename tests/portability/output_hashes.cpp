// Prints the variant that runs, then a hash of each operation's outputs on fixed inputs. Every
// build for every CPU must print the same hashes.
//
// Inputs are made from integers alone, and each draw is a statement of its own, because maths
// libraries and the order in which compilers evaluate arguments both differ between targets.
#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <map>
#include <string>

#include "support/test_tensor.h"

namespace {

using namespace sylvite;
using namespace sylvite::testing;

std::map<std::string, uint64_t> hashes;

// QEMU 7 reads 16 bytes for x86's 8-byte conversions, and would fault on a page after the input.
constexpr Guard kGuard = Guard::kBefore;

// The payload and sign of a NaN made by arithmetic may differ.
enum class Nans : uint8_t { kAlike, kExact };

void record(const std::string &name, sylvite_dtype input, const TestTensor &out, Nans nans) {
    uint64_t &hash = hashes[name + "/" + sylvite_dtype_name(input)];
    for (int64_t i = 0; i < out.count(); ++i) {
        const bool blurred = nans == Nans::kAlike && std::isnan(out.value(i));
        hash = (hash ^ (blurred ? UINT64_MAX : out.bits(i))) * 0x9E3779B97F4A7C15 + 1;
        hash ^= hash >> 29;
    }
}

// Either sign, and magnitudes from 2^lowest to 2^highest.
TestTensor floats(Random &random, sylvite_dtype dtype, const Dims &shape, int lowest, int highest,
                  const std::vector<int> &order = {}) {
    TestTensor x(dtype, shape, dense_strides(shape, order), kGuard);
    for (int64_t i = 0; i < x.count(); ++i) {
        const auto significand = static_cast<double>(random() >> 11 | uint64_t{1} << 52);
        const auto exponent = static_cast<int>(random_int(random, lowest, highest - 1));
        x.set_value(i, std::ldexp(random() % 4 == 0 ? -significand : significand, exponent - 52));
    }
    return x;
}

TestTensor any_bits(Random &random, sylvite_dtype dtype, const Dims &shape,
                    const std::vector<int> &order = {}) {
    TestTensor x(dtype, shape, dense_strides(shape, order), kGuard);
    x.fill_random_bits(random);
    return x;
}

TestTensor like(const TestTensor &x) { return {x.dtype(), x.shape(), x.strides()}; }

const std::vector<std::vector<int>> kLayouts = {{0, 1, 2, 3}, {0, 2, 3, 1}};

void shuffles(Random &random) {
    for (const sylvite_dtype dtype : {SYLVITE_U8, SYLVITE_U16, SYLVITE_U32, SYLVITE_U64}) {
        for (const auto &layout : kLayouts) {
            const TestTensor x = any_bits(random, dtype, {2, 120, 3, 7}, layout);
            for (const int groups : {2, 3, 4, 5, 8, 60}) {
                ShuffleOptions options;
                options.groups = groups;
                const TestTensor out = like(x);
                shuffle(x, out, options);
                record("shuffle", dtype, out, Nans::kExact);
            }
        }
    }
}

void rearrangements() {
    Random random(2);
    for (const sylvite_dtype dtype : {SYLVITE_U8, SYLVITE_U16, SYLVITE_U32, SYLVITE_U64}) {
        for (const auto &layout : kLayouts) {
            const auto output = [&](const Dims &shape) {
                return TestTensor(dtype, shape, dense_strides(shape, layout));
            };
            const TestTensor x = any_bits(random, dtype, {1, 36, 6, 18}, layout);
            const TestTensor y = any_bits(random, dtype, {1, 36, 6, 18}, layout);
            const TestTensor joined = output({1, 72, 6, 18});
            concat_shuffle({x, y}, joined);
            record("concat_shuffle", dtype, joined, Nans::kExact);
            for (const int64_t r : {2, 3}) {
                const TestTensor wide = output({1, 36 / r / r, 6 * r, 18 * r});
                pixel_shuffle(x, wide, r);
                record("pixel_shuffle", dtype, wide, Nans::kExact);
                const TestTensor deep = output({1, 36 * r * r, 6 / r, 18 / r});
                pixel_unshuffle(x, deep, r);
                record("pixel_unshuffle", dtype, deep, Nans::kExact);
            }
        }
    }
}

void window_operations(const TestTensor &x, const TestTensor &scale) {
    for (SqsumOptions options : {SqsumOptions({4}), SqsumOptions({2, 2}), SqsumOptions({30}),
                                 SqsumOptions({3, 3}, {1, 1}, {1, 1}), SqsumOptions({37, 9, 35})}) {
        const Tensor needed = sqsum_describe(x, options);
        const TestTensor out(needed.dtype, {needed.shape, needed.shape + needed.rank});
        for (const int square : {0, 1}) {
            options.square = square;
            sqsum(x, out, options);
            record("sqsum", x.dtype(), out, Nans::kAlike);
        }
    }
    const TestTensor out = like(x);
    sylvite_eps_mode mode = 0;
    for (NormalizeOptions options :
         {NormalizeOptions({1}), NormalizeOptions({2, 3}), NormalizeOptions({1, 2, 3})}) {
        options.eps_mode = mode++;
        options.scale_vector = mode == 1 ? scale.view() : nullptr;
        normalize(x, out, options);
        record("normalize", x.dtype(), out, Nans::kAlike);
        const TestTensor grad_x = like(x);
        normalize_backward(out, x, grad_x, options);
        record("normalize_backward", x.dtype(), grad_x, Nans::kAlike);
    }
    for (LrnOptions options : {LrnOptions(5), LrnOptions(3, {2, 3})}) {
        for (const double beta : {0.75, 0.6}) {
            options.beta = beta;
            lrn(x, out, options);
            record("lrn", x.dtype(), out, Nans::kAlike);
            const TestTensor grad_x = like(x);
            lrn_backward(out, x, grad_x, options);
            record("lrn_backward", x.dtype(), grad_x, Nans::kAlike);
        }
    }
    RmsNormOptions channels({1});
    channels.eps = 0;
    const TestTensor other = like(x);
    const TestTensor third = like(x);
    const TestTensor of_scale = like(scale);
    for (const int rounds_first : {0, 1}) {
        channels.round_before_weight = rounds_first;
        rms_norm(x, scale.view(), out, channels);
        record("rms_norm", x.dtype(), out, Nans::kAlike);
        add_rms_norm(x, out, nullptr, other, third, channels);
        record("add_rms_norm", x.dtype(), other, Nans::kAlike);
        rms_norm_backward(out, x, scale.view(), other, of_scale.view(), channels);
        record("rms_norm_backward", x.dtype(), other, Nans::kAlike);
        record("rms_norm_backward", x.dtype(), of_scale, Nans::kAlike);
    }
}

void sums(Random &random, sylvite_dtype dtype) {
    // The second range has squares, or in f16 values, that are subnormal.
    const int tiny = dtype == SYLVITE_F64 ? -530 : dtype == SYLVITE_F16 ? -22 : -72;
    const TestTensor scale = floats(random, dtype, {37}, -1, 1);
    for (const int lowest : {-3, tiny}) {
        for (const auto &layout : kLayouts) {
            window_operations(floats(random, dtype, {1, 37, 9, 35}, lowest, lowest + 9, layout),
                              scale);
        }
    }
}

void powers_of(const TestTensor &x, const TestTensor &y, const TestTensor &n) {
    const TestTensor out = like(x);
    const auto keep = [&](const char *name) { record(name, x.dtype(), out, Nans::kAlike); };
    sylvite::pow(x, y, out);
    keep("pow");
    sylvite::pow(x, y, out, PowOptions(SYLVITE_ACCURACY_HIGH));
    keep("pow_high");
    for (const double number : {2.2, 2.0, 0.5, -1.0}) {
        sylvite::pow(x, number, out);
        keep("pow_scalar_exponent");
    }
    sylvite::pow(2.2, y, out);
    keep("pow_scalar_base");
    powr(x, y, out);
    keep("powr");
    pown(x, n, out);
    keep("pown");
    rootn(x, n, out);
    keep("rootn");
}

void powers(Random &random, sylvite_dtype dtype) {
    const Dims shape = {3001};
    TestTensor n(SYLVITE_I32, shape, {}, kGuard);
    for (int64_t i = 0; i < n.count(); ++i) {
        n.set_bits(i, random_int(random, -20, 20));
    }
    const TestTensor moderate = floats(random, dtype, shape, -4, 3);
    const TestTensor wild = any_bits(random, dtype, shape);
    powers_of(floats(random, dtype, shape, -10, 10), moderate, n);
    powers_of(wild, moderate, n);
    powers_of(moderate, wild, n);
}

void narrow_floats(Random random) {
    const Dims shape = {131, 160};
    for (const sylvite_dtype dtype : float_types()) {
        const TestTensor x = floats(random, dtype, shape, -20, 12);
        const TestTensor back(dtype, shape);
        for (const sylvite_rounding rounding : {SYLVITE_ROUND_NEAREST, SYLVITE_ROUND_STOCHASTIC}) {
            ConvertOptions options;
            options.rounding = rounding;
            options.seed = random();
            for (const sylvite_dtype type : {SYLVITE_BF16, SYLVITE_F8_E4M3FN, SYLVITE_F8_E5M2}) {
                const TestTensor narrow(type, shape, {}, kGuard);
                convert(x, narrow, options);
                record("convert", dtype, narrow, Nans::kExact);
                convert(narrow, back);
                record("convert", dtype, back, Nans::kAlike);
            }
            for (const sylvite_format format : {SYLVITE_FORMAT_FP8, SYLVITE_FORMAT_MXFP4}) {
                const bool mx = format != SYLVITE_FORMAT_FP8;
                const TestTensor data(mx ? SYLVITE_U8 : SYLVITE_F8_E4M3FN, {131, mx ? 80 : 160}, {},
                                      kGuard);
                const TestTensor scales(mx ? SYLVITE_U8 : SYLVITE_F32,
                                        mx ? Dims{131, 5} : Dims{2, 2});
                QuantizeOptions blocks(format);
                blocks.rounding = rounding;
                blocks.seed = options.seed;
                quantize(x, data, scales, blocks);
                dequantize(data, scales, back, blocks);
                record("quantize", dtype, data, Nans::kExact);
                record("quantize", dtype, scales, Nans::kExact);
                record("dequantize", dtype, back, Nans::kExact);
            }
        }
    }
}

void conversions(Random &random) {
    const Dims shape = {20001};
    const TestTensor narrow(SYLVITE_BF16, shape);
    for (const sylvite_dtype dtype : {SYLVITE_F16, SYLVITE_F32, SYLVITE_F64}) {
        const TestTensor x = any_bits(random, dtype, shape);
        const TestTensor tiny = floats(random, dtype, shape, -140, -110);
        for (int mode = 0; mode < 4; ++mode) {
            ToBf16Options options;
            options.rounding = mode % 2;
            options.subnormals = mode / 2;
            for (const TestTensor *input : {&x, &tiny}) {
                to_bf16(*input, narrow, options);
                record("to_bf16", dtype, narrow, Nans::kExact);
                if (dtype == SYLVITE_F32) {
                    add_to_bf16(*input, tiny, narrow, options);
                    record("add_to_bf16", dtype, narrow, Nans::kAlike);
                }
            }
        }
    }
    const TestTensor wide(SYLVITE_F32, shape);
    from_bf16(any_bits(random, SYLVITE_BF16, shape), wide);
    record("from_bf16", SYLVITE_BF16, wide, Nans::kExact);
}

void sorts(Random &random, sylvite_dtype index_type, bool coalesce) {
    constexpr int64_t kEntries = 20000;
    TestTensor indices(index_type, {kEntries, 3});
    for (int64_t i = 0; i < indices.count(); ++i) {
        indices.set_bits(i, random_int(random, -10, 10) * 100'000'007);
    }
    TestTensor values = floats(random, SYLVITE_F32, {kEntries}, -20, 20);
    if (coalesce) {
        // What follows the last entry is unspecified.
        for (int64_t i = coo_coalesce(indices, values.view()); i < kEntries; ++i) {
            values.set_bits(i, 0);
            for (int mode = 0; mode < 3; ++mode) {
                indices.set_bits(3 * i + mode, 0);
            }
        }
    } else {
        CooOptions options;
        options.stable = 1;
        coo_sort(indices, values.view(), options);
    }
    for (const TestTensor *part : {&indices, &values}) {
        record(coalesce ? "coo_coalesce" : "coo_sort", index_type, *part, Nans::kExact);
    }
}

}  // namespace

int main() {
    Random random(1);
    shuffles(random);
    rearrangements();
    for (const sylvite_dtype dtype : float_types()) {
        sums(random, dtype);
        powers(random, dtype);
    }
    narrow_floats(Random(2));
    conversions(random);
    const std::string kernel = sylvite_last_kernel();
    for (const sylvite_dtype index_type : {SYLVITE_I32, SYLVITE_I64}) {
        sorts(random, index_type, false);
        sorts(random, index_type, true);
    }
    std::printf("variant %s\n", kernel.substr(kernel.rfind('_') + 1).c_str());
    for (const auto &[name, hash] : hashes) {
        std::printf("%s %016" PRIx64 "\n", name.c_str(), hash);
    }
}
