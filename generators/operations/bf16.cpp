// The cases of convert that go to and from bf16. They are a unit of their own, so that a program
// that needs no other conversion links none.
#include "generators/operations/bf16.h"

namespace sylvite::recipe {
namespace {

constexpr Type f64 = Type::f64, f32 = Type::f32, f16 = Type::f16, bf16 = Type::bf16;

// clang-format off
const Operation to_bf16 = rounds_to_bf16(map("to_bf16")
    .doc("Rounds f16, f32 or f64 once to bf16. A NaN stays a NaN.")
    .input("x").types({f16, f32, f64}))
    .kernels_for({{f32, bf16}, {f16, bf16}, {f64, bf16}}, {{"rounding", 0}, {"subnormals", 0}})
    .kernels_for({{f32, bf16}}, {{"rounding", 0}})
    .kernels_for({{f32, bf16}}, {{"rounding", 1}, {"subnormals", 0}})
    .kernels_for({{f32, bf16}}, {{"rounding", 2}, {"subnormals", 0}})
    .kernels_for({{f32, bf16}, {f64, bf16}}).rarely_run()
    .recipe([](Operands &in) { return as_bf16(in, in["x"]); });

const Operation from_bf16 = map("from_bf16")
    .doc("Widens bf16 to f32, exactly.")
    .input("x").types({bf16})
    .output("out").types({f32})
    .declared_in("sylvite/bf16.h", "sylvite_")
    .recipe([](Operands &in) { return in["x"]; });
// clang-format on

}  // namespace
}  // namespace sylvite::recipe
