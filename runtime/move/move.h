#pragma once

#include "core/arithmetic.h"
#include "core/streaming.h"
#include "move/copy_nest.h"

namespace sylvite::internal {

// Whether a call that copies as many bytes as `out` has should stream them.
inline bool should_stream_copy(const Tensor &out) {
    return should_stream(saturating_product(out.count(), 2 * int64_t{out.element_size()}), false);
}

// Does any copy between views that do not overlap, on the call's threads. It changes `nest`.
void move(Call &call, CopyNest &nest, bool stream);

// For tensors on the host.
CopyNest nest_of(const Tensor &out, const Rearrangement &part);

}  // namespace sylvite::internal
