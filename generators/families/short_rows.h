// Maxima of rows whose length is fixed and small. Folding each row's lanes by itself would cost
// more than reading the row, so a group of rows, one for each lane, is folded together.
#pragma once

#include "generators/families/sums.h"

namespace sylvite::families {

struct ShortRowMaxima {
    Var entry{"entry"}, group{"group"};
    // The first has `lanes` entries for each row of a group, and each later one half as many.
    std::vector<Func> levels;
    Exprs results;
};

// `terms_of` gives a row's terms. A last group that is partial repeats the last row.
inline ShortRowMaxima short_row_maxima(const Reductions &gather,
                                       const std::function<Terms(const Expr &row)> &terms_of,
                                       int length, int lanes, const Var &row, const Expr &rows) {
    ShortRowMaxima s;
    const Terms terms = terms_of(min(s.group * lanes + s.entry / lanes, rows - 1));
    Halide::Tuple folded = gather.of(terms, s.entry % lanes);
    for (int first = lanes; first < length; first += lanes) {
        folded = gather.joined(folded, gather.of(terms, first + s.entry % lanes));
    }
    for (int width = lanes; width >= 1; width /= 2) {
        const Func &level = s.levels.emplace_back("level_" + std::to_string(width));
        level(s.entry, s.group) = folded;
        folded = gather.joined(read(level, {2 * s.entry}, {s.group}),
                               read(level, {2 * s.entry + 1}, {s.group}));
    }
    s.results = gather.result(read(s.levels.back(), {row % lanes, row / lanes}, {})).as_vector();
    return s;
}

}  // namespace sylvite::families
