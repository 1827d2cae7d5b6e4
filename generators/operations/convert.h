// The recipe of every conversion. Which of its options an operation has, and which of those a
// program fixes, decides how much of it is left in a kernel.
#pragma once

#include "generators/math/random_bits.h"
#include "generators/recipe/expression.h"

namespace sylvite::recipe {

using Exprs = std::vector<Halide::Expr>;

// In the order of sylvite_rounding.
inline Declaration &with_rounding(Declaration &declaration) {
    return declaration.choice("rounding", {"nearest", "truncate", "stochastic"}, "nearest")
        .doc("'nearest' breaks ties to even, 'truncate' goes toward zero, and 'stochastic' to "
             "either "
             "neighbour, with chances that make the mean exact.");
}

inline Declaration &with_seed(Declaration &declaration) {
    return declaration.unsigned_integer("seed")
        .needed_by("rounding", "stochastic")
        .doc("Stochastic rounding needs it.");
}

inline Declaration &with_offset(Declaration &declaration) {
    return declaration.index_offset("offset").doc(
        "Added to each element's row-major index. That sum and the seed give its random bits.");
}

inline bool is_never(Value condition) { return condition.node() == detail::truth(false).node(); }

// A loop is compiled twice for each condition on the options, but once for a number.
inline Value as_number(Value condition) { return select(condition, 1, 0); }
inline Halide::Expr as_condition(const Halide::Expr &number) {
    const std::optional<double> known = Halide::Internal::as_const_float(number);
    return known ? Halide::Internal::make_bool(*known != 0) : number != 0;
}

// The bits of `value` in `format`, by the options `rounding` and `seed`.
inline Value rounded_bits(Operands &in, algorithms::Format format, Value value, Value saturate,
                          bool meets_nans = true) {
    using Mode = algorithms::Rounding::Mode;
    const Value stochastic = in.is("rounding", "stochastic");
    std::vector<Value> arguments = {value, as_number(saturate),
                                    as_number(in.is("rounding", "truncate"))};
    if (!is_never(stochastic)) {
        arguments.insert(arguments.end(), {stochastic, in.low_word("seed"), in.high_word("seed"),
                                           in.index_low_word(), in.index_high_word()});
    }
    const auto round = [=](const Halide::Target &target, const Exprs &of) {
        const auto in_mode = [&](Mode mode, const Halide::Expr &random = {}) {
            const Halide::Expr stored = algorithms::narrow(
                target, format, of[0], {mode, as_condition(of[1]), random, meets_nans});
            return stored.type().is_float() ? algorithms::f32_bits(stored)
                                            : Halide::cast<uint32_t>(stored);
        };
        Halide::Expr plain =
            select(as_condition(of[2]), in_mode(Mode::kTruncate), in_mode(Mode::kNearest));
        if (of.size() == 3) {
            return plain;
        }
        const Halide::Expr random = algorithms::random_bits({of[4], of[5]}, {of[6], of[7]});
        return select(of[3], in_mode(Mode::kStochastic, random), plain);
    };
    return detail::function_of(std::string("round to ") + algorithms::encoding_of(format).name +
                                   (meets_nans ? "" : " without NaNs"),
                               Kind::word, arguments, round);
}

inline Value sum_in_f32(Value a, Value b) {
    return detail::function_of(
        "sum in f32", Kind::real, {a, b}, [](const Halide::Target &target, const Exprs &of) {
            using Halide::cast;
            return cast(of[0].type(),
                        algorithms::sum_of_f32(target, cast<float>(of[0]), cast<float>(of[1])));
        });
}

// `value` as the result for `out`.
inline Value converted(Operands &in, Value value, Value saturate = detail::truth(false)) {
    const Type to = in.type("out");
    // A real may go on to any other type, so one kernel serves all that have none of their own.
    const bool is_plain = is_never(saturate) && is_never(!in.is("rounding", "nearest"));
    if (is_plain && (in.type("x") != Type::f64 || to == Type::f64)) {
        return value;
    }
    if (to != Type::f64) {
        return rounded_bits(in, detail::format_of(to), value, saturate);
    }
    return halide(Kind::real, {value, as_number(saturate)}, [](const auto &, const Exprs &of) {
        return algorithms::within_range(algorithms::Format::kF64, of[0], as_condition(of[1]));
    });
}

}  // namespace sylvite::recipe
