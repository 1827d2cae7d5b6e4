// Gives recipes the whole range of their type, although squares and factors can leave it.
//
// A recipe is made into two graphs. The ordinary one computes as written, and also finds where a
// value came too near the ends of the range. There the wide one takes over, in which each real is a
// mantissa and an exponent of its own. Both are plain graphs that any back end runs, and doubt is
// worked out in the same arithmetic everywhere, so all back ends choose alike.
#pragma once

#include "generators/recipe/signature.h"

namespace sylvite::recipe::detail {

struct Graph {
    Nodes results;
    // Null if the wide graph is never needed. Along axes: whether the row needs it; and if any row
    // does, so does every sum over rows. In a window: whether one of these results is a NaN.
    const Node *doubt = nullptr;
    // Maxima under `doubt` that read one vector and nothing else. Each is 0 unless the row meets an
    // element of the vector that is out of range.
    Nodes vector_checks;
};

Graph ordinary_graph(const Signature &signature, Type arithmetic, const Nodes &results);

// In a window it reads the outputs too, and changes only those that are NaN.
Graph wide_graph(const Signature &signature, Type arithmetic, const Nodes &results);

// What rounding `exponent` to the type of arithmetic loses. Times a logarithm, it would show.
Value lost_from(Value exponent, Type arithmetic);

}  // namespace sylvite::recipe::detail
