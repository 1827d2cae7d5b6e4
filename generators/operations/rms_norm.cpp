#include "sylvite/recipe.hpp"

namespace sylvite::recipe {
namespace {

// clang-format off
Declaration &with_weight(Declaration &declaration) {
    return declaration
        .vector("weight").optional(1).doc("It has the shape of the axes.")
        .option("eps", 1e-6, not_negative)
        .option("weight_offset", 0).doc("Added to the weight; 1 in Gemma.")
        .flag("round_before_weight").doc("Rounds to the type of x before the weight, as Llama and T5 do.")
        .declared_in("sylvite/rms_norm.h", "sylvite_", {"reserved"});
}
// clang-format on

Value inverse_rms(Operands &in, Value x) { return 1 / sqrt(mean(square(x)) + in["eps"]); }
Value weight(Operands &in) { return in["weight"] + in["weight_offset"]; }

// The element comes last unless it must be rounded first: x * factor alone could underflow.
Value times_normalized(Operands &in, Value other, Value x) {
    const Value factor = inverse_rms(in, x);
    return select(in["round_before_weight"], round_to(in.type("x"), x * factor) * other,
                  x * (factor * other));
}

// clang-format off
const Operation rms_norm = with_weight(along_axes("rms_norm")
    .doc("x / sqrt(mean(x^2) + eps) * (weight + weight_offset), with the mean over the axes.")
    .input("x"))
    .output("out").types(floats())
    .recipe([](Operands &in) { return times_normalized(in, weight(in), in["x"]); });

const Operation add_rms_norm = with_weight(along_axes("add_rms_norm")
    .doc("rms_norm of x + residual, and that sum, in one pass.")
    .input("x")
    .input("residual"))
    .output("out").types(floats())
    .output("sum")
    .options_of("rms_norm")
    .recipe([](Operands &in) {
        const Value sum = round_to(in.type("x"), in["x"] + in["residual"]);
        return Results{times_normalized(in, weight(in), sum), sum};
    });

const Operation rms_norm_backward = with_weight(along_axes("rms_norm_backward")
    .doc("The gradients of rms_norm with respect to x and the weight, given that of its result.")
    .input("grad").types(floats())
    .input("x").leading())
    .output("grad_x")
    .output("grad_weight").like("weight")
    .kernels_for({{Type::f16, Type::f16, Type::f32, Type::f16, Type::f32},
                  {Type::bf16, Type::bf16, Type::f32, Type::bf16, Type::f32},
                  Types(5, Type::f32), Types(5, Type::f64)})
    .options_of("rms_norm")
    .recipe([](Operands &in) {
        const Value factor = inverse_rms(in, in["x"]);
        const Value weighted = in["grad"] * weight(in);
        const Value slope = mean(weighted * in["x"]) * factor * factor * factor;
        const Value grad_x = in["grad"] * (factor * weight(in)) - in["x"] * slope;
        return Results{watching(maximum(abs(weighted)), grad_x),
                       sum_over_rows(times_normalized(in, in["grad"], in["x"]))};
    });
// clang-format on

}  // namespace
}  // namespace sylvite::recipe
