// One operation of each family. docs/adding-an-operation.md explains them.
#include <sylvite/recipe.hpp>

namespace {

using namespace sylvite::recipe;

// clang-format off
const Operation swiglu = map("swiglu")
    .input("gate").input("up")
    .option("beta", 1)
    .output("out")
    .recipe([](Operands &in) { return in["gate"] * sigmoid(in["beta"] * in["gate"]) * in["up"]; });

const Operation layer_norm = along_axes("layer_norm")
    .doc("Centres each row and divides it by its standard deviation.")
    .input("x")
    .vector("weight").optional(1)
    .vector("bias").optional(0)
    .option("eps", 1e-5, not_negative)
    .output("out")
    .recipe([](Operands &in) {
        const Value centred = in["x"] - mean(in["x"]);
        const Value factor = 1 / sqrt(mean(square(centred)) + in["eps"]);
        return fma(centred * factor, in["weight"], in["bias"]);
    });

const Operation softmax = along_axes("softmax")
    .input("x").output("out")
    .recipe([](Operands &in) {
        const Value weight = exp(in["x"] - maximum(in["x"]));
        return weight * (1 / sum(weight));
    });

const Operation box_mean = sliding_window("box_mean")
    .input("x").output("out")
    .recipe([](Operands &in) { return window_sum(in["x"]) / in.count(); });
// clang-format on

}  // namespace
