// Polynomials and tables, and Horner's rule, plain and compensated.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "generators/math/arithmetic.h"

namespace sylvite::algorithms {

// Coefficient k is hi[k], plus lo[k] for the first few.
struct Polynomial {
    std::vector<double> hi;
    std::vector<double> lo;
};

// Entry j of N serves the mantissas nearest 1 + j / N.
struct Log2Table {
    std::vector<double> inverse;  // Of so few bits that mantissa * inverse - 1 is exact.
    std::vector<double> hi;       // With lo, -log2(inverse) - j / N.
    std::vector<double> lo;
    // The series for log2(1 + r) are low by this share, which makes their first coefficients
    // floats.
    double shortfall;
};

// 2^(j / N) is value * (1 + tail).
struct Exp2Table {
    std::vector<double> value;
    std::vector<double> tail;
};

// Of a table whose size is a power of two.
inline int index_bits(const std::vector<double> &table) {
    return std::ilogb(static_cast<double>(table.size()));
}

// The terms from `first` on, divided by x^first.
inline Expr evaluate(const Arithmetic &in, const Polynomial &polynomial, const Expr &x,
                     size_t first = 0) {
    Expr sum = in.real(polynomial.hi.back());
    for (size_t k = polynomial.hi.size() - 1; k-- > first;) {
        sum = in.multiply_add(sum, x, in.real(polynomial.hi[k]));
    }
    return sum;
}

// The value at an exact x. Nothing is lost in the steps that add the first `compensated` terms,
// each of which must be most of its sum.
inline Pair evaluate_compensated(const Arithmetic &in, const Polynomial &polynomial, const Expr &x,
                                 size_t compensated) {
    Pair sum = {evaluate(in, polynomial, x, compensated), {}};
    for (size_t k = compensated; k-- > 0;) {
        const Pair step = in.product_plus(sum.hi, x, in.real(polynomial.hi[k]));
        sum = {step.hi, sum.lo.defined() ? in.multiply_add(sum.lo, x, step.lo) : step.lo};
    }
    return sum;
}

// The value at x.hi + x.lo, of which `rounded` is the nearest float. The terms whose coefficients
// are pairs are summed in hi with nothing lost. The others go to lo, which is therefore as large
// as the first of them and carries a few of its rounding errors.
inline Pair evaluate_as_pair(const Arithmetic &in, const Polynomial &polynomial, const Pair &x,
                             const Expr &rounded) {
    size_t k = polynomial.lo.size() - 1;
    Pair sum = {in.real(polynomial.hi[k]), in.multiply_add(evaluate(in, polynomial, rounded, k + 1),
                                                           rounded, in.real(polynomial.lo[k]))};
    while (k-- > 0) {
        const Pair step = in.product_plus(sum.hi, x.hi, in.real(polynomial.hi[k]));
        Expr small = in.multiply_add(sum.hi, x.lo, step.lo);
        if (polynomial.lo[k] != 0) {
            small += in.real(polynomial.lo[k]);
        }
        sum = {step.hi, in.multiply_add(sum.lo, rounded, small)};
    }
    return sum;
}

}  // namespace sylvite::algorithms
