// Whole operations for a known shape, composed of the same stages that the runtime composes when
// it learns the shape. Tensors are (inner, axis, outer).
#pragma once

#include <optional>

#include "generators/fixed/geometry.h"
#include "generators/lrn.h"
#include "generators/normalize.h"
#include "generators/sqsum.h"

namespace sylvite::algorithms::fixed {

struct Normalize {
    Folded shape;
    std::optional<RowSum> rows;  // Exactly one of these two.
    std::optional<ColumnSum> columns;
    Func factor{"factor"}, out{"normalized"};
    Var i{"i"}, k{"k"}, p{"p"};

    [[nodiscard]] Func sum() const { return rows ? rows->out : columns->out; }
};

inline Normalize normalize(const Target &target, Format format, const Func &x, const Folded &shape,
                           double eps, EpsMode eps_mode, double scale) {
    Normalize n{shape, {}, {}};
    const Type type = arithmetic_type(format);
    const Terms terms = long_sum_terms(target, format, true);
    Func windows("windows");
    windows(n.i, n.k, n.p, Var("q")) = x(n.i, n.k, n.p);
    if (shape.inner == 1 && shape.axis >= kRowLanes) {
        n.rows = row_sum(terms, windows, shape.axis);
    } else {
        n.columns = column_sum(terms, windows, shape.axis);
    }
    n.factor(n.i, n.p) = normalize_factor(n.sum()(n.i, n.p, 0), Expr(eps), int{eps_mode}, type);
    n.out(n.i, n.k, n.p) = rescale(target, format, x(n.i, n.k, n.p), n.factor(n.i, n.p),
                                   Halide::Internal::make_const(type, scale));
    return n;
}

struct Window {
    int size, stride, lead;

    [[nodiscard]] int outputs(int extent) const { return ((extent - 1) / stride) + 1; }
};

// Short sums stay within the library's error bounds up to this size on each of two axes.
inline constexpr int kLongestWindow = 15;

struct WindowSum {
    Func padded;  // The source, with zeros beyond both ends of the axis.
    ShortSum sum;
};

// Sums along `dimension` of the three-dimensional `x`, which has that `extent`.
inline WindowSum window_sum(const Terms &terms, const Func &x, int dimension, int extent,
                            const Window &window) {
    Halide::Region bounds(3);
    bounds[dimension] = {0, extent};
    const Func padded =
        Halide::BoundaryConditions::constant_exterior(x, Halide::cast(x.type(), 0), bounds);
    const SumVars v;
    const Var k("k");
    std::vector<Expr> place = {v.i, v.p, v.q};
    place[dimension] = (place[dimension] * window.stride) - window.lead + k;
    Func windows("windows");
    windows(v.i, k, v.p, v.q) = padded(place);
    return {padded, short_sum(terms, windows, window.size)};
}

struct Lrn : SumVars {
    Folded shape;
    WindowSum squares;
    Func out{"response"};
};

inline Lrn lrn(const Target &target, Format format, const Func &x, const Folded &shape,
               const Window &window, double alpha, double beta, double k) {
    // The usual exponent has a quicker way, with the FMAs of lrn_along_one_axis.
    Terms terms = short_sum_terms(target, format, true);
    terms.fused = beta == 0.75 && format != Format::kF64;
    Lrn l{{}, shape, window_sum(terms, x, 1, shape.axis, window)};
    l.out(l.i, l.p, l.q) =
        lrn_response(target, format, x(l.i, l.p, l.q), l.squares.sum.out(l.i, l.p, l.q),
                     alpha / window.size, beta, k);
    return l;
}

// `x` is (width, height, outer). Whole rows are added first, because their loads are dense.
struct Sqsum {
    WindowSum down, across;
    int outputs_in_row;
};

inline Sqsum sqsum(const Target &target, Format format, bool square, const Func &x, int width,
                   int height, const Window &across, const Window &down) {
    const WindowSum first = window_sum(short_sum_terms(target, format, square), x, 1, height, down);
    const Terms sums =
        short_sum_terms(target, format == Format::kF64 ? format : Format::kF32, false);
    return {first, window_sum(sums, first.sum.out, 0, width, across), across.outputs(width)};
}

}  // namespace sylvite::algorithms::fixed
