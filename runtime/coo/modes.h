// The caller's entries as tuples to be compared.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "coo/table.h"
#include "sylvite/coo.h"

namespace sylvite::internal::coo {

// A column of integers of 1, 2, 4 or 8 bytes. Each is read as its ordinal, an int64 in the same
// order: a signed integer is its own, and an unsigned one is moved down by half of its type's
// range.
struct Mode : Plane {
    int64_t zero;  // The ordinal of 0. Exclusive or with it turns a sign-extended integer into one.
};

inline Mode signed_mode(const Plane &plane) { return {plane, 0}; }
inline Mode unsigned_mode(const Plane &plane) {
    return {plane, static_cast<int64_t>(~uint64_t{0} << (8 * plane.width - 1))};
}

// The columns that decide the order, most significant first. There is at least one.
struct Modes {
    explicit Modes(sylvite_isa variant) : isa(variant) {}

    void append(const Mode &column) { columns[count++] = column; }

    sylvite_isa isa;  // Of the loops that read them.
    size_t count = 0;
    std::array<Mode, SYLVITE_COO_MAX_RANK> columns;
};

// Calls `loop` with a zero of the signed type of that width.
template <class Loop> auto with_integer(size_t width, Loop loop) {
    if (width == 8) {
        return loop(int64_t{});
    }
    if (width == 4) {
        return loop(int32_t{});
    }
    return width == 2 ? loop(int16_t{}) : loop(int8_t{});
}

inline int64_t ordinal_at(const Mode &mode, size_t entry) {
    return mode.zero ^ with_integer(mode.width, [&](auto type) -> int64_t {
               return load<decltype(type)>(mode.at(entry));
           });
}

// Unsigned, because the distance between two int64 values may need all 64 bits.
inline uint64_t distance(int64_t from, int64_t to) {
    return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
}

// The integer itself, modulo 2^64.
inline uint64_t index_at(const Mode &mode, size_t entry) {
    return distance(mode.zero, ordinal_at(mode, entry));
}

// Negative, zero or positive, as entry `first` sorts before, with or after entry `second` of
// `others`, whose modes have the same types.
inline int compare(const Modes &modes, size_t first, const Modes &others, size_t second) {
    for (size_t m = 0; m < modes.count; ++m) {
        const int64_t left = ordinal_at(modes.columns[m], first);
        const int64_t right = ordinal_at(others.columns[m], second);
        if (left != right) {
            return left < right ? -1 : 1;
        }
    }
    return 0;
}

inline int compare(const Modes &modes, size_t first, size_t second) {
    return compare(modes, first, modes, second);
}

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

// The bits needed to write `value`: 0 for 0.
inline int bit_width(uint64_t value) { return value == 0 ? 0 : 64 - __builtin_clzll(value); }

}  // namespace sylvite::internal::coo
