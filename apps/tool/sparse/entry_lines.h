// The lines of entries, which Matrix Market and FROSTT spell alike.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sparse/lines.h"
#include "sparse/sparse_file.h"

namespace sylvite::tool {

// A whole number from 0 up, in any spelling: NumPy's savetxt writes 3 as 3.000000000000000000e+00.
// `what` names it in the message.
int64_t parse_whole_number(std::string_view field, const char *what);

// Moves to the next line, and keeps the comment that is left of this one, if any.
void take_comment(LineCursor &cursor, bool matrix_market, std::string &comments);

struct EntryBlock {
    std::vector<int64_t> indices;
    std::string values;  // One after another, as in SparseFile.
    std::vector<uint32_t> value_starts;
    std::string comments;
    uint64_t good_lines = 0;
    std::optional<std::string> fault;  // Of the line after those.
};

EntryBlock parse_entries(std::string_view block, const EntryFormat &format);

// The lines of entries [begin, end).
std::string format_entries(const SparseFile &file, size_t begin, size_t end);

}  // namespace sylvite::tool
