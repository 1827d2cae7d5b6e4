// Sums of squares along one axis. Windows on several axes are these, one axis after another.
//
// Each takes x(i, k, p, q), where k runs through a window and the rest pick the output, so strides
// alone make windows tile, slide or skip. The order of additions is part of each definition, and
// nothing is ever subtracted. Below, u is 2^-24.
#pragma once

#include "generators/math/float_formats.h"
#include "generators/math/fma.h"

namespace sylvite::algorithms {

// What a sum is made of: stored elements, converted to `type` and perhaps squared.
struct Terms {
    Target target;
    Format format;
    bool square;
    Type type;
    bool fused = false;  // Every square is added by an FMA, which the baseline must emulate.

    [[nodiscard]] Expr first(const Expr &stored) const {
        const Expr value = Halide::cast(type, widen(target, format, stored));
        return square ? value * value : value;
    }

    // Where the square is exact an FMA gives the same bits, so it is used if there is one.
    [[nodiscard]] Expr added_to(const Expr &sum, const Expr &stored) const {
        const bool exact = format == Format::kF16 || (format == Format::kF32 && type.bits() == 64);
        if (square && (fused || (exact && has_fma_instruction(target)))) {
            const Expr value = Halide::cast(type, widen(target, format, stored));
            return fma(target, value, value, sum);
        }
        return sum + first(stored);
    }
};

inline Terms short_sum_terms(const Target &target, Format format, bool square) {
    return {target, format, square, arithmetic_type(format)};
}

// Long sums add kChainLength terms in twice the element's width, and carry the chains in f64. So
// they are within 4u of the truth at any length, and squares of f32 neither overflow nor vanish.
inline constexpr int kChainLength = 4;

inline Terms long_sum_terms(const Target &target, Format format, bool square) {
    return {target, format, square, Halide::Float(storage_type(format).bits() == 16 ? 32 : 64)};
}

// `element(n)` is the stored element of the chain's nth term.
template <class Element> Expr chain(const Terms &terms, const Element &element) {
    Expr sum = terms.first(element(0));
    for (int n = 1; n < kChainLength; ++n) {
        sum = terms.added_to(sum, element(n));
    }
    return Halide::cast<double>(sum);
}

struct SumVars {
    Var i{"i"}, p{"p"}, q{"q"};
};

struct ShortSum : SumVars {
    Func out{"short_sum"};
    Func running{"running"};
    Halide::RDom k;
};

// Left to right in the terms' own type: within count * u. `count` is at least 1. The output is
// finish(sum, vars).
template <class Finish>
ShortSum short_sum(const Terms &terms, const Func &x, const Expr &count, const Finish &finish) {
    ShortSum s;
    s.k = Halide::RDom(0, count - 1, "k");
    s.running(s.i, s.p, s.q) = terms.first(x(s.i, 0, s.p, s.q));
    s.running(s.i, s.p, s.q) = terms.added_to(s.running(s.i, s.p, s.q), x(s.i, s.k + 1, s.p, s.q));
    s.out(s.i, s.p, s.q) = finish(s.running(s.i, s.p, s.q), s);
    return s;
}

inline ShortSum short_sum(const Terms &terms, const Func &x, const Expr &count) {
    return short_sum(terms, x, count, [](const Expr &sum, const SumVars &) { return sum; });
}

struct ColumnSum : SumVars {
    Func out{"column_sum"};  // Update 0 adds whole chains, and update 1 what is left.
    Halide::RDom chains, rest;
};

// A long sum whose neighbouring outputs lie side by side in memory.
inline ColumnSum column_sum(const Terms &terms, const Func &x, const Expr &count) {
    ColumnSum s;
    const auto element = [&](const Expr &k) -> Expr { return x(s.i, k, s.p, s.q); };
    const Expr chains = count / kChainLength;
    s.chains = Halide::RDom(0, chains, "chains");
    s.rest = Halide::RDom(0, count % kChainLength, "rest");
    s.out(s.i, s.p, s.q) = Expr(0.0);
    s.out(s.i, s.p, s.q) +=
        chain(terms, [&](int n) { return element(s.chains * kChainLength + n); });
    s.out(s.i, s.p, s.q) +=
        Halide::cast<double>(terms.first(element(chains * kChainLength + s.rest)));
    return s;
}

// Fixed, whatever the width of the machine's vectors. The runtime's kShortestRow is the same.
inline constexpr int kRowLanes = 16;

struct RowSum : SumVars {
    Var lane{"lane"};
    Func out{"row_sum"};
    Func lanes{"lanes"};       // Updates: whole chains, whole vectors, the last few elements.
    std::vector<Func> halves;  // The tree that adds the lanes: 8 wide, then 4 and 2.
};

// A long sum whose own elements lie side by side in memory. `count` is at least kRowLanes.
inline RowSum row_sum(const Terms &terms, const Func &x, const Expr &count) {
    RowSum s;
    const auto at = [&](const Func &f, const Expr &lane) { return f(lane, s.i, s.p, s.q); };
    const auto element = [&](const Expr &start) -> Expr {
        return x(s.i, start + s.lane, s.p, s.q);
    };
    const auto term = [&](const Expr &start) {
        return Halide::cast<double>(terms.first(element(start)));
    };
    constexpr int kBlock = kRowLanes * kChainLength;
    const Expr left_over = count % kRowLanes;
    const Halide::RDom block(0, count / kBlock, "block");
    const Halide::RDom vector(0, count % kBlock / kRowLanes, "vector");
    const Halide::RDom last(0, min(left_over, 1), "last");
    auto sum = s.lanes(s.lane, s.i, s.p, s.q);
    sum = Expr(0.0);
    sum += chain(terms, [&](int n) { return element(block * kBlock + n * kRowLanes); });
    sum += term(count / kBlock * kBlock + vector * kRowLanes);
    // The last vector ends with the row; its lanes that were added already are left out.
    sum += select(s.lane >= kRowLanes - left_over + last, term(count - kRowLanes), Expr(0.0));

    Func wider = s.lanes;
    for (int width = kRowLanes / 2; width > 1; width /= 2) {
        const Func half("half_" + std::to_string(width));
        half(s.lane, s.i, s.p, s.q) = at(wider, s.lane) + at(wider, s.lane + width);
        s.halves.push_back(half);
        wider = half;
    }
    s.out(s.i, s.p, s.q) = at(wider, 0) + at(wider, 1);
    return s;
}

}  // namespace sylvite::algorithms
