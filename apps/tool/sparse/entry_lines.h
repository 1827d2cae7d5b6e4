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

// Room at the end of some text, for writing through a pointer.
class Appender {
public:
    [[nodiscard]] std::string_view text() const { return {room_.data(), size_}; }
    void clear() { size_ = 0; }
    char *room_for(size_t bytes) {
        if (size_ + bytes > room_.size()) {
            room_.resize(2 * (size_ + bytes));
        }
        return &room_[size_];
    }
    void written_up_to(const char *end) { size_ = end - room_.data(); }

private:
    std::string room_;
    size_t size_ = 0;
};

struct EntryBlock {
    // These three as in SparseFile.
    std::vector<uint32_t> index_words;
    std::vector<uint64_t> values;
    Appender value_text;
    std::string comments;
    uint64_t good_lines = 0;
    std::optional<std::string> fault;  // Of the line after those.
};

// Appends the rest of an entry's line: a space before each number, then a newline.
void append_value(const SparseFile &file, size_t entry, Appender &to);

// Both replace what their last argument held.
void parse_entries(std::string_view block, const EntryFormat &format, EntryBlock &parsed);
void format_entries(const SparseFile &file, size_t begin, size_t end, Appender &lines);

}  // namespace sylvite::tool
