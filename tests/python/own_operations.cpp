// A user's operations, for test_load.py. Between them they have each kind of argument.
#include <sylvite/recipe.hpp>

namespace {

using namespace sylvite::recipe;

// clang-format off
const Operation blend = map("blend")
    .doc("Mixes two arrays.")
    .input("x").types({Type::f32})
    .input("y")
    .input("bias").optional(0).keyword_only()
    .option("share", 0.5, not_negative).positional().doc("How much of y to take.")
    .choice("mode", {"plain", "shifted"}, "plain")
    .unsigned_integer("shift").needed_by("mode", "shifted")
    .output("out")
    .recipe([](Operands &in) {
        const Value shift = select(in.is("mode", "shifted"), in["shift"], 0);
        return in["x"] + (in["y"] - in["x"]) * in["share"] + in["bias"] + shift;
    });

const Operation centre = along_axes("centre")
    .input("x").types({Type::f32})
    .flag("negate")
    .output("centred")
    .output("means").per_row().doc("One for each row.")
    .recipe([](Operands &in) {
        const Value middle = mean(in["x"]);
        return Results{select(in["negate"], middle - in["x"], in["x"] - middle), middle};
    });

const Operation grow = map("grow")
    .input("x").types({Type::f64})
    .output("out")
    .recipe([](Operands &in) { return exp(in["x"]); });
// clang-format on

}  // namespace
