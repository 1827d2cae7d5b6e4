// Facts about element types, and conversions of single values (parameters, never tensors' data).
#pragma once

#include <array>
#include <cstdint>

#include "sylvite/core.h"

namespace sylvite::internal {

struct DtypeInfo {
    const char *name;
    int size;
    int alignment;
};

inline constexpr std::array<DtypeInfo, SYLVITE_F8_E5M2 + 1> kDtypes = {{
    {"unknown", 0, 1},
    {"i8", 1, 1},
    {"u8", 1, 1},
    {"i16", 2, 2},
    {"u16", 2, 2},
    {"i32", 4, 4},
    {"u32", 4, 4},
    {"i64", 8, alignof(int64_t)},
    {"u64", 8, alignof(uint64_t)},
    {"f16", 2, 2},
    {"bf16", 2, 2},
    {"f32", 4, 4},
    {"f64", 8, alignof(double)},
    {"c64", 8, 4},
    {"c128", 16, alignof(double)},
    {"bool", 1, 1},
    {"e4m3fn", 1, 1},
    {"e5m2", 1, 1},
}};

constexpr const DtypeInfo &dtype_info(sylvite_dtype dtype) {
    return kDtypes[dtype >= SYLVITE_I8 && dtype < static_cast<int>(kDtypes.size()) ? dtype : 0];
}

constexpr bool is_integer(sylvite_dtype dtype) {
    return dtype >= SYLVITE_I8 && dtype <= SYLVITE_U64;
}

// Each signed type precedes the unsigned one of its size.
constexpr bool is_signed_integer(sylvite_dtype dtype) {
    return is_integer(dtype) && dtype % 2 == 1;
}

// The types that operations compute on.
constexpr bool is_float(sylvite_dtype dtype) {
    return dtype >= SYLVITE_F16 && dtype <= SYLVITE_F64;
}

// The types that are only converted to and from.
constexpr bool is_float8(sylvite_dtype dtype) {
    return dtype == SYLVITE_F8_E4M3FN || dtype == SYLVITE_F8_E5M2;
}

// The index of a float type in lists ordered f16, bf16, f32, f64.
constexpr int float_index(sylvite_dtype dtype) { return dtype - SYLVITE_F16; }

// One element of a float type, exactly.
double load_float(const void *element, sylvite_dtype dtype);

// The same, or an i32.
inline double load_number(const void *element, sylvite_dtype dtype) {
    return dtype == SYLVITE_I32 ? *static_cast<const int32_t *>(element)
                                : load_float(element, dtype);
}

// Rounds once, to nearest even.
void store_float(double value, void *element, sylvite_dtype dtype);

}  // namespace sylvite::internal
