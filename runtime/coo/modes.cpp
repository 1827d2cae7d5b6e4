#include "coo/modes.h"

#include <algorithm>

namespace sylvite::internal::coo {
namespace {

// There is no branch on the data: in sorted input, the mode in which two neighbours first differ is
// unpredictable. The sum wraps at the greatest index, which can only turn a yes into a no.
template <class Index, class Count>
bool surely_follows(const Modes &modes, Count mode_count, Range range, Trend trend) {
    // Complementing every index reverses the order.
    const int64_t flip = trend == Trend::kNeverRises ? -1 : 0;
    const uint64_t ties_allowed = trend == Trend::kAlwaysRises ? 0 : 1;
    std::array<Plane, kMaxModes> columns;
    std::array<int64_t, kMaxModes> previous;
    for (size_t m = 0; m < mode_count; ++m) {
        columns[m] = modes.columns[m].from(range.begin);
        previous[m] = load_index<Index>(columns[m], 0) ^ flip;
    }
    uint64_t all_ordered = 1;
    for (size_t pairs = range.count - 1; pairs > 0; --pairs) {
        prefetch_ahead(columns[0], 0);
        uint64_t ordered = ties_allowed;  // By the modes after m.
        for (size_t m = mode_count; m-- > 0;) {
            columns[m].base += columns[m].stride;
            const int64_t index = load_index<Index>(columns[m], 0) ^ flip;
            ordered =
                previous[m] < static_cast<int64_t>(static_cast<uint64_t>(index) + ordered) ? 1 : 0;
            previous[m] = index;
        }
        all_ordered &= ordered;
    }
    return all_ordered != 0;
}

bool follows_pair_by_pair(const Modes &modes, Range range, Trend trend) {
    for (size_t entry = range.begin + 1; entry < range.end(); ++entry) {
        const int order = compare(modes, entry - 1, entry);
        const bool kept = order == 0 ? trend != Trend::kAlwaysRises
                                     : (order > 0) == (trend == Trend::kNeverRises);
        if (!kept) {
            return false;
        }
    }
    return true;
}

template <class Index, class Count>
size_t run_starts(const Modes &modes, Count mode_count, Range range, uint32_t *starts) {
    // Where duplicates are rare, the last mode alone tells most neighbours apart.
    const Plane last = modes.columns[mode_count - 1].from(range.begin);
    size_t found = 0;
    do {
        prefetch_ahead(last, found);
        starts[found] = static_cast<uint32_t>(found);
        ++found;
    } while (found < range.count &&
             load_index<Index>(last, found) != load_index<Index>(last, found - 1));
    for (size_t i = found; i < range.count; ++i) {
        uint64_t difference = 0;
        for (size_t m = 0; m < mode_count; ++m) {
            difference |=
                static_cast<uint64_t>(load_index<Index>(modes.columns[m], range.begin + i - 1) ^
                                      load_index<Index>(modes.columns[m], range.begin + i));
        }
        starts[found] = static_cast<uint32_t>(i);
        found += difference != 0 ? 1 : 0;
    }
    return found;
}

}  // namespace

bool follows(const Modes &modes, Range range, Trend trend) {
    // Unsorted input nearly always shows in the first few pairs.
    constexpr size_t kGlance = 8;
    constexpr size_t kPairsInBatch = 512;
    if (!follows_pair_by_pair(modes, {range.begin, std::min(range.count, kGlance)}, trend)) {
        return false;
    }
    for (size_t at = range.begin + kGlance - 1; at + 1 < range.end(); at += kPairsInBatch) {
        const Range batch{at, std::min(kPairsInBatch + 1, range.end() - at)};
        const bool sure = with_index_type(modes.width(), [&](auto index) {
            return with_unrolled<5>(modes.count, [&](auto mode_count) {
                return surely_follows<decltype(index)>(modes, mode_count, batch, trend);
            });
        });
        if (!sure && !follows_pair_by_pair(modes, batch, trend)) {
            return false;
        }
    }
    return true;
}

size_t find_run_starts(const Modes &modes, Range range, uint32_t *starts) {
    return with_index_type(modes.width(), [&](auto index) {
        return with_unrolled<3>(modes.count, [&](auto mode_count) {
            return run_starts<decltype(index)>(modes, mode_count, range, starts);
        });
    });
}

}  // namespace sylvite::internal::coo
