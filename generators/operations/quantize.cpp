// The block formats. A row is a block: runtime/ops/quantize.cpp runs these on views that make it
// so.
#include <cfloat>
#include <cmath>

#include "generators/math/arithmetic.h"
#include "generators/operations/convert.h"
#include "generators/recipe/signature.h"
#include "runtime/ops/block_formats.h"

namespace sylvite::recipe {
namespace {

using algorithms::Format;
using algorithms::u32;
using detail::function_of;
using Halide::Expr;
using Halide::Target;

constexpr Type f64 = Type::f64, f32 = Type::f32, f16 = Type::f16, bf16 = Type::bf16,
               e4m3fn = Type::e4m3fn, u8 = Type::u8;
constexpr int kScaleBias = 127;  // Of an MX scale, whose last code is its NaN.
constexpr uint32_t kNanScale = 255;

// In a block that is not finite every bit is set: a NaN, where the format has one.
Value element_bits(Operands &in, Format format, Value quotient, Value largest) {
    const Value fill =
        function_of("fill", Kind::word, {largest < INFINITY}, [](const Target &, const Exprs &of) {
            return select(of[0], u32(0), u32(0xFF));
        });
    return function_of("or", Kind::word,
                       {rounded_bits(in, format, quotient, detail::truth(true), false), fill},
                       [](const Target &, const Exprs &of) { return of[0] | of[1]; });
}

Results quantize_fp8_block(Operands &in) {
    const Value x = in["x"];
    const Value largest = maximum(abs(x));
    const Value exact = round_to(f32, min(max(largest / 448, 0x1p-149), FLT_MAX));
    const Value scale = select(largest < INFINITY, select(largest == 0, 1, exact), NAN);
    // A product with the reciprocal may be a place short of the quotient, which only rounding to
    // nearest forgives. `boost` keeps the reciprocal finite.
    const Value boost = select(scale < 0x1p-100, 0x1p64, 1);
    const Value quotient =
        is_never(!in.is("rounding", "nearest")) ? x * boost * (1 / (scale * boost)) : x / scale;
    return {element_bits(in, Format::kE4m3fn, quotient, largest), scale};
}

Results quantize_mx_block(Operands &in, Format format) {
    const Value largest = maximum(abs(in["x"]));
    const int spare = algorithms::encoding_of(format).largest_exponent();
    const Value scale =
        function_of("scale below " + std::to_string(spare), Kind::word, {largest},
                    [=](const Target &target, const Exprs &of) {
                        const algorithms::Arithmetic real(target, of[0].type());
                        const Expr exponent =
                            Halide::cast<uint32_t>(real.bits(of[0]) >> real.fraction_bits);
                        const Expr least = u32(real.bias() - kScaleBias + spare);
                        return select(exponent == u32((2 * real.bias()) + 1), u32(kNanScale),
                                      min(max(exponent, least) - least, u32(kNanScale - 1)));
                    });
    const Value inverse = function_of(
        "inverse of a scale", Kind::real, {scale, largest},
        [](const Target &target, const Exprs &of) {
            const algorithms::Arithmetic real(target, of[1].type());
            const Expr exponent = u32(real.bias() + kScaleBias) - min(of[0], u32(kNanScale - 1));
            return real.from_bits(cast(Halide::UInt(real.width), exponent) << real.fraction_bits);
        });
    return {element_bits(in, format, in["x"] * inverse, largest), scale};
}

Value mx_scale(Operands &in) {
    return function_of("scale", Kind::real, {in.bits("scales")},
                       [](const Target &, const Exprs &of) {
                           // The top bit of the fraction makes the subnormal 2^-127 at one end and
                           // a NaN at the other.
                           const Expr at_an_end = of[0] == u32(0) || of[0] == u32(kNanScale);
                           return algorithms::f32_from_bits(
                               (of[0] << 23) | select(at_an_end, u32(1 << 22), u32(0)));
                       });
}

Value e2m1_value(Value bits) {
    return function_of("e2m1", Kind::real, {bits}, [](const Target &target, const Exprs &of) {
        return algorithms::widen(target, Format::kE2m1, Halide::cast<uint8_t>(of[0]));
    });
}

Declaration &in_blocks(Declaration &declaration) {
    return with_seed(with_rounding(declaration))
        .unlisted()
        .declared_in("ops/block_formats.h", "sylvitek_")
        .options_of("block");
}

Declaration &quantizing(Declaration &declaration, Type data, Type scales) {
    return in_blocks(declaration.output("scales").types({scales}).per_row())
        .kernels_for({{f32, data, scales}, {bf16, data, scales}}, {{"rounding", 0}})
        .kernels_for({{f32, data, scales}})
        .kernels_for({{f64, data, scales}})
        .rarely_run();
}

Declaration &dequantizing(Declaration &declaration, Type data, Type scales) {
    return in_blocks(declaration.output("out").types(floats()))
        .kernels_for({{data, scales, f32}, {data, scales, bf16}});
}

// clang-format off
const Operation quantize_fp8 = quantizing(along_axes("quantize_fp8")
    .input("x").output("data").types({e4m3fn}), e4m3fn, f32)
    .recipe(quantize_fp8_block);

const Operation quantize_mxfp8 = quantizing(along_axes("quantize_mxfp8").row_length(SYLVITEK_MX_BLOCK)
    .input("x").output("data").types({e4m3fn}), e4m3fn, u8)
    .recipe([](Operands &in) { return quantize_mx_block(in, Format::kE4m3fn); });

const Operation quantize_mxfp4 = quantizing(along_axes("quantize_mxfp4").row_length(SYLVITEK_MX_BLOCK)
    .input("x").output("data").in_pairs(), u8, u8)
    .recipe([](Operands &in) { return quantize_mx_block(in, Format::kE2m1); });

const Operation dequantize_fp8 = dequantizing(along_axes("dequantize_fp8")
    .input("data").types({e4m3fn}).input("scales").types({f16, bf16, f32}).per_row(), e4m3fn, f32)
    .recipe([](Operands &in) { return in["data"] * in["scales"]; });

const Operation dequantize_mxfp8 = dequantizing(along_axes("dequantize_mxfp8").row_length(SYLVITEK_MX_BLOCK)
    .input("data").types({e4m3fn}).input("scales").types({u8}).per_row(), e4m3fn, u8)
    .recipe([](Operands &in) { return in["data"] * mx_scale(in); });

const Operation dequantize_mxfp4 = dequantizing(along_axes("dequantize_mxfp4").row_length(SYLVITEK_MX_BLOCK)
    .input("data").in_pairs().input("scales").types({u8}).per_row(), u8, u8)
    .recipe([](Operands &in) { return e2m1_value(in.bits("data")) * mx_scale(in); });

// The public functions, which choose among those.
Declaration &with_format(Declaration &declaration) {
    return with_seed(with_rounding(declaration.choice("format", {"fp8", "mxfp8", "mxfp4"}, "fp8")))
        .integer("block_rows", 0).integer("block_columns", 0)
        .declared_in("sylvite/convert.h", "sylvite_").options_of("quantize")
        .described_by_hand().unlisted();
}

const Operation quantize = detail::keep_insides(with_format(detail::special("quantize")
    .input("x").same_shape()
    .output("data").types({u8, e4m3fn})
    .output("scales").types({u8, f32})));

const Operation dequantize = detail::keep_insides(with_format(detail::special("dequantize")
    .input("data").types({u8, e4m3fn}).same_shape()
    .input("scales").types({u8, f16, bf16, f32}).same_shape()
    .output("out").types(floats())));
// clang-format on

}  // namespace
}  // namespace sylvite::recipe
