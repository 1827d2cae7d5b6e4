// A Matrix Market or FROSTT file in memory.
#pragma once

#include <algorithm>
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
    bool matrix_market = false;
    // The greatest indices. Matrix Market's start at 1, and FROSTT's at 0 or at 1. Empty for a
    // FROSTT file without a header.
    std::vector<int64_t> extents;

    // An index takes one 32-bit word if the extents allow, and otherwise two.
    [[nodiscard]] size_t words_per_index() const {
        const bool narrow =
            !extents.empty() && *std::max_element(extents.begin(), extents.end()) <= UINT32_MAX;
        return narrow ? 1 : 2;
    }
};

struct SparseFile {
    [[nodiscard]] size_t count() const { return values.size(); }

    // Number `at` of the indices, which are (count, rank) as in the file.
    [[nodiscard]] uint64_t index(size_t at, size_t words_per_index) const {
        const uint32_t *const words = &index_words[at * words_per_index];
        return words_per_index == 1 ? words[0] : uint64_t{words[1]} << 32 | words[0];
    }

    EntryFormat format;
    std::string banner;    // Matrix Market's first line, with its newline.
    std::string comments;  // Whole lines.
    // Of a FROSTT header: how many bytes of the comments precede it, and its form.
    size_t header_place = 0;
    bool header_has_count = false;
    std::vector<uint32_t> index_words;
    // For each entry, its one number as pack_number gives it, or else where in `value_text` the
    // rest of its line starts: a space before each number, then a newline.
    std::vector<uint64_t> values;
    std::string value_text;
};

}  // namespace sylvite::tool
