// pow over a known number of elements. As in the library, ordinary operands take the quick kernel;
// a tile in which it left a mark is computed again in full.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "generators/pow_quick.h"
#include "generators/pow_shortcuts.h"

namespace sylvite::algorithms::fixed {

// To nearest even, as the library rounds an exponent that is a number.
inline double rounded_to(Format format, double value) {
    const Encoding to = encoding_of(format);
    const int unit = std::max(std::ilogb(value), 1 - to.bias()) - to.fraction_bits;
    return std::ldexp(std::nearbyint(std::ldexp(value, -unit)), unit);
}

// An element as the library computes it.
struct PowElement {
    PowResult quick;
    Expr general;  // Undefined if `quick` finishes every element.

    [[nodiscard]] Expr whole() const {
        return general.defined() ? select(quick.unfinished, general, quick.value) : quick.value;
    }
};

// From stored elements. `scalar` is the value of y, if all elements share it.
inline PowElement pow_element(const Target &target, Precision precision, const Expr &x,
                              const Expr &y, std::optional<double> scalar) {
    const Format format = precision.format;
    const int32_t path =
        scalar ? path_for_scalar(PowFunction::kPow, encoding_of(format).width, *scalar)
               : kGeneralPath;
    if (path >= kFirstSequencePath) {
        const PowResult quick =
            short_sequence(target, format, kShortSequences.at(path - kFirstSequencePath), x);
        return {quick, select(quick.unfinished,
                              power(target, PowFunction::kPow, format, Accuracy::kDefault, x, y),
                              quick.value)};
    }
    if (path >= kFirstShortcutPath) {
        return {{exact_shortcut(target, format, kExactShortcuts.at(path - kFirstShortcutPath), x)},
                {}};
    }
    precision.small_exponent =
        path == kSmallExponentPath && precision.accuracy == Accuracy::kDefault;
    return {quick_power(target, precision, Bases::kPositive, x, y),
            general_power(target, {PowFunction::kPow, precision}, x, y).value};
}

struct Pow {
    static constexpr int kColumns = 16;

    int tile_size = 0;  // A multiple of kColumns. The last tile overlaps the one before it.
    Var j{"j"}, tile{"tile"};
    Func quick{"quick"}, general{"general"};  // Of the element's index in the tensor.
    Func first{"first"};                      // (j, tile), from `quick`.
    Func highest{"highest"};      // (column, tile): the highest top word in a column of `first`.
    Func corrected{"corrected"};  // (j, tile). Its update runs only in a tile with a mark.
    Func out{"power"};
    Halide::RDom rows, again, places;
};

// `count` is at least Pow::kColumns. `element` is an expression in `i`.
inline Pow pow(int count, const Var &i, const PowElement &element) {
    constexpr int kLongestTile = 256;
    const int tiles = ((count - 1) / kLongestTile) + 1;
    const int rows = std::min(((count - 1) / tiles / Pow::kColumns) + 1, count / Pow::kColumns);
    Pow p;
    p.tile_size = rows * Pow::kColumns;
    const auto index = [&](const Expr &j, const Expr &tile) {
        return min(tile * p.tile_size, count - p.tile_size) + j;
    };
    p.quick(i) = marked(element.quick);
    p.general(i) = element.general;
    p.first(p.j, p.tile) = p.quick(index(p.j, p.tile));

    // Only a mark's top word has all bits set.
    const int width = p.first.type().bits();
    const Type word = Halide::UInt(std::min(width, 32));
    p.rows = Halide::RDom(0, rows, "rows");
    const Expr bits =
        reinterpret(Halide::UInt(width), p.first((p.rows * Pow::kColumns) + p.j, p.tile));
    p.highest(p.j, p.tile) = Halide::cast(word, 0);
    p.highest(p.j, p.tile) =
        max(p.highest(p.j, p.tile), Halide::cast(word, bits >> (width - word.bits())));
    Expr highest = p.highest(0, p.tile);
    for (int column = 1; column < Pow::kColumns; ++column) {
        highest = max(highest, p.highest(column, p.tile));
    }

    p.again = Halide::RDom(0, p.tile_size, "again");
    p.again.where(highest == word.max());
    p.corrected(p.j, p.tile) = p.first(p.j, p.tile);
    p.corrected(p.again, p.tile) = p.general(index(p.again, p.tile));

    p.places = Halide::RDom(0, p.tile_size, 0, ((count - 1) / p.tile_size) + 1, "places");
    p.out(i) = Halide::undef(p.first.type());
    p.out(index(p.places.x, p.places.y)) = p.corrected(p.places.x, p.places.y);
    return p;
}

}  // namespace sylvite::algorithms::fixed
