// The header of a Matrix Market file.
#pragma once

#include <cstdint>
#include <string>

#include "sparse/lines.h"
#include "sparse/sparse_file.h"

namespace sylvite::tool {

bool is_banner(LineCursor line);

// Refuses a line that would be a banner if its spaces were plain ones.
void refuse_banner_with_odd_spaces(LineCursor line);

// Takes the banner's words, and sets the file's banner, rank and field. Returns whether the matrix
// must be square.
bool parse_banner(LineCursor &line, SparseFile &file);

// Takes the size line's fields, sets the extents, and returns the number of entries it declares.
int64_t parse_size_line(LineCursor &line, bool square, EntryFormat &format);

std::string format_size_line(const SparseFile &file);

}  // namespace sylvite::tool
