// Sums the windows along one axis of a tile.
#pragma once

#include "families/stage.h"
#include "window/window_nest.h"

namespace sylvite::internal {

// Kernels do not clip, so this visits the windows inside the axis together and each clipped one
// apart, with a folded nest and their number of terms. The arguments are those of sum_along_axis.
void for_each_equal_windows(const LoopNest &nest, int level, const WindowAxis &axis,
                            IndexRange outputs, FunctionRef<void(LoopNest &, int64_t)> visit);

// `nest` covers the `sums` of the axis at `level`, none of whose windows is empty. Its operand 0
// receives them, and operand 1 is the source, from the first element under them. `stage` says what
// the terms are, and `as_chain` in which order they are added.
void sum_along_axis(const Site &site, const sylvitek_stage &stage, bool as_chain,
                    const LoopNest &nest, int level, const WindowAxis &axis, IndexRange sums);

}  // namespace sylvite::internal
