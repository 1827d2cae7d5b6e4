// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sylvite/core.h"

namespace sylvite::tool {

struct NpyType {
    static NpyType of_float(sylvite_dtype dtype);

    std::string descr;  // NumPy's name for the little-endian form.
    // For booleans, dates, strings and the like, an unsigned integer of their size.
    sylvite_dtype dtype = SYLVITE_U8;
};

struct NpyLayout {
    // Empty if the size, leaving out any zero extents, does not fit an int64.
    [[nodiscard]] std::optional<uint64_t> byte_count() const;

    NpyType type;
    bool fortran_order = false;
    std::vector<int64_t> shape;
};

struct NpyHeader {
    NpyLayout layout;
    size_t swapped_word = 1;  // The file holds each run of this many bytes in reverse.
    uint64_t data_offset = 0;
};

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr size_t kMaxNpyHeader = size_t{1} << 17;

// `head` is the file's first kMaxNpyHeader bytes, or all of it. Throws FileError unless the array
// fills the rest of the file exactly.
NpyHeader parse_npy_header(const std::string &path, std::string_view head, uint64_t file_size);

std::string format_npy_header(const NpyLayout &layout);

}  // namespace sylvite::tool
