// A Matrix Market or FROSTT file in memory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sylvite::tool {

enum class Field : uint8_t {
    kPattern,  // No value.
    kInteger,
    kReal,
    kComplex,    // Two numbers.
    kAnyNumber,  // FROSTT declares no type, and a number that looks like an integer is one.
};

constexpr size_t numbers_in(Field field) {
    return field == Field::kPattern ? 0 : field == Field::kComplex ? 2 : 1;
}

// What each line of entries holds.
struct EntryFormat {
    size_t rank = 0;
    Field field = Field::kAnyNumber;
    // Matrix Market's indices run from 1 to these. Empty for FROSTT, whose may start at 0 or at 1.
    std::vector<int64_t> extents;

    [[nodiscard]] bool is_matrix_market() const { return !extents.empty(); }
};

struct SparseFile {
    [[nodiscard]] size_t count() const { return values.size(); }

    EntryFormat format;
    std::string banner;            // Matrix Market's first line, with its newline.
    std::string comments;          // Whole lines.
    std::vector<int64_t> indices;  // (count, rank), as in the file.
    std::vector<size_t> values;    // Where in `value_text` each entry's value starts.
    // The rest of each entry's line: a space before each number, then a newline.
    std::string value_text;
};

}  // namespace sylvite::tool
