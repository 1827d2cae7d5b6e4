#include <sylvite/recipe.hpp>

using namespace sylvite::recipe;

const Operation gate =
    map("gate")
        .input("x")
        .types({Type::f32})
        .input("y")
        .option("slope", 1)
        .output("out")
        .recipe([](Operands &in) { return fma(in["x"], in["slope"], 1) * in["y"]; });
