// Text as blocks of whole lines, and a line as fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sylvite::tool {

// What is wrong with a line. Whoever catches it knows which line that was.
struct BadLine : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// A field between quotes, shortened and with its unprintable bytes spelled out.
std::string quoted(std::string_view field);

// Fills as much of the buffer as it can and returns how much: 0 at the end.
using ByteSource = std::function<size_t(char *buffer, size_t size)>;

inline constexpr size_t kLongestLine = size_t{1} << 20;

class LineBlocks {
public:
    LineBlocks(ByteSource source, size_t block_bytes)
        : source_(std::move(source)), block_bytes_(block_bytes) {}

    // Whole lines, each ending in LF, CRLF or CR. Empty at the end of the text.
    std::string next();

private:
    ByteSource source_;
    size_t block_bytes_;
    std::string unfinished_;
};

// Walks a block. Its last byte ends a line, which stops every scan.
class LineCursor {
public:
    LineCursor() = default;
    explicit LineCursor(std::string_view block)
        : at_(block.data()), end_(block.data() + block.size()) {}

    [[nodiscard]] bool done() const { return at_ == end_; }
    [[nodiscard]] std::string_view rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }

    // Whether only blanks and a comment are left of this line.
    bool at_comment_or_end() {
        skip_blanks();
        return ends_line(*at_) || *at_ == '%' || *at_ == '#';
    }

    // Empty at the end of the line.
    std::string_view take_field() {
        skip_blanks();
        const char *const first = at_;
        const char *last = first;
        while (end_ - last >= 8 && all_above_space(last)) {
            last += 8;
        }
        while (*last > ' ' || !(is_blank(*last) || ends_line(*last))) {
            ++last;
        }
        at_ = last;
        return {first, static_cast<size_t>(at_ - first)};
    }

    // Moves to the next line, and returns what was left of this one.
    std::string_view take_rest_of_line() {
        const char *const first = at_;
        while (!ends_line(*at_)) {
            ++at_;
        }
        const std::string_view rest(first, at_ - first);
        at_ += *at_ == '\r' && at_ + 1 != end_ && at_[1] == '\n' ? 2 : 1;
        return rest;
    }

    // The fields before the comment or the end of this line.
    [[nodiscard]] size_t count_fields() const;

private:
    static bool is_blank(char c) { return c == ' ' || c == '\t'; }
    static bool ends_line(char c) { return c == '\n' || c == '\r'; }
    // Whether the next eight bytes are all ASCII and above a space.
    static bool all_above_space(const char *bytes) {
        uint64_t word = 0;
        std::memcpy(&word, bytes, sizeof word);
        return (((word - 0x2121212121212121U) | word) & 0x8080808080808080U) == 0;
    }
    void skip_blanks() {
        while (is_blank(*at_)) {
            ++at_;
        }
    }

    const char *at_ = nullptr;
    const char *end_ = nullptr;
};

}  // namespace sylvite::tool
