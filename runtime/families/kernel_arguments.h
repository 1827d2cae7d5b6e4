// What every kernel of a family takes between its scalars and its outputs, in this order. The
// runtime and the generators both include this.
#pragma once

#include <cstdint>

namespace sylvite::internal {

struct KernelArguments {
    // Whether the ports of this role have one value along the innermost loop.
    bool vectors_constant = false;
    bool rows_constant = false;
    // The outputs will not be read again soon, so their stores may pass the caches by.
    bool streams = false;
    // The bytes from an input's element to one that is worth fetching now.
    int32_t ahead = 0;
    // Element (i, j) has the index `index_low + i * index_step + j * index_pitch`, with no carry.
    uint32_t index_low = 0, index_high = 0, index_step = 0, index_pitch = 0;
};

}  // namespace sylvite::internal
