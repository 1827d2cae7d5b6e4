// Whether views share memory. Interleaved views, such as two channel ranges of one channels-last
// tensor, do not.
#pragma once

#include "core/tensor.h"

namespace sylvite::internal {

// Refuses an output in which two elements might be the same memory.
void require_distinct_elements(const Tensor &out);

void require_disjoint(const Tensor &out, const Tensor &input);

// Whether both name the same elements in the same order: an operation in place.
bool is_same_view(const Tensor &a, const Tensor &b);

inline void require_same_view_or_disjoint(const Tensor &out, const Tensor &input) {
    if (!is_same_view(out, input)) {
        require_disjoint(out, input);
    }
}

}  // namespace sylvite::internal
