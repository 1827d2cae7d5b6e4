// The ways to |x|^y = 2^(y * log2|x|), with their error budgets. generators/pow_magnitude.h chooses
// among them.
//
// An error of d in z = y * log2|x| is a relative error of d * ln 2 in the result, and |z| reaches
// 128 in f32 and 1024 in f64. So the logarithm needs 7 or 10 bits more than the result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generators/math/coefficients.h"
#include "generators/math/exp2.h"
#include "generators/math/log2.h"

namespace sylvite::algorithms {

// The Funcs of a kernel, for its schedule. Functions that are given none make one expression.
struct PowSteps {
    Var i{"i"};                      // The operands are expressions in this.
    std::vector<Func> preparations;  // Short steps from the operands alone.
    std::optional<Func> logarithm;   // The first half of the work.
    Func out{"power"};
};

inline std::vector<Expr> through(const Func &step, const Var &i, const std::vector<Expr> &values) {
    step(i) = Halide::Tuple(values);
    return values.size() == 1 ? std::vector<Expr>{step(i)} : Halide::Tuple(step(i)).as_vector();
}

inline std::vector<Expr> prepared(PowSteps *steps, const std::string &name,
                                  const std::vector<Expr> &values) {
    return steps != nullptr ? through(steps->preparations.emplace_back(name), steps->i, values)
                            : values;
}

inline std::vector<Expr> halfway(PowSteps *steps, const std::vector<Expr> &values) {
    return steps != nullptr ? through(steps->logarithm.emplace("logarithm"), steps->i, values)
                            : values;
}

struct Power {
    Exponential value;
    Expr log2_x;  // Within 1/2.
    Expr tolerance =
        {};  // Of a result that is to be rounded correctly: the mantissa is this close.
};

// y * log - n, exact but for its low part. y.lo may be undefined.
inline Pair exact_rest(const Arithmetic &in, const Pair &y, const Pair &log, const Rounded &n) {
    const Pair z = in.product(y.hi, log.hi);
    const Expr lo = in.multiply_add(y.hi, log.lo, z.lo);
    return {z.hi - n.value, y.lo.defined() ? in.multiply_add(y.lo, log.hi, lo) : lo};
}

// Where a table is loaded lane by lane, so are its indices, from an earlier step: that is quicker
// than taking them out of a vector.
inline bool is_loaded(const Arithmetic &in, const std::vector<double> &column) {
    const int size = static_cast<int>(column.size());
    return size > 4 && !permute_instruction(in.target(), in.real(0).type(), size);
}

inline Expr low_bits(const Expr &steps, const std::vector<double> &column) {
    return Halide::cast<int32_t>(steps & static_cast<int>(column.size() - 1));
}

inline Pair log2_by_table(const Arithmetic &in, const Magnitude &x, const Log2Table &table,
                          const Polynomial &series, size_t compensated, PowSteps *steps) {
    Expr index = steps_in(in, x, table);
    if (is_loaded(in, table.hi)) {
        index = prepared(steps, "index", {low_bits(index, table.hi)})[0];
    }
    return log2_by_table(in, x, index, table, series, compensated);
}

// Ends the first half with `log`, and returns round(log) in the steps of `table`.
template <class Round>
Rounded halfway(const Arithmetic &in, PowSteps *steps, Pair &log, const Exp2Table &table,
                const Round &round) {
    std::vector<Expr> kept = {log.hi, log.lo};
    if (is_loaded(in, table.value)) {
        kept.push_back(low_bits(round(log.hi).steps, table.value));
    }
    kept = halfway(steps, kept);
    log = {kept[0], kept[1]};
    Rounded n = round(log.hi);
    n.index = kept.size() > 2 ? kept[2] : n.steps;
    return n;
}

inline Power power_from(const Arithmetic &in, const Pair &y, Pair log, const Exp2Table &table,
                        const Polynomial &series, PowSteps *steps) {
    const Rounded n = halfway(in, steps, log, table, [&](const Expr &hi) {
        return round_product(in, in, y.hi, hi, index_bits(table.value));
    });
    Expr rest = in.fma(y.hi, log.hi, in.negated(n.value));
    if (y.lo.defined()) {
        rest = in.multiply_add(y.lo, log.hi, rest);
    }
    return {exp2_by_table(in, n, in.multiply_add(y.hi, log.lo, rest), table, series), log.hi};
}

// In ULP, at the worst z and rest:   f32    f32, small exponent   f64
//   the last rounding                0.5    0.5                   0.5
//   log2                             0.05   0.08                  0.2
//   rounding z - n                   0.12   0.12                  0.03
//   exp2                             0.26   0.26                  0.11
//   in all                           0.93   0.96                  0.84
// A subnormal result is rounded twice, and so within 0.5 plus half of the sum. f32's log2 is
// measured on every base in [1/2, 2); the rest is counted from the series and the roundings. The
// worst inputs known both have subnormal results:
//   f32   0.887 at (0x1.710baep+0, -0x1.de0eb8p+7)
//   f64   0.798 at (0x1.072d948bc8007p+0, -0x1.9044177839618p+14)
inline Power default_power(const Arithmetic &in, const Magnitude &x, const Pair &y,
                           PowSteps *steps) {
    using namespace coefficients;
    if (in.width == 32) {
        const Pair log = log2_as_pair(in, factor(in, x), kLog2F32, kLog2SlopeF32);
        return power_from(in, y, log, kExp2TableF32, kExp2RestF32, steps);
    }
    const Pair log = log2_by_table(in, x, kLog2TableF64, kLog2RestF64, 2, steps);
    return power_from(in, y, log, kExp2TableF64, kExp2RestF64, steps);
}

// f32, for an exponent that is_small_exponent(). The logarithm needs fewer bits, and is never
// formed: y times x's exponent, less n, is exact for such y, and the series is multiplied by y in
// advance, which for a scalar happens outside the loop.
inline Power small_exponent_power(const Arithmetic &in, const Magnitude &base, const Expr &y,
                                  PowSteps *steps) {
    using namespace coefficients;
    const Factored x = factor(in, base);
    const Polynomial &series = kLog2SmallExponent;
    const std::vector<double> &terms = series.hi;
    const Quotient quotient = quotient_of(in, x);

    const Expr square = quotient.s * quotient.s;
    Expr tail = y * in.real(terms.back());
    for (size_t k = terms.size() - 2; k > 0; --k) {
        tail = in.multiply_add(tail, square, y * in.real(terms[k]));
    }
    const Pair first = in.product(y, in.real(terms[0]));
    tail = in.multiply_add(tail, square, in.multiply_add(y, in.real(series.lo[0]), first.lo));
    const Expr slope = y * in.real(kLog2SlopeSmallExponent.hi[0]);
    const Expr correction = in.multiply_add(in.negated(quotient.s), slope, slope);
    const std::vector<Expr> kept =
        halfway(steps, {x.shifted_exponent, quotient.s,
                        in.multiply_add(quotient.remainder, correction, quotient.s * tail)});
    const Expr &exponent = kept[0];
    const Expr &s = kept[1];
    const Expr &small = kept[2];

    const double unit = in.integer_binade();
    const Expr y_per_unit = y * in.real(1 / unit);
    const Rounded n =
        round_product(in, in, y_per_unit, in.multiply_add(s, in.real(terms[0] * unit), exponent),
                      index_bits(kExp2TableF32.value));
    const Expr large = in.fma(first.hi, s, in.fma(y_per_unit, exponent, in.negated(n.value)));
    return {exp2_by_table(in, n, large + small, kExp2TableF32, kExp2RestF32), x.exponent};
}

// For correct rounding on a CPU. Errors of a mantissa, which is below 2:
//
//         from log2        from exp2   largest share of the tolerance seen
//   f32   2^-35.4 * |y|    2^-34.3     0.57 in 1.2e7 samples
//   f64   2^-73.5 * |z|    2^-68.4     0.18 in 6e5 samples
//
// log2's is chiefly the one rounding before its compensated steps, and exp2's the roundings of the
// terms in its low part. In f32 a large y leaves everything in doubt, so a later tier must differ.
inline Power paired_power_by_table(const Arithmetic &in, const Magnitude &x, const Expr &y,
                                   PowSteps *steps) {
    using namespace coefficients;
    const bool f32 = in.width == 32;
    Pair log = f32 ? log2_by_table(in, x, kLog2TableF32, kLog2RestF32High, 1, steps)
                   : log2_by_table(in, x, kLog2TableF64, kLog2RestF64High, 4, steps);
    const Exp2Table &table = f32 ? kExp2TableF32High : kExp2TableF64;
    const Rounded n = halfway(in, steps, log, table, [&](const Expr &hi) {
        return round_exponent(in, in, y * hi, index_bits(table.value));
    });
    const Pair rest = exact_rest(in, {y, {}}, log, n);
    return {exp2_as_pair_by_table(in, n, rest, table, f32 ? kExp2RestF32High : kExp2RestF64High),
            log.hi,
            f32 ? in.multiply_add(abs(y), in.real(0x1p-35), in.real(0x1p-34))
                : in.multiply_add(abs(n.value), in.real(0x1p-72), in.real(0x1p-67))};
}

// For a GPU, on which a long table is slower than a longer series. In f64 it is within 0.85 ULP, or
// 0.508 if `high`. f32 is for correct rounding, and used 0.27 of its tolerance in 1.2e7 samples.
inline Power paired_power_by_series(const Arithmetic &in, const Magnitude &x, const Pair &y,
                                    bool high) {
    using namespace coefficients;
    const bool f32 = in.width == 32;
    const Pair log = log2_as_pair(in, factor(in, x),
                                  f32    ? kLog2F32High
                                  : high ? kLog2F64High
                                         : kLog2F64,
                                  kLog2Slope);
    const Rounded n = round_exponent(in, in, y.hi * log.hi);
    const Pair rest = exact_rest(in, y, log, n);
    const Polynomial &series = f32 ? kExp2F32High : high ? kExp2F64High : kExp2F64;
    return {exp2_as_pair(in, n, rest, series), log.hi,
            f32 ? in.multiply_add(abs(n.value), in.real(0x1p-41), in.real(0x1p-36)) : Expr()};
}

// In plain f32. The logarithm is within 2.3 * 2^-24 relatively, which is 204 ULP of f32 at
// |z| = 128, 0.004 ULP of bf16 there, and 0.004 ULP of f16 at |z| = 16. exp2 adds 3 ULP of f32.
// The worst inputs, known for f32 and of all for the others:
//   f32   198.6 at (0x1.69f334p-1, -0x1.f7945p+7)
//   f16   0.5017 at (0x1.4f8p+0, -0x1.0f8p+5)
//   bf16  0.5010 at (0x1.82p+64, 0x1.f6p+0)
inline Power short_power(const Arithmetic &in, const Magnitude &x, const Expr &y, PowSteps *steps) {
    const Expr log = halfway(
        steps, std::vector{log2_by_difference(in, factor(in, x), coefficients::kLog2Short)})[0];
    return {exp2_of_product(in, in, y, log, coefficients::kExp2Short), log};
}

// f32 in plain f64. Relative errors: 2^-45.0 * 151 * ln 2 from log2 and 2^-40.1 from exp2, in all
// 2^-37.9, or just over 2^15 in the last place of an f64.
inline Exponential wide_power(const Arithmetic &in, const Factored &x, const Expr &y,
                              PowSteps *steps) {
    using Halide::cast;
    const Factored wide = {cast<double>(x.exponent), cast<double>(x.mantissa)};
    const Expr log =
        halfway(steps, std::vector{log2_by_quotient(in, wide, coefficients::kLog2Wide)})[0];
    return exp2_of_product(in, encoding_of(Format::kF32), cast<double>(y), log,
                           coefficients::kExp2Wide);
}

}  // namespace sylvite::algorithms
