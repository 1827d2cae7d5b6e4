// Entries that are much wider than their keys. A partition would carry them through memory three
// times, so these sort a packed copy of the indices and then move each entry once. Both change
// nothing and say so if the entries are too narrow.
#pragma once

#include <optional>
#include <vector>

#include "coo/reducer.h"
#include "coo/sort.h"

namespace sylvite::internal::coo {

bool sort_if_wide(const Entries &entries, Call &call, const SortSettings &settings);

// As `coalesce`.
std::optional<size_t> coalesce_if_wide(const Entries &entries, const std::vector<Reducer> &reducers,
                                       Call &call, const SortSettings &settings);

}  // namespace sylvite::internal::coo
