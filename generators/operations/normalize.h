// What normalize shares with its gradient, its fixed shapes and sylvite::gen.
#pragma once

#include "sylvite/recipe.hpp"

namespace sylvite::recipe {

// clang-format off
inline Declaration &options_of_normalize(Declaration &declaration) {
    return declaration
        .axis(1).required()
        .option("eps", 1e-12, not_negative).doc("Guards against small norms.")
        .choice("eps_mode", {"add", "max_norm", "max_sum"}, "max_norm")
        .doc("With S the sum of squares, the divisor is sqrt(S + eps) for 'add' (Caffe), max(sqrt(S), eps) "
             "for 'max_norm' (PyTorch) and sqrt(max(S, eps)) for 'max_sum' (TensorFlow).")
        .option("scale", 1, any_number).none_default().doc("A number, or a vector along scale_axis.")
        .vector("scale", "scale_axis", 1).optional(1).in_options("scale_vector")
        .declared_in("sylvite/sqsum.h", "sylvite_", {"reserved", "reserved_pointer"});
}
// clang-format on

inline Value inverse_norm(Operands &in, Value sum_of_squares) {
    const Value eps = in["eps"];
    const Value root = sqrt(
        select(in.is("eps_mode", "add"), sum_of_squares + eps,
               select(in.is("eps_mode", "max_sum"), max(sum_of_squares, eps), sum_of_squares)));
    return 1 / select(in.is("eps_mode", "max_norm"), max(root, eps), root);
}

inline Value normalized(Operands &in) {
    const Value factor = inverse_norm(in, sum(square(in["x"]))) * in.option("scale");
    return in["x"] * (factor * in["scale"]);
}

}  // namespace sylvite::recipe
