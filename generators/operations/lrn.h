// What lrn shares with its gradient, its fixed shapes and sylvite::gen.
#pragma once

#include "sylvite/recipe.hpp"

namespace sylvite::recipe {

inline Declaration &options_of_lrn(Declaration &declaration) {
    // Then the base can cancel, or beta magnifies its roundings beyond the bound.
    const auto f32_falls_short = [](Operands &in) {
        return in["alpha"] < 0 || in["k"] < 0 || abs(in["beta"]) > 4;
    };
    return declaration.option("alpha", 1e-4)
        .option("beta", 0.75)
        .option("k", 1)
        .in_f64_when(f32_falls_short)
        .declared_in("sylvite/sqsum.h", "sylvite_", {"reserved"});
}

inline Value lrn_base(Operands &in) {
    return fma(in["alpha"] / in.count(), window_sum(square(in["x"])), in["k"]);
}

inline Value local_response(Operands &in) { return in["x"] * pow(lrn_base(in), -in["beta"]); }

}  // namespace sylvite::recipe
