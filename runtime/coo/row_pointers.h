// CSR row pointers from sorted rows. `pointers` holds integers of 4 or 8 bytes.
#pragma once

#include <array>

#include "coo/modes.h"
#include "core/call.h"

namespace sylvite::internal::coo {

// Writes the pointers from `first_row` up to the last of `rows`, which are those of `entries`.
// `first_row` is the one after the row of the entry before. There is at least one entry.
void point_at_entries(const Plane &pointers, size_t first_row, const int64_t *rows, Range entries);

// Writes the pointers from `first_row` to the last, number `row_count`, that follow all entries.
void point_at_end(const Plane &pointers, size_t first_row, size_t row_count, size_t entry_count,
                  Call &call);

// Refuses rows that are out of order or not below `row_count`, before it writes anything.
void write_row_pointers(const Mode &rows, size_t count, const Plane &pointers, size_t row_count,
                        Call &call);

// An index, for messages.
struct IndexText {
    IndexText(const Mode &mode, size_t entry);
    [[nodiscard]] const char *c_str() const { return text.data(); }
    std::array<char, 24> text{};
};

}  // namespace sylvite::internal::coo
