// A unit of its own, so that a program that only converts does not link it.
#include "generators/operations/bf16.h"

namespace sylvite::recipe {
namespace {

constexpr Type f32 = Type::f32, bf16 = Type::bf16;

// clang-format off
const Operation add_to_bf16 = rounds_to_bf16(map("add_to_bf16")
    .input("x").types({f32}).same_shape()
    .input("add").same_shape()
    .doc("An f32 array of the same shape, added to an f32 x in the same pass."))
    .options_of("to_bf16").form_of("to_bf16")
    .kernels_for({{f32, f32, bf16}}, {{"rounding", 0}, {"subnormals", 0}})
    .kernels_for({{f32, f32, bf16}})
    .recipe([](Operands &in) { return as_bf16(in, sum_in_f32(in["x"], in["add"])); });
// clang-format on

}  // namespace
}  // namespace sylvite::recipe
