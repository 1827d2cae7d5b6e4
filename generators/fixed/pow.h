// pow over a known number of elements. As in the library, ordinary operands take the quick kernel;
// a tile in which it left a mark is computed again in full.
#pragma once

#include <algorithm>

#include "generators/pow_quick.h"

namespace sylvite::algorithms::fixed {

struct Pow {
    static constexpr int kColumns = 16;

    int tile_size = 0;  // A multiple of kColumns. The last tile overlaps the one before it.
    Var j{"j"}, tile{"tile"};
    PowSteps quick, general;  // Of the element's index in the tensor.
    Func first{"first"};      // (j, tile), from `quick`.
    Func highest{"highest"};  // (column, tile): the highest top word in a column of `first`.
    Func mended{"mended"};    // (j, tile). Its update runs only in a tile with a mark.
    Func out{"power"};
    Halide::RDom rows, again, places;
};

// `count` is at least Pow::kColumns. The stored elements are expressions in `i`.
inline Pow pow(const Target &target, const Precision &precision, int count, const Var &i,
               const Expr &stored_x, const Expr &stored_y) {
    constexpr int kLongestTile = 256;
    const int tiles = ((count - 1) / kLongestTile) + 1;
    const int rows = std::min(((count - 1) / tiles / Pow::kColumns) + 1, count / Pow::kColumns);
    Pow p;
    p.tile_size = rows * Pow::kColumns;
    const auto index = [&](const Expr &j, const Expr &tile) {
        return min(tile * p.tile_size, count - p.tile_size) + j;
    };
    p.quick = quick_power(target, precision, Bases::kPositive, i, stored_x, stored_y);
    p.general = general_power(target, {PowFunction::kPow, precision}, i, stored_x, stored_y);
    p.first(p.j, p.tile) = p.quick.out(index(p.j, p.tile));

    // A mark's top 13 bits are set, so no result's top word is higher.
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
    p.again.where(highest >> (word.bits() - 13) == 0x1FFF);
    p.mended(p.j, p.tile) = p.first(p.j, p.tile);
    p.mended(p.again, p.tile) = p.general.out(index(p.again, p.tile));

    p.places = Halide::RDom(0, p.tile_size, 0, ((count - 1) / p.tile_size) + 1, "places");
    p.out(i) = Halide::undef(p.first.type());
    p.out(index(p.places.x, p.places.y)) = p.mended(p.places.x, p.places.y);
    return p;
}

}  // namespace sylvite::algorithms::fixed
