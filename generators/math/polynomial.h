// Horner's rule, plain and compensated.
#pragma once

#include <cstddef>
#include <vector>

#include "generators/math/arithmetic.h"

namespace sylvite::algorithms {

// Coefficient k is hi[k], plus lo[k] for the first few.
struct Polynomial {
    std::vector<double> hi;
    std::vector<double> lo;
};

// The terms from `first` on, divided by x^first.
inline Expr evaluate(const Arithmetic &in, const Polynomial &polynomial, const Expr &x,
                     size_t first = 0) {
    Expr sum = in.real(polynomial.hi.back());
    for (size_t k = polynomial.hi.size() - 1; k-- > first;) {
        sum = in.multiply_add(sum, x, in.real(polynomial.hi[k]));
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
