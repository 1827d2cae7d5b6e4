// Sorts entries that are much wider than their keys.
#pragma once

#include "coo/sort.h"

namespace sylvite::internal::coo {

// Sorts a packed copy of the indices and then moves each entry once, where a partition would carry
// it through memory three times. Returns false, with nothing changed, if the entries are too
// narrow.
bool sort_if_wide(const Entries &entries, Call &call, const SortSettings &settings);

}  // namespace sylvite::internal::coo
