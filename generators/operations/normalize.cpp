#include "generators/operations/normalize.h"

namespace sylvite::recipe {
namespace {

// clang-format off
const Operation normalize = options_of_normalize(along_axes("normalize")
    .doc("Divides each row by the root of its sum of squares, and multiplies by scale.")
    .input("x"))
    .output("out")
    .recipe(normalized);

const Operation normalize_backward = options_of_normalize(along_axes("normalize_backward")
    .doc("The gradient of normalize with respect to x, given that of its result.")
    .input("grad")
    .input("x").leading())
    .output("grad_x")
    .options_of("normalize")
    .recipe([](Operands &in) {
        const Value sum_of_squares = sum(square(in["x"]));
        const Value a = inverse_norm(in, sum_of_squares);
        const Value factor = a * in.option("scale");
        const Value size = select(in.is("eps_mode", "max_norm"), sqrt(sum_of_squares), sum_of_squares);
        const Value is_eps = !in.is("eps_mode", "add") && size < in["eps"];
        const Value weighted = in["grad"] * in["scale"];
        const Value slope = select(is_eps, 0, sum(weighted * in["x"]) * a * factor * a);
        return watching(maximum(abs(weighted)), in["grad"] * (factor * in["scale"]) - in["x"] * slope);
    });
// clang-format on

}  // namespace
}  // namespace sylvite::recipe
