// Conversion to and from bf16.
#include "generators/bf16.h"

#include "generators/recipe/expression.h"

namespace sylvite::recipe {
namespace {

Declaration &rounds_to_bf16(Declaration &declaration) {
    return declaration.output("out")
        .types({Type::bf16})
        .choice("rounding", {"nearest", "truncate"}, "nearest")
        .doc("'nearest' breaks ties to even; 'truncate' is ncnn's rule.")
        .choice("subnormals", {"keep", "flush"}, "keep")
        .doc("'flush' turns subnormal inputs into signed zeros, as vcvtneps2bf16 does.")
        .declared_in("sylvite/bf16.h", "sylvite_");
}

Value bf16_bits(Operands &in, Value value) {
    return halide(Kind::word, {value, in.is("rounding", "truncate"), in.is("subnormals", "flush")},
                  [](const Halide::Target &target, const std::vector<Halide::Expr> &of) {
                      using algorithms::Format;
                      const Format format = of[0].type().bits() == 64 ? Format::kF64 : Format::kF32;
                      return Halide::cast<uint32_t>(
                          algorithms::to_bf16(target, format, of[0], {of[1], of[2]}));
                  });
}

const Operation to_bf16 =
    rounds_to_bf16(map("to_bf16")
                       .doc("Rounds f16, f32 or f64 once to bf16. A NaN stays a NaN.")
                       .input("x")
                       .types({Type::f16, Type::f32, Type::f64}))
        .recipe([](Operands &in) { return bf16_bits(in, in["x"]); });

const Operation add_to_bf16 =
    rounds_to_bf16(map("add_to_bf16")
                       .input("x")
                       .types({Type::f32})
                       .same_shape()
                       .input("add")
                       .same_shape()
                       .doc("An f32 array of the same shape, added to an f32 x in the same pass."))
        .options_of("to_bf16")
        .form_of("to_bf16")
        .recipe([](Operands &in) { return bf16_bits(in, in["x"] + in["add"]); });

const Operation from_bf16 = map("from_bf16")
                                .doc("Widens bf16 to f32, exactly.")
                                .input("x")
                                .types({Type::bf16})
                                .output("out")
                                .types({Type::f32})
                                .declared_in("sylvite/bf16.h", "sylvite_")
                                .recipe([](Operands &in) { return in["x"]; });

}  // namespace
}  // namespace sylvite::recipe
