// The COO sort, on entries whose arguments have been checked.
#pragma once

#include "coo/job.h"
#include "core/call.h"

namespace sylvite::internal::coo {

struct SortSettings {
    KeySort sort_keys = sort_keys_portable;
    bool stable = false;
    Tuning tuning;
};

// The form of the quicksort for this call's variant, which it reports as the call's kernel.
KeySort choose_key_sort(Call &call);

// If this throws, which only a lack of memory causes, the entries are all there in some order.
void sort(const Entries &entries, Call &call, const SortSettings &settings);

// `follows`, on as many threads as the range is worth.
bool follows_in_parallel(const Modes &modes, Range range, Trend trend, Call &call);

// The threads worth waking for one pass over this many entries.
int threads_for_scan(size_t entries, Call &call);

}  // namespace sylvite::internal::coo
