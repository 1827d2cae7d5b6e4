// Moves wide entries straight to their places, each once.
#pragma once

#include "coo/table.h"

namespace sylvite::internal::coo {

// Walks that take turns, so that each has its next entry in the cache when its turn comes.
inline constexpr size_t kWalks = 16;

struct CyclePlanes {
    const Plane *entries;
    const Plane *held;  // The same widths, with room for kWalks entries.
    size_t count;
};

// Entry i becomes the one that was at sources[i], and `sources` is overwritten. With
// `entries_per_poll` it can be interrupted, which leaves the entries in some order.
void permute_along_cycles(const CyclePlanes &planes, uint32_t *sources, size_t count,
                          size_t entries_per_poll = SIZE_MAX);

}  // namespace sylvite::internal::coo
