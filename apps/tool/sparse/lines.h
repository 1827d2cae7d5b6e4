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

// The same, of a line that the reader has left behind.
struct BadEarlierLine : BadLine {
    BadEarlierLine(uint64_t line, const std::string &cause) : BadLine(cause), number(line) {}
    uint64_t number;
};

// A field between quotes, shortened and with its unprintable bytes spelled out.
std::string quoted(std::string_view field);

// To end a message about a line, if it has one of the characters that look like a space and come
// from web pages and word processors. Otherwise empty.
std::string odd_space_hint(std::string_view line);

// How many of the eight bytes are digits before the first that is not. Adding 0x46 sets the top bit
// of a byte above '9', and subtracting '0' that of a byte below it.
inline size_t leading_digits(uint64_t bytes) {
    const uint64_t others =
        ((bytes + 0x4646464646464646U) | (bytes - 0x3030303030303030U)) & 0x8080808080808080U;
    return others == 0 ? 8 : static_cast<size_t>(__builtin_ctzll(others)) / 8;
}

// Of eight digits, or zero bytes and then digits. Each step joins neighbouring groups of them.
inline uint32_t value_of_digits(uint64_t bytes) {
    bytes = (bytes & 0x0F0F0F0F0F0F0F0FU) * (10 << 8 | 1) >> 8;
    bytes = (bytes & 0x00FF00FF00FF00FFU) * (100 << 16 | 1) >> 16;
    return static_cast<uint32_t>((bytes & 0x0000FFFF0000FFFFU) * (uint64_t{10000} << 32 | 1) >> 32);
}

// The first in the lowest bits.
inline uint64_t eight_bytes(const char *from) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

// Fills as much of the buffer as it can and returns how much: 0 at the end.
using ByteSource = std::function<size_t(char *buffer, size_t size)>;

inline constexpr size_t kLongestLine = size_t{1} << 20;

class LineBlocks {
public:
    LineBlocks(ByteSource source, size_t block_bytes)
        : source_(std::move(source)), block_bytes_(block_bytes) {}

    // Fills `block` with whole lines, each ending in LF, CRLF or CR, or with none at the end.
    void next(std::string &block);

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
        for (size_t printable = 8; printable == 8 && end_ - last >= 8; last += printable) {
            printable = leading_above_space(eight_bytes(last));
        }
        while (*last > ' ' || !(is_blank(*last) || ends_line(*last))) {
            ++last;
        }
        at_ = last;
        return {first, static_cast<size_t>(at_ - first)};
    }

    // Takes a field of one to seven digits and the space after it, without a branch on its length.
    // Returns -1 and stays put before anything else.
    int64_t take_short_number() {
        if (end_ - at_ < 8) {
            return -1;
        }
        const uint64_t bytes = eight_bytes(at_);
        const size_t digits = leading_digits(bytes);
        if (digits % 8 == 0 || !(is_blank(at_[digits]) || ends_line(at_[digits]))) {
            return -1;
        }
        at_ += digits + (is_blank(at_[digits]) ? 1 : 0);
        return value_of_digits(bytes << (64 - 8 * digits));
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

    // The fields before the comment or the end of this line, and their number.
    [[nodiscard]] std::string_view fields() const;
    [[nodiscard]] size_t count_fields() const;

private:
    static bool is_blank(char c) { return c == ' ' || c == '\t'; }
    static bool ends_line(char c) { return c == '\n' || c == '\r'; }
    // How many of the eight bytes are ASCII and above a space before the first that is not.
    static size_t leading_above_space(uint64_t bytes) {
        const uint64_t others = ((bytes - 0x2121212121212121U) | bytes) & 0x8080808080808080U;
        return others == 0 ? 8 : static_cast<size_t>(__builtin_ctzll(others)) / 8;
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
