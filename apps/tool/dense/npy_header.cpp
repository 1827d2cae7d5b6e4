#include "dense/npy_header.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "dense/foreign_formats.h"
#include "io/file_error.h"

namespace sylvite::tool {
namespace {

struct NamedType {
    std::string_view code;
    sylvite_dtype dtype;
};

// ml_dtypes saves bfloat16 as two opaque bytes.
constexpr NamedType kNamedTypes[] = {
    {"i1", SYLVITE_I8},  {"i2", SYLVITE_I16},   {"i4", SYLVITE_I32}, {"i8", SYLVITE_I64},
    {"f2", SYLVITE_F16}, {"V2", SYLVITE_BF16},  {"f4", SYLVITE_F32}, {"f8", SYLVITE_F64},
    {"c8", SYLVITE_C64}, {"c16", SYLVITE_C128},
};

std::optional<sylvite_dtype> dtype_for(std::string_view code, uint64_t size) {
    for (const NamedType &named : kNamedTypes) {
        if (named.code == code) {
            return named.dtype;
        }
    }
    for (const sylvite_dtype dtype : {SYLVITE_U8, SYLVITE_U16, SYLVITE_U32, SYLVITE_U64}) {
        if (sylvite_dtype_size(dtype) == size) {
            return dtype;
        }
    }
    return std::nullopt;
}

// Reads the Python dictionary that describes the array.
class DictionaryParser {
public:
    DictionaryParser(const std::string &path, std::string_view header, size_t start)
        : path_(path), text_(header), at_(start) {}

    NpyHeader parse() {
        std::set<std::string_view> keys;
        expect("{");
        while (!accept("}")) {
            const std::string_view key = string();
            if (!keys.insert(key).second) {
                fail(fmt::format("the header has '{}' twice", key));
            }
            expect(":");
            value(key);
            if (!accept(",")) {
                expect("}");
                break;
            }
        }
        if (keys.size() != 3) {
            fail("the header must have 'descr', 'fortran_order' and 'shape'");
        }
        skip_space();
        if (at_ != text_.size()) {
            fail("the header goes on after its dictionary");
        }
        return header_;
    }

private:
    [[noreturn]] void fail(const std::string &cause) const {
        throw FileError(path_, fmt::format("byte {}", at_), cause);
    }

    void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

    bool accept(std::string_view token) {
        skip_space();
        const bool found = text_.substr(at_, token.size()) == token;
        at_ += found ? token.size() : 0;
        return found;
    }

    void expect(std::string_view token) {
        if (!accept(token)) {
            fail(fmt::format("expected '{}' in the header", token));
        }
    }

    std::string_view string() {
        constexpr size_t kLongest = 64;
        accept("u");  // Python 2's prefix.
        if (!accept("'") && !accept("\"")) {
            fail("expected a quoted string in the header");
        }
        const size_t length = text_.substr(at_, kLongest).find(text_[at_ - 1]);
        if (length == std::string_view::npos) {
            fail("a string in the header does not end");
        }
        const std::string_view contents = text_.substr(at_, length);
        at_ += length + 1;
        return contents;
    }

    void value(std::string_view key) {
        if (key == "descr") {
            if (accept("[")) {
                fail("structured arrays are not supported; save each field on its own");
            }
            element_type(string());
        } else if (key == "fortran_order") {
            header_.layout.fortran_order = accept("True");
            if (!header_.layout.fortran_order && !accept("False")) {
                fail("fortran_order must be True or False");
            }
        } else if (key == "shape") {
            shape();
        } else {
            fail(fmt::format("the header has the unknown key '{}'", key));
        }
    }

    // An optional byte order, a kind, a count, and for dates a unit: "<f4", "|b1", ">M8[ns]".
    void element_type(std::string_view descr) {
        const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
        const char kind = code.empty() ? '?' : code[0];
        if (kind == 'O') {
            fail("the array holds pickled Python objects, not numbers");
        }
        if (code.find_first_of("biufcmMSUV") != 0) {
            fail(fmt::format("'{}' is not an element type", descr));
        }
        uint32_t count = 0;
        const char *unit = std::from_chars(code.data() + 1, code.data() + code.size(), count).ptr;
        const bool plain_unit = code.find_first_not_of("[]0123456789YMWDhmsunpfa",
                                                       unit - code.data()) == std::string::npos;
        const bool is_time = kind == 'm' || kind == 'M';
        const uint64_t size = uint64_t{count} * (kind == 'U' ? 4 : 1);
        const auto dtype = dtype_for(code, size);
        if (!dtype || (is_time ? !plain_unit : unit != code.data() + code.size())) {
            fail(fmt::format("the element type '{}' is not supported", descr));
        }
        const bool big_endian = descr[0] == '>';
        header_.layout.type = {(descr[0] == '|' ? "|" : "<") + std::string(code), *dtype};
        if (big_endian && kind != 'S') {
            header_.swapped_word = kind == 'U' ? 4 : kind == 'c' && size >= 8 ? size / 2 : size;
        }
    }

    void shape() {
        std::vector<int64_t> &extents = header_.layout.shape;
        expect("(");
        while (!accept(")")) {
            int64_t extent = 0;
            const auto [end, error] =
                std::from_chars(text_.data() + at_, text_.data() + text_.size(), extent);
            if (error != std::errc() || extent < 0) {
                fail("an extent must be a whole number from 0 to 2^63 - 1");
            }
            if (extents.size() == SYLVITE_MAX_RANK) {
                fail(fmt::format("the array has more than {} axes", SYLVITE_MAX_RANK));
            }
            extents.push_back(extent);
            at_ = end - text_.data();
            accept("L");  // Python 2's suffix.
            if (!accept(",")) {
                expect(")");
                break;
            }
        }
    }

    const std::string &path_;
    std::string_view text_;
    size_t at_;
    NpyHeader header_;
};

std::string shape_text(const std::vector<int64_t> &shape) {
    return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

void check_data_size(const std::string &path, const NpyHeader &header, uint64_t file_size) {
    const std::string shape = shape_text(header.layout.shape);
    const std::optional<uint64_t> needed = header.layout.byte_count();
    const uint64_t held = file_size - header.data_offset;
    if (!needed) {
        throw FileError(path, "header", fmt::format("the shape {} is too large", shape));
    }
    if (*needed > held) {
        throw FileError(
            path, fmt::format("byte {}", file_size),
            fmt::format("the file ends, with {} of the {} bytes that the shape {} needs", held,
                        *needed, shape));
    }
    // They may be further arrays, which writing the result over this file would destroy.
    if (*needed < held) {
        throw FileError(path, fmt::format("byte {}", header.data_offset + *needed),
                        fmt::format("{} more bytes follow the array", held - *needed));
    }
}

}  // namespace

NpyType NpyType::of_float(sylvite_dtype dtype) {
    const size_t size = sylvite_dtype_size(dtype);
    return {fmt::format("<{}{}", dtype == SYLVITE_BF16 || size == 1 ? 'V' : 'f', size), dtype};
}

std::optional<uint64_t> NpyLayout::byte_count() const {
    auto bytes = static_cast<int64_t>(sylvite_dtype_size(type.dtype));
    for (const int64_t extent : shape) {
        if (__builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes)) {
            return std::nullopt;
        }
    }
    return std::count(shape.begin(), shape.end(), 0) > 0 ? 0 : bytes;
}

NpyHeader parse_npy_header(const std::string &path, std::string_view head, uint64_t file_size) {
    if (head.substr(0, kNpyMagic.size()) != kNpyMagic) {
        refuse_foreign_format(path, head);
        throw FileError(path, "byte 0", "not a .npy file: it does not start with \\x93NUMPY");
    }
    const auto byte_at = [&](size_t offset) -> uint64_t {
        if (offset >= head.size()) {
            throw FileError(path, fmt::format("byte {}", offset), "the file ends in its header");
        }
        return static_cast<unsigned char>(head[offset]);
    };
    const uint64_t major = byte_at(6);
    const uint64_t minor = byte_at(7);
    if (major < 1 || major > 3 || minor != 0) {
        throw FileError(path, "byte 6",
                        fmt::format("the version is {}.{}, not 1.0, 2.0 or 3.0", major, minor));
    }
    const size_t start = major == 1 ? 10 : 12;
    uint64_t end = start;
    for (size_t offset = 8; offset < start; ++offset) {
        end += byte_at(offset) << (8 * (offset - 8));
    }
    if (end > head.size()) {
        throw FileError(path, "byte 8",
                        fmt::format("the header claims {} bytes, but {} {}", end,
                                    end > file_size ? "the file has" : "the limit is",
                                    end > file_size ? file_size : kMaxNpyHeader));
    }
    NpyHeader header = DictionaryParser(path, head.substr(0, end), start).parse();
    header.data_offset = end;
    check_data_size(path, header, file_size);
    return header;
}

std::string format_npy_header(const NpyLayout &layout) {
    constexpr size_t kPrefix = 10;
    constexpr size_t kDataAlignment = 64;
    std::string text =
        fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", layout.type.descr,
                    layout.fortran_order ? "True" : "False", shape_text(layout.shape));
    text.append(kDataAlignment - 1 - (kPrefix + text.size()) % kDataAlignment, ' ');
    text += '\n';
    const char version_and_length[] = {1, 0, static_cast<char>(text.size() & 0xFF),
                                       static_cast<char>(text.size() >> 8)};
    return std::string(kNpyMagic) + std::string(version_and_length, 4) + text;
}

}  // namespace sylvite::tool
