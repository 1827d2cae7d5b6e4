#include "sparse/matrix_market.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <initializer_list>

#include "sparse/entry_lines.h"

namespace sylvite::tool {
namespace {

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char &c : lower) {
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return lower;
}

std::string take_word(LineCursor &line, const char *what,
                      std::initializer_list<std::string_view> known) {
    const std::string_view field = line.take_field();
    std::string word = lower_case(field);
    if (std::find(known.begin(), known.end(), word) == known.end()) {
        throw BadLine(fmt::format("the banner's {} is {}, but must be one of: {}", what,
                                  field.empty() ? "missing" : quoted(field),
                                  fmt::join(known, ", ")));
    }
    return word;
}

Field field_named(const std::string &name) {
    if (name == "pattern") {
        return Field::kPattern;
    }
    if (name == "complex") {
        return Field::kComplex;
    }
    return name == "real" || name == "double" ? Field::kReal : Field::kInteger;
}

}  // namespace

bool is_banner(LineCursor line) {
    // The Network Repository's files have a single percent sign.
    const std::string word = lower_case(line.take_field());
    return word == "%%matrixmarket" || word == "%matrixmarket";
}

void refuse_banner_with_odd_spaces(LineCursor line) {
    const std::string_view text = line.take_rest_of_line();
    const std::string hint = odd_space_hint(text);
    if (!hint.empty() && lower_case(text).find("%matrixmarket") != std::string::npos) {
        throw BadLine("the Matrix Market banner cannot be read" + hint);
    }
}

bool parse_banner(LineCursor &line, SparseFile &file) {
    line.take_field();
    const std::string object = take_word(line, "object", {"matrix", "vector"});
    if (take_word(line, "format", {"coordinate", "array"}) == "array") {
        throw BadLine("the format is 'array', which is dense and has no indices to sort");
    }
    const std::string field = take_word(
        line, "field", {"real", "double", "complex", "integer", "unsigned-integer", "pattern"});
    const std::string symmetry =
        take_word(line, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
    if (!line.at_comment_or_end()) {
        throw BadLine("the banner has " + quoted(line.take_field()) + " after its last word");
    }
    file.banner = fmt::format("%%MatrixMarket {} coordinate {} {}\n", object, field, symmetry);
    file.format.matrix_market = true;
    file.format.rank = object == "matrix" ? 2 : 1;
    file.format.field = field_named(field);
    return symmetry != "general";
}

int64_t parse_size_line(LineCursor &line, bool square, EntryFormat &format) {
    if (line.count_fields() != format.rank + 1) {
        throw BadLine(fmt::format(
            "the size line is {}, but must give the {} and the entries, separated by spaces",
            quoted(line.take_rest_of_line()), format.rank == 2 ? "rows, the columns" : "length"));
    }
    while (format.extents.size() < format.rank) {
        format.extents.push_back(parse_whole_number(line.take_field(), "size"));
    }
    if (square && format.extents.front() != format.extents.back()) {
        throw BadLine(
            fmt::format("the matrix is {} by {}, but the banner's symmetry needs a square one",
                        format.extents.front(), format.extents.back()));
    }
    return parse_whole_number(line.take_field(), "number of entries");
}

std::string format_size_line(const SparseFile &file) {
    return fmt::format("{} {}\n", fmt::join(file.format.extents, " "), file.count());
}

}  // namespace sylvite::tool
