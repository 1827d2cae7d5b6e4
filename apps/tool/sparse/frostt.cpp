#include "sparse/frostt.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sparse/entry_lines.h"
#include "sylvite/coo.h"

namespace sylvite::tool {
namespace {

constexpr const char *kHeaderRule =
    "a header is a line with the rank, or the rank and the number of entries, and then a line with "
    "the extents; start any other with #";

std::string_view field_of(const FieldLine &line, size_t number) {
    LineCursor cursor(line.text);
    while (number-- > 0) {
        cursor.take_field();
    }
    return cursor.take_field();
}

[[noreturn]] void refuse(const FieldLine &line, const std::string &cause) {
    throw BadEarlierLine(line.number, cause + odd_space_hint(line.text));
}

int64_t number_in(const FieldLine &line, size_t field, const char *what) {
    try {
        return parse_whole_number(field_of(line, field), what);
    } catch (const BadLine &fault) {
        refuse(line, fault.what());
    }
}

std::optional<uint64_t> leading_number(const FieldLine &line) {
    try {
        return parse_whole_number(field_of(line, 0), "rank");
    } catch (const BadLine &) {
        return std::nullopt;
    }
}

void parse_extents(const FieldLine &first, uint64_t rank, const FieldLine &second,
                   size_t third_fields, EntryFormat &format) {
    if (rank < 1 || rank > SYLVITE_COO_MAX_RANK) {
        refuse(first, fmt::format("gives the rank as {}, but that must be from 1 to {} ({})", rank,
                                  SYLVITE_COO_MAX_RANK, kHeaderRule));
    }
    if (second.fields == 0) {
        refuse(first, "gives a rank, but the file ends before the line with the extents");
    }
    if (second.fields != rank || third_fields == rank) {
        const bool like_entry = second.fields == rank + 1 || second.fields == third_fields;
        refuse(second,
               fmt::format("has {} fields{}, but the header's rank on line {} calls for {} extents "
                           "and then entries of {} fields",
                           second.fields, like_entry ? " and could be an entry" : "", first.number,
                           rank, rank + 1));
    }
    format.rank = static_cast<size_t>(rank);
    for (size_t mode = 0; mode < format.rank; ++mode) {
        format.extents.push_back(number_in(second, mode, "extent"));
    }
}

bool is_digits(std::string_view field) {
    return field.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::optional<int64_t> parse_frostt_start(const FieldLine &first, const FieldLine &second,
                                          size_t third_fields, SparseFile &file) {
    const std::optional<uint64_t> rank = leading_number(first);
    if (rank && first.fields == 1) {
        parse_extents(first, *rank, second, third_fields, file.format);
        return std::nullopt;
    }
    // Entries of rank 1 have two fields too.
    if (rank && first.fields == 2 && second.fields == *rank && second.fields != 0 &&
        (*rank != 2 || third_fields == 3)) {
        const int64_t declared = number_in(first, 1, "number of entries");
        parse_extents(first, *rank, second, third_fields, file.format);
        file.header_has_count = true;
        return declared;
    }
    if (first.fields == 1) {
        refuse(first, fmt::format("{} is one field, but an entry is indices and a value, separated "
                                  "by spaces ({})",
                                  quoted(field_of(first, 0)), kHeaderRule));
    }
    if (second.fields != first.fields && second.fields != 0 && third_fields == second.fields) {
        refuse(first, fmt::format("has {} fields, but the lines after it have {} ({})",
                                  first.fields, second.fields, kHeaderRule));
    }
    if (!rank && field_of(first, 0).find_first_of("0123456789") == std::string_view::npos) {
        refuse(first, fmt::format("starts with {}, which is not an index ({})",
                                  quoted(field_of(first, 0)), kHeaderRule));
    }
    if (first.fields - 1 > SYLVITE_COO_MAX_RANK) {
        refuse(first, fmt::format("has {} indices, but the limit is {}", first.fields - 1,
                                  SYLVITE_COO_MAX_RANK));
    }
    if (second.fields != first.fields && second.fields != 0 && third_fields == 0) {
        refuse(second, fmt::format("has {} fields, but the first entry has {}, on line {}, unless "
                                   "that is a header ({})",
                                   second.fields, first.fields, first.number, kHeaderRule));
    }
    file.format.rank = first.fields - 1;
    return std::nullopt;
}

void refuse_if_ambiguous(const FieldLine &first, const FieldLine &second, size_t entries) {
    if (first.fields == 2 && entries >= 2 && field_of(first, 0) == "2" &&
        field_of(first, 1) == std::to_string(entries - 2) && is_digits(field_of(second, 1))) {
        refuse(first,
               fmt::format("could be an entry of rank 1, or a header with the rank and the "
                           "number of entries; write an entry's value as {}.0, or start both "
                           "lines of a header with #",
                           entries - 2));
    }
}

void avoid_ambiguity(SparseFile &file) {
    if (file.format.rank != 1 || !file.format.extents.empty() || file.count() < 2 ||
        file.index(0, file.format.words_per_index()) != 2) {
        return;
    }
    Appender first;
    append_value(file, 0, first);
    if (first.text() == fmt::format(" {}\n", file.count() - 2)) {
        file.values[0] = file.value_text.size();
        file.value_text += fmt::format(" {}.0\n", file.count() - 2);
    }
}

std::string format_frostt_header(const SparseFile &file) {
    if (file.format.extents.empty()) {
        return "";
    }
    return fmt::format("{}{}\n{}\n", file.format.rank,
                       file.header_has_count ? fmt::format(" {}", file.count()) : "",
                       fmt::join(file.format.extents, " "));
}

}  // namespace sylvite::tool
