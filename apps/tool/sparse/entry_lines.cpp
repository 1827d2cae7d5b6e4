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

const char *comma_hint(std::string_view text) {
    return text.find_first_of(",;") == std::string_view::npos
               ? ""
               : "; separate fields with spaces, and write decimals with a point";
}

[[noreturn]] void refuse_field_count(LineCursor line, const EntryFormat &format) {
    const size_t found = line.count_fields();
    const size_t wanted = format.rank + numbers_in(format.field);
    const char *const rule = format.matrix_market     ? "the banner calls for"
                             : format.extents.empty() ? "the first entry has"
                                                      : "the header's rank calls for";
    throw BadLine(
        fmt::format("has {} field{}, but {} {}", found, found == 1 ? "" : "s", rule, wanted));
}

[[noreturn]] void refuse_index(int64_t index, size_t mode, const EntryFormat &format) {
    if (!format.matrix_market) {
        throw BadLine(fmt::format("index {} is {}, but the header gives its extent as {}", mode + 1,
                                  index, format.extents[mode]));
    }
    throw BadLine(fmt::format("{} {} is outside 1 to {}{}", mode == 0 ? "row" : "column", index,
                              format.extents[mode],
                              index == 0 ? "; Matrix Market counts from 1" : ""));
}

void parse_indices(LineCursor &cursor, LineCursor line, const EntryFormat &format, bool wide,
                   std::vector<uint32_t> &words) {
    const int64_t least = format.matrix_market ? 1 : 0;
    for (size_t mode = 0; mode < format.rank; ++mode) {
        int64_t index = cursor.take_short_number();
        if (index < 0) {
            if (cursor.at_comment_or_end()) {
                refuse_field_count(line, format);
            }
            index = parse_whole_number(cursor.take_field(), "index");
            cursor.at_comment_or_end();
        }
        if (index < least || (!format.extents.empty() && index > format.extents[mode])) {
            refuse_index(index, mode, format);
        }
        words.push_back(static_cast<uint32_t>(index));
        if (wide) {
            words.push_back(static_cast<uint32_t>(index >> 32));
        }
    }
}

// The end of a plain number once it is written out in full, or null if it is no integer.
char *as_integer(char *plain, char *end) {
    return is_integer({plain, static_cast<size_t>(end - plain)}) ? end : expand_integer(plain, end);
}

// Returns the entry's element of SparseFile::values. Those without a value share the first newline.
uint64_t parse_value(LineCursor &cursor, LineCursor line, const EntryFormat &format,
                     Appender &values) {
    const size_t start = values.text().size();
    if (format.field == Field::kPattern && start > 0) {
        return 0;
    }
    for (size_t part = 0; part < numbers_in(format.field); ++part) {
        if (cursor.at_comment_or_end()) {
            refuse_field_count(line, format);
        }
        const std::string_view field = cursor.take_field();
        if (format.field != Field::kComplex) {
            if (const uint64_t packed = pack_number(field, format.field == Field::kInteger)) {
                return packed;
            }
        }
        char *plain = values.room_for(1 + field.size() + kMostGrowth + kMostExpandedDigits);
        *plain++ = ' ';
        char *end = write_plain_number(field, plain);
        if (end == nullptr) {
            throw BadLine(
                fmt::format("the value {} is not a number{}", quoted(field), comma_hint(field)));
        }
        end = format.field == Field::kInteger ? as_integer(plain, end) : end;
        if (end == nullptr) {
            throw BadLine(
                fmt::format("the value {} is not an integer, as the banner says it is, or "
                            "its exponent makes over {} digits",
                            quoted(field), kMostExpandedDigits));
        }
        values.written_up_to(end);
    }
    char *const newline = values.room_for(1);
    *newline = '\n';
    values.written_up_to(newline + 1);
    return start;
}

int64_t parse_unusual_whole_number(std::string_view field, const char *what) {
    // Reused, since a file that has one such number has them on every line.
    thread_local std::string plain;
    plain.resize(std::max(plain.size(), field.size() + kMostGrowth + kMostExpandedDigits));
    char *written = write_plain_number(field, plain.data());
    const char *const end = written != nullptr ? as_integer(plain.data(), written) : nullptr;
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

void parse_entries(std::string_view block, const EntryFormat &format, EntryBlock &parsed) {
    parsed.index_words.clear();
    parsed.values.clear();
    parsed.value_text.clear();
    parsed.comments.clear();
    parsed.good_lines = 0;
    parsed.fault.reset();
    const bool wide = format.words_per_index() == 2;
    LineCursor line;
    try {
        for (LineCursor cursor(block); !cursor.done(); ++parsed.good_lines) {
            line = cursor;
            if (!cursor.at_comment_or_end()) {
                parse_indices(cursor, line, format, wide, parsed.index_words);
                parsed.values.push_back(parse_value(cursor, line, format, parsed.value_text));
                if (!cursor.at_comment_or_end()) {
                    refuse_field_count(line, format);
                }
            }
            if (cursor.rest().front() == '\n') {
                cursor = LineCursor(cursor.rest().substr(1));
            } else {
                take_comment(cursor, format.matrix_market, parsed.comments);
            }
        }
    } catch (const BadLine &fault) {
        parsed.fault = fault.what() + odd_space_hint(line.fields());
    }
}

void append_value(const SparseFile &file, size_t entry, Appender &to) {
    const uint64_t value = file.values[entry];
    if (value >= kPacked) {
        char *at = to.room_for(kLongestUnpacked + 2);
        *at = ' ';
        at = unpack_number(value, at + 1);
        *at = '\n';
        to.written_up_to(at + 1);
        return;
    }
    const char *const text = file.value_text.data() + value;
    const size_t bytes = std::strchr(text, '\n') + 1 - text;
    to.written_up_to(std::copy_n(text, bytes, to.room_for(bytes)));
}

void format_entries(const SparseFile &file, size_t begin, size_t end, Appender &lines) {
    // Sorting has scattered the values' texts over memory.
    constexpr size_t kPrefetchDistance = 16;
    constexpr size_t kBytesScanned = 31;  // By strchr, even for a short value.
    const size_t rank = file.format.rank;
    const size_t words = file.format.words_per_index();
    const std::string_view text = file.value_text;
    lines.clear();
    for (size_t entry = begin; entry < end; ++entry) {
        const uint64_t ahead = file.values[std::min(entry + kPrefetchDistance, end - 1)];
        if (ahead < kPacked) {
            __builtin_prefetch(text.data() + ahead);
            __builtin_prefetch(text.data() +
                               std::min<uint64_t>(ahead + kBytesScanned, text.size()));
        }
        char *at = lines.room_for(rank * (kLongestIndex + 1));
        for (size_t mode = 0; mode < rank; ++mode) {
            at = std::to_chars(at, at + kLongestIndex, file.index(entry * rank + mode, words)).ptr;
            *at++ = ' ';
        }
        lines.written_up_to(at - 1);
        append_value(file, entry, lines);
    }
}

}  // namespace sylvite::tool
