#include "coo/modes.h"

#include <algorithm>

namespace sylvite::internal::coo {
namespace {

// Whether, for any i below `pairs`, entry `low + i` sorts after entry `high + i`, or equals it
// while `ties_count`. There is no branch on the data: in sorted input, the mode in which two
// neighbours first differ is unpredictable.
template <class Index, class Count>
bool any_inversion(const Modes &modes, Count mode_count, size_t low, size_t high, size_t pairs,
                   bool ties_count) {
    unsigned inversions = 0;
    for (size_t i = 0; i < pairs; ++i) {
        prefetch_ahead(modes.columns[0], low + i);
        // The borrow out of the multi-word subtraction high - low.
        unsigned borrow = ties_count ? 1 : 0;
        for (size_t m = mode_count; m-- > 0;) {
            const int64_t left = load_index<Index>(modes.columns[m], low + i);
            const int64_t right = load_index<Index>(modes.columns[m], high + i);
            borrow = static_cast<unsigned>(left > right) |
                     (static_cast<unsigned>(left == right) & borrow);
        }
        inversions |= borrow;
    }
    return inversions != 0;
}

template <class Index, class Count>
size_t run_starts(const Modes &modes, Count mode_count, Range range, uint32_t *starts) {
    size_t found = 0;
    starts[found++] = 0;
    for (size_t i = 1; i < range.count; ++i) {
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
    constexpr size_t kFirstBatch = 8;
    constexpr size_t kBatch = 512;
    const bool falling = trend == Trend::kNeverRises;
    size_t batch = kFirstBatch;
    for (size_t at = range.begin; at + 1 < range.end(); at += batch, batch = kBatch) {
        const size_t pairs = std::min(batch, range.end() - 1 - at);
        const bool broken = with_index_type(modes.width(), [&](auto index) {
            return with_unrolled(modes.count, [&](auto mode_count) {
                return any_inversion<decltype(index)>(modes, mode_count, falling ? at + 1 : at,
                                                      falling ? at : at + 1, pairs,
                                                      trend == Trend::kAlwaysRises);
            });
        });
        if (broken) {
            return false;
        }
    }
    return true;
}

size_t find_run_starts(const Modes &modes, Range range, uint32_t *starts) {
    return with_index_type(modes.width(), [&](auto index) {
        return with_unrolled(modes.count, [&](auto mode_count) {
            return run_starts<decltype(index)>(modes, mode_count, range, starts);
        });
    });
}

}  // namespace sylvite::internal::coo
