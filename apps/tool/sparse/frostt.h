// The first lines of a FROSTT file. The format has no header, but many programs write one: a line
// with the rank, or the rank and the number of entries, and then a line with the extents.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sparse/lines.h"
#include "sparse/sparse_file.h"

namespace sylvite::tool {

// A line that is neither blank nor a comment. Past the end of the file it has no fields.
struct FieldLine {
    uint64_t number = 0;
    size_t fields = 0;
    std::string text;  // The fields, and a newline.
};

// Decides from a file's first two lines, and the number of fields in its third, whether those two
// are a header or entries. Sets the file's format, and returns the count that a header declares.
std::optional<int64_t> parse_frostt_start(const FieldLine &first, const FieldLine &second,
                                          size_t third_fields, SparseFile &file);

// "2 N" and "A B" before N lines of two fields are entries of rank 1, and are just as well the
// header of a matrix without values. This refuses such a file once its `entries` are counted.
void refuse_if_ambiguous(const FieldLine &first, const FieldLine &second, size_t entries);

// Keeps a file from being written in that form, by giving its first value a decimal point.
void avoid_ambiguity(SparseFile &file);

std::string format_frostt_header(const SparseFile &file);

}  // namespace sylvite::tool
