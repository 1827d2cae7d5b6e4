// The caller's entries as tuples to be compared.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "coo/table.h"
#include "sylvite/coo.h"

namespace sylvite::internal::coo {

// A stable sort appends each entry's position, which takes two 32-bit modes past 2^31 entries.
inline constexpr size_t kMaxModes = SYLVITE_COO_MAX_RANK + 2;

// The columns of signed integers that decide the order, most significant first.
// There is at least one, and all have the same width, 4 or 8.
struct Modes {
    std::array<Plane, kMaxModes> columns;
    size_t count = 0;

    size_t width() const { return columns[0].width; }
    void append(Plane column) { columns[count++] = column; }
};

template <class Index> int64_t load_index(const Plane &column, size_t entry) {
    Index index;
    std::memcpy(&index, column.at(entry), sizeof index);
    return index;
}

inline int64_t index_at(const Plane &column, size_t entry) {
    return column.width == 8 ? load_index<int64_t>(column, entry)
                             : load_index<int32_t>(column, entry);
}

// Calls `loop` with a zero of the index type.
template <class Loop> auto with_index_type(size_t width, Loop loop) {
    return width == 8 ? loop(int64_t{}) : loop(int32_t{});
}

// Calls `loop` with `count`: as a compile-time constant if it is from 1 to `Most`, so that loops
// over the modes of common tensors unroll.
template <size_t Most, class Loop> auto with_unrolled(size_t count, Loop loop) {
    if constexpr (Most == 0) {
        return loop(count);
    } else {
        return count == Most ? loop(std::integral_constant<size_t, Most>{})
                             : with_unrolled<Most - 1>(count, loop);
    }
}

// Negative, zero or positive, as entry `first` sorts before, with or after entry `second`.
inline int compare(const Modes &modes, size_t first, size_t second) {
    for (size_t m = 0; m < modes.count; ++m) {
        const int64_t left = index_at(modes.columns[m], first);
        const int64_t right = index_at(modes.columns[m], second);
        if (left != right) {
            return left < right ? -1 : 1;
        }
    }
    return 0;
}

enum class Trend : uint8_t { kNeverFalls, kAlwaysRises, kNeverRises };

// Stops soon after the first pair of neighbours that breaks the trend.
bool follows(const Modes &modes, Range range, Trend trend);

// The first entry of `range` for which `holds` is false, given that it holds for a prefix only.
template <class Predicate> size_t end_of_prefix(Range range, Predicate holds) {
    while (range.count > 0) {
        const size_t half = range.count / 2;
        const size_t middle = range.begin + half;
        range =
            holds(middle) ? Range{middle + 1, range.count - half - 1} : Range{range.begin, half};
    }
    return range.begin;
}

// Writes, as offsets from range.begin, the entries that differ from the one before them, and
// returns how many there are. The first entry counts as differing.
size_t find_run_starts(const Modes &modes, Range range, uint32_t *starts);

}  // namespace sylvite::internal::coo
