#include "generators/operations/convert.h"

namespace sylvite::recipe {
namespace {

constexpr Type none = Type::none, f64 = Type::f64, f32 = Type::f32, f16 = Type::f16,
               bf16 = Type::bf16, e4m3fn = Type::e4m3fn, e5m2 = Type::e5m2;
const Types all = {f16, bf16, f32, f64, e4m3fn, e5m2};

// clang-format off
const Operation convert = with_offset(with_seed(with_rounding(map("convert")
    .doc("Rounds once to another float type. A NaN stays a NaN.")
    .input("x").types(all).same_shape()
    .input("add").types(all).same_shape().optional(0).keyword_only()
    .doc("An array of the same shape, summed with x in f32.")
    .output("out").types(all).positional())))
    .flag("saturate").doc("Clamps what is too large, infinities included, to the largest finite "
                          "value. Otherwise it becomes infinite, or NaN in float8_e4m3fn.")
    .declared_in("sylvite/convert.h", "sylvite_")
    // The types are those of x, add and out.
    .kernels_for({{f32, none, f16}, {f32, none, bf16}, {f32, none, f32}, {f32, none, f64},
                  {f16, none, f32}, {bf16, none, f32}, {e4m3fn, none, f32}, {e5m2, none, f32},
                  {bf16, none, f16}, {f16, none, bf16}, {e4m3fn, none, bf16}, {e5m2, none, bf16},
                  {f64, none, f32}, {f64, none, bf16}, {f64, none, f16}, {f64, none, f64},
                  {f32, f32, bf16}},
                 {{"rounding", 0}, {"saturate", 0}})
    .kernels_for({{f32, none, e4m3fn}, {f32, none, e5m2}, {bf16, none, e4m3fn}, {bf16, none, e5m2}},
                 {{"rounding", 0}})
    .kernels_for({{f32, none, bf16}, {bf16, f32, bf16}, {bf16, bf16, bf16}},
                 {{"rounding", 2}, {"saturate", 0}})
    .kernels_for({{f32, f32, f16}, {f32, f32, bf16}, {f32, f32, f32}, {f32, f32, e4m3fn},
                  {f32, f32, e5m2}})
    .kernels_for({{f64, f64, f16}, {f64, f64, bf16}, {f64, f64, f32}, {f64, f64, f64},
                  {f64, f64, e4m3fn}, {f64, f64, e5m2}}).rarely_run()
    .recipe([](Operands &in) {
        const Value x = select(in.is_given("add"), sum_in_f32(in["x"], in["add"]), in["x"]);
        return converted(in, x, in["saturate"]);
    });
// clang-format on

}  // namespace
}  // namespace sylvite::recipe
