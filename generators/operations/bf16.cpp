// The cases of convert that go to and from bf16. They are a unit of their own, so that a program
// that needs no other conversion links none.
#include "generators/bf16.h"

#include "generators/operations/convert.h"

namespace sylvite::recipe {
namespace {

constexpr Type f64 = Type::f64, f32 = Type::f32, f16 = Type::f16, bf16 = Type::bf16;

// clang-format off
Declaration &rounds_to_bf16(Declaration &declaration) {
    with_rounding(declaration.output("out").types({bf16}))
        .choice("subnormals", {"keep", "flush"}, "keep")
        .doc("'flush' turns subnormal inputs into signed zeros, as vcvtneps2bf16 does.");
    return with_offset(with_seed(declaration).added_later()).declared_in("sylvite/bf16.h", "sylvite_");
}

Value as_bf16(Operands &in, Value value) {
    const Value flush = in.is("subnormals", "flush");
    const auto flushed = [](const Halide::Target &, const Exprs &of) {
        return select(as_condition(of[1]), algorithms::flush_subnormal(of[0]), of[0]);
    };
    return converted(in, is_never(flush) ? value : halide(Kind::real, {value, as_number(flush)}, flushed));
}

const Operation to_bf16 = rounds_to_bf16(map("to_bf16")
    .doc("Rounds f16, f32 or f64 once to bf16. A NaN stays a NaN.")
    .input("x").types({f16, f32, f64}))
    .kernels_for({{f32, bf16}, {f16, bf16}, {f64, bf16}}, {{"rounding", 0}, {"subnormals", 0}})
    .kernels_for({{f32, bf16}}, {{"rounding", 0}})
    .kernels_for({{f32, bf16}}, {{"rounding", 1}, {"subnormals", 0}})
    .kernels_for({{f32, bf16}}, {{"rounding", 2}, {"subnormals", 0}})
    .kernels_for({{f32, bf16}, {f64, bf16}}).rarely_run()
    .recipe([](Operands &in) { return as_bf16(in, in["x"]); });

const Operation add_to_bf16 = rounds_to_bf16(map("add_to_bf16")
    .input("x").types({f32}).same_shape()
    .input("add").same_shape()
    .doc("An f32 array of the same shape, added to an f32 x in the same pass."))
    .options_of("to_bf16").form_of("to_bf16")
    .kernels_for({{f32, f32, bf16}}, {{"rounding", 0}, {"subnormals", 0}})
    .kernels_for({{f32, f32, bf16}})
    .recipe([](Operands &in) { return as_bf16(in, sum_in_f32(in["x"], in["add"])); });

const Operation from_bf16 = map("from_bf16")
    .doc("Widens bf16 to f32, exactly.")
    .input("x").types({bf16})
    .output("out").types({f32})
    .declared_in("sylvite/bf16.h", "sylvite_")
    .recipe([](Operands &in) { return in["x"]; });
// clang-format on

}  // namespace
}  // namespace sylvite::recipe
