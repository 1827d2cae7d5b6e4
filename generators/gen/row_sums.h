// What sylvite::gen::RowSums is made of.
#pragma once

#include "generators/fixed/sums.h"
#include "generators/math/float_formats.h"

namespace sylvite::algorithms {

// A stored element as a term of a sum.
inline Expr term_of(const Target &target, Format format, const Expr &stored, bool square,
                    Type type) {
    const Expr value = Halide::cast(type, widen(target, format, stored));
    return square ? value * value : value;
}

struct RowSumStages {
    fixed::LongSum tree;
    Func rescued{"rescued"};  // Undefined for f64. Its update runs only in a row that needs it.
    Func out{"row_sum"};      // Of the row, as an f64.
};

// The library's sum. Where that leaves the range of f32, the row is added again in f64.
inline RowSumStages row_sums(const Target &target, Format format, const Func &rows, int length,
                             bool square) {
    const Type real = arithmetic_type(format);
    const Expr zero = Halide::Internal::make_zero(real);
    const Var k("k");
    const Var row("row");
    Func terms("terms");
    terms(k, row, Var("unused")) = term_of(target, format, rows(k, row), square, real);
    RowSumStages s{fixed::long_sum(target, {zero}, terms, length)};
    const Expr sum = s.tree.out(row, 0) + zero;
    if (format == Format::kF64) {
        s.out(row) = sum;
        return s;
    }
    const Elementary math(target, real);
    const Expr is_in_range = square ? math.is_between_powers(sum, -100, 127) : math.is_finite(sum);
    Halide::RDom again(0, length, "again");
    // Entry 1 says whether it is needed. Halide fails on a condition that reads an inlined sum.
    s.rescued(k, row) = select(k == 0, select(is_in_range, Halide::cast<double>(sum), Expr(0.0)),
                               Halide::cast<double>(!is_in_range));
    again.where(s.rescued(1, row) != Expr(0.0));
    s.rescued(0, row) += term_of(target, format, rows(again, row), square, Halide::Float(64));
    s.out(row) = s.rescued(0, row);
    return s;
}

}  // namespace sylvite::algorithms
