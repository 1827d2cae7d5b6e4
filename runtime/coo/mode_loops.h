// The loops that read indices. Each takes a batch of one mode at a time, so every rank, layout and
// mixture of types runs the same few vector loops.
#pragma once

#include <cstddef>
#include <cstdint>

#include "coo/modes.h"

namespace sylvite::internal::coo {

inline constexpr size_t kBatch = 256;

void read_ordinals(const Mode &mode, Range range, int64_t *ordinals);

struct Bounds {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
};

// Widens `bounds` to hold the ordinals of `range`.
void extend_bounds(const Mode &mode, Range range, sylvite_isa isa, Bounds &bounds);

// A mode's part in a key: ((ordinal - least) >> dropped_bits) * weight.
struct Digit {
    int64_t least;
    uint64_t span;  // The greatest ordinal less the least.
    uint64_t weight;
    int dropped_bits;
};

inline constexpr uint64_t kOutsideBounds = uint64_t{1} << 63;

// Adds the digit to the keys of up to kBatch entries. An entry beyond the digit's span gets
// kOutsideBounds set instead. Returns whether there was one.
bool add_digit(const Mode &mode, Range batch, const Digit &digit, sylvite_isa isa, uint64_t *keys);

// A set of the ways in which an entry may compare with the one before it.
enum Trend : uint8_t {
    kAlwaysRises = 1,
    kAlwaysFalls = 2,
    kStays = 4,
    kNeverFalls = kAlwaysRises | kStays,
    kNeverRises = kAlwaysFalls | kStays,
};

// The first entry of `range` that breaks the trend, or the end of the range.
size_t end_of_trend(const Modes &modes, Range range, Trend trend);

inline bool follows(const Modes &modes, Range range, Trend trend) {
    return end_of_trend(modes, range, trend) == range.end();
}

// Writes, as offsets from batch.begin, those of 1 to kBatch entries that differ from the one before
// them, and returns how many there are. The first entry counts as differing.
size_t find_run_starts(const Modes &modes, Range batch, uint32_t *starts);

}  // namespace sylvite::internal::coo
