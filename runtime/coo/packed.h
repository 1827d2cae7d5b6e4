// A sorted copy of indices that must stay as they are, packed so that the sort has little to move.
#pragma once

#include <array>
#include <optional>

#include "coo/job.h"
#include "coo/runs.h"
#include "coo/sort.h"

namespace sylvite::internal::coo {

using ModeBounds = std::array<Bounds, SYLVITE_COO_MAX_RANK>;

ModeBounds find_bounds(const Modes &modes, size_t count, Call &call);

// Each mode is a field of just the bits that its bounds need, in the fewest words that keep fields
// whole. Three modes of 10^6 make one word of 8 bytes, and a grid of 1024^3 one of 4.
struct KeyLayout {
    struct Field {
        size_t word;
        int shift;
        uint64_t mask;
        Digit digit;
    };

    KeyLayout(const Modes &modes, const ModeBounds &bounds);

    std::array<Field, SYLVITE_COO_MAX_RANK> fields{};
    size_t words = 1;
    size_t word_bytes = 8;
};

class PackedEntries {
public:
    // Borrows `modes`.
    PackedEntries(const Modes &modes, size_t count, const KeyLayout &layout);

    // What travels with each entry: its position, in `room` if that is given, or copies of values.
    // Call at most one of the two, before pack(). Both return where those will be.
    Mode carry_positions(const Plane *room = nullptr);
    Table carry(const Table &values);

    // Returns false if an index is outside the bounds.
    bool pack(Call &call);

    void sort(Call &call, bool stable) const;

    // Its modes are the words.
    [[nodiscard]] const Entries &entries() const { return entries_; }

    // Mode `m` of the first entry of each run, to integers of any width that holds them.
    void unpack(size_t m, const RunBatch &batch, const Plane &to) const;
    [[nodiscard]] uint64_t unpack(size_t m, size_t entry) const;

private:
    using Field = KeyLayout::Field;

    bool pack_batch(Range batch) const;

    const Modes &modes_;
    std::array<Field, SYLVITE_COO_MAX_RANK> fields_;
    Entries entries_;
    std::optional<Workspace> word_memory_;
    std::optional<Workspace> carried_memory_;
    bool carries_positions_ = false;
    Table values_;
};

}  // namespace sylvite::internal::coo
