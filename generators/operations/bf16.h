// What to_bf16 shares with its form that adds.
#pragma once

#include "generators/bf16.h"
#include "generators/operations/convert.h"

namespace sylvite::recipe {

// clang-format off
inline Declaration &rounds_to_bf16(Declaration &declaration) {
    with_rounding(declaration.output("out").types({Type::bf16}))
        .choice("subnormals", {"keep", "flush"}, "keep")
        .doc("'flush' turns subnormal inputs into signed zeros, as vcvtneps2bf16 does.");
    return with_offset(with_seed(declaration).added_later()).declared_in("sylvite/bf16.h", "sylvite_");
}

inline Value as_bf16(Operands &in, Value value) {
    const Value flush = in.is("subnormals", "flush");
    const auto flushed = [](const Halide::Target &, const Exprs &of) {
        return select(as_condition(of[1]), algorithms::flush_subnormal(of[0]), of[0]);
    };
    return converted(in, is_never(flush) ? value : halide(Kind::real, {value, as_number(flush)}, flushed));
}
// clang-format on

}  // namespace sylvite::recipe
