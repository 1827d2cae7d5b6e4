#include "sparse/entry_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "sparse/decimal.h"
#include "sparse/matrix_market.h"

namespace sylvite::tool {
namespace {

constexpr size_t kLongestIndex = 19;

// Room at the end of a string, for writing through a pointer.
class Appender {
public:
    explicit Appender(size_t expected_bytes) : text_(expected_bytes, '\0') {}

    [[nodiscard]] size_t size() const { return size_; }
    char *room_for(size_t bytes) {
        if (size_ + bytes > text_.size()) {
            text_.resize(2 * (size_ + bytes));
        }
        return &text_[size_];
    }
    void written_up_to(const char *end) { size_ = end - text_.data(); }
    std::string finish() && {
        text_.resize(size_);
        return std::move(text_);
    }

private:
    std::string text_;
    size_t size_ = 0;
};

const char *comma_hint(std::string_view text) {
    return text.find_first_of(",;") == std::string_view::npos
               ? ""
               : "; separate fields with spaces, and write decimals with a point";
}

[[noreturn]] void refuse_field_count(LineCursor line, const EntryFormat &format) {
    const size_t found = line.count_fields();
    const size_t wanted = format.rank + numbers_in(format.field);
    throw BadLine(
        fmt::format("has {} field{}, but {} {}{}", found, found == 1 ? "" : "s",
                    format.is_matrix_market() ? "the banner calls for" : "the first entry has",
                    wanted, format.is_matrix_market() ? "" : " (a header line must start with #)"));
}

void parse_indices(LineCursor &cursor, LineCursor line, const EntryFormat &format,
                   std::vector<int64_t> &indices) {
    for (size_t mode = 0; mode < format.rank; ++mode) {
        if (cursor.at_comment_or_end()) {
            refuse_field_count(line, format);
        }
        const int64_t index = parse_whole_number(cursor.take_field(), "index");
        if (format.is_matrix_market() && (index < 1 || index > format.extents[mode])) {
            throw BadLine(fmt::format("{} {} is outside 1 to {}{}", mode == 0 ? "row" : "column",
                                      index, format.extents[mode],
                                      index == 0 ? "; Matrix Market counts from 1" : ""));
        }
        indices.push_back(index);
    }
}

void parse_value(LineCursor &cursor, LineCursor line, const EntryFormat &format, Appender &values) {
    for (size_t part = 0; part < numbers_in(format.field); ++part) {
        if (cursor.at_comment_or_end()) {
            refuse_field_count(line, format);
        }
        const std::string_view field = cursor.take_field();
        char *plain = values.room_for(1 + field.size() + kMostGrowth);
        *plain++ = ' ';
        const char *const end = write_plain_number(field, plain);
        if (end == nullptr) {
            throw BadLine(
                fmt::format("the value {} is not a number{}", quoted(field), comma_hint(field)));
        }
        if (format.field == Field::kInteger &&
            !is_integer({plain, static_cast<size_t>(end - plain)})) {
            throw BadLine(fmt::format("the value {} is not an integer, as the banner says it is",
                                      quoted(field)));
        }
        values.written_up_to(end);
    }
    char *const newline = values.room_for(1);
    *newline = '\n';
    values.written_up_to(newline + 1);
}

int64_t parse_unusual_whole_number(std::string_view field, const char *what) {
    std::string plain(field.size() + kMostGrowth, '\0');
    const char *const end = write_plain_number(field, plain.data());
    int64_t number = -1;
    if (end == nullptr || std::from_chars(plain.data(), end, number).ptr != end || number < 0) {
        throw BadLine(fmt::format("the {} {} is not a whole number from 0 to 2^63 - 1{}", what,
                                  quoted(field), comma_hint(field)));
    }
    return number;
}

}  // namespace

int64_t parse_whole_number(std::string_view field, const char *what) {
    uint64_t number = 0;
    bool only_digits = !field.empty() && field.size() < kLongestIndex;
    for (const char c : field) {
        const unsigned digit = static_cast<unsigned char>(c - '0');
        only_digits &= digit <= 9;
        number = number * 10 + digit;
    }
    return only_digits ? static_cast<int64_t>(number) : parse_unusual_whole_number(field, what);
}

void take_comment(LineCursor &cursor, bool matrix_market, std::string &comments) {
    const LineCursor start = cursor;
    const std::string_view comment = cursor.take_rest_of_line();
    if (comment.empty()) {
        return;
    }
    // Zeros where a crash lost part of a file would otherwise pass as the rest of a comment.
    if (comment.find('\0') != std::string_view::npos) {
        throw BadLine("has a zero byte, so the file is damaged or is not text");
    }
    if (!matrix_market && is_banner(start)) {
        throw BadLine("has a Matrix Market banner, which must be the file's first line");
    }
    // Other readers of Matrix Market know only its own comment sign.
    comments.append(matrix_market && comment.front() != '%' ? "%" : "").append(comment) += '\n';
}

EntryBlock parse_entries(std::string_view block, const EntryFormat &format) {
    EntryBlock parsed;
    Appender values(block.size() / 2);
    try {
        for (LineCursor cursor(block); !cursor.done(); ++parsed.good_lines) {
            if (!cursor.at_comment_or_end()) {
                const LineCursor line = cursor;
                parsed.value_starts.push_back(static_cast<uint32_t>(values.size()));
                parse_indices(cursor, line, format, parsed.indices);
                parse_value(cursor, line, format, values);
                if (!cursor.at_comment_or_end()) {
                    refuse_field_count(line, format);
                }
            }
            take_comment(cursor, format.is_matrix_market(), parsed.comments);
        }
    } catch (const BadLine &fault) {
        parsed.fault = fault.what();
    }
    parsed.values = std::move(values).finish();
    return parsed;
}

std::string format_entries(const SparseFile &file, size_t begin, size_t end) {
    // Sorting has scattered the values' texts over memory.
    constexpr size_t kPrefetchDistance = 16;
    constexpr size_t kBytesScanned = 31;  // By strchr, even for a short value.
    constexpr size_t kUsualField = 10;
    const size_t rank = file.format.rank;
    Appender lines((end - begin) * (rank + 1) * kUsualField);
    for (size_t entry = begin; entry < end; ++entry) {
        const size_t ahead = file.values[std::min(entry + kPrefetchDistance, end - 1)];
        __builtin_prefetch(&file.value_text[ahead]);
        __builtin_prefetch(
            &file.value_text[std::min(ahead + kBytesScanned, file.value_text.size())]);
        const char *const value = &file.value_text[file.values[entry]];
        const size_t value_bytes = std::strchr(value, '\n') + 1 - value;
        char *at = lines.room_for(rank * (kLongestIndex + 1) + value_bytes);
        for (size_t mode = 0; mode < rank; ++mode) {
            if (mode > 0) {
                *at++ = ' ';
            }
            at = std::to_chars(at, at + kLongestIndex, file.indices[entry * rank + mode]).ptr;
        }
        lines.written_up_to(std::copy_n(value, value_bytes, at));
    }
    return std::move(lines).finish();
}

}  // namespace sylvite::tool
