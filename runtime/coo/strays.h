// Sorts input that is in order but for a few entries, its strays.
#pragma once

#include "coo/sort.h"

namespace sylvite::internal::coo {

// Takes the strays out, sorts them and merges them back, stably. Returns false, with nothing
// changed, if there are too many. The first `sorted` entries are known to be in order.
bool sort_if_few_strays(const Entries &entries, size_t sorted, Call &call,
                        const SortSettings &settings);

}  // namespace sylvite::internal::coo
