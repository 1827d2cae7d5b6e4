#include "generators/operations/lrn.h"

namespace sylvite::recipe {
namespace {

// clang-format off
const Operation lrn = options_of_lrn(sliding_window("lrn")
    .doc("Local response normalisation: x * (k + alpha / size^d * S)^-beta, with S the sum of squares in each element's window over d axes.")
    .input("x"))
    .output("out")
    .recipe(local_response);

const Operation lrn_backward = options_of_lrn(sliding_window("lrn_backward")
    .doc("The gradient of lrn with respect to x, given that of its result.")
    .input("grad")
    .input("x").leading())
    .output("grad_x")
    .options_of("lrn")
    .recipe([](Operands &in) {
        const Value base = lrn_base(in);
        const Value direct = in["grad"] * pow(base, -in["beta"]);
        const Value pull = direct * (in["x"] / base * (2 * in["beta"] * in["alpha"] / in.count()));
        const Value gradient = direct - in["x"] * mirrored_window_sum(pull);
        return watching(gradient, gradient);
    });
// clang-format on

}  // namespace
}  // namespace sylvite::recipe
