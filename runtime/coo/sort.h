// The COO sort, on entries whose arguments have been checked.
#pragma once

#include "coo/job.h"
#include "coo/mode_loops.h"
#include "core/call.h"

namespace sylvite::internal::coo {

struct SortSettings {
    KeySort sort_keys = sort_keys_portable;
    bool stable = false;
    Tuning tuning;
};

// The form of the quicksort for this call's variant, which it reports as the call's kernel.
KeySort choose_key_sort(Call &call);

// If this throws, for lack of memory or an interruption, the entries are all there in some order.
void sort(const Entries &entries, Call &call, const SortSettings &settings);

// `end_of_trend` and `follows`, on as many threads as the range is worth.
size_t end_of_trend_in_parallel(const Modes &modes, Range range, Trend trend, Call &call);

inline bool follows_in_parallel(const Modes &modes, Range range, Trend trend, Call &call) {
    return end_of_trend_in_parallel(modes, range, trend, call) == range.end();
}

}  // namespace sylvite::internal::coo
