#include "core/packing.h"

#include <cstring>
#include <utility>

namespace sylvite::internal {
namespace {

template <class Element>
void copy_elements(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                   int64_t count) {
    constexpr int64_t kSize = sizeof(Element);
    if (from_stride == 0 && to_stride == kSize) {
        Element value;
        std::memcpy(&value, from, kSize);
        for (int64_t i = 0; i < count; ++i) {
            std::memcpy(to + (i * kSize), &value, kSize);
        }
        return;
    }
    for (int64_t i = 0; i < count; ++i) {
        std::memcpy(to + (i * to_stride), from + (i * from_stride), kSize);
    }
}

// Rows of `Least` to twice as many bytes, as two moves that overlap.
template <int Least> void copy_short_rows(Lattice to, Lattice from, int64_t bytes, int64_t rows) {
    for (; rows > 0; --rows, to.data += to.pitch, from.data += from.pitch) {
        std::memcpy(to.data, from.data, Least);
        std::memcpy(to.data + bytes - Least, from.data + bytes - Least, Least);
    }
}

}  // namespace

void copy_lattice(Lattice to, Lattice from, int64_t width, int64_t rows, int element_size) {
    const int64_t bytes = width * element_size;
    if (to.step == element_size && from.step == element_size && width > 1 && bytes <= 64) {
        const auto copy = bytes > 32   ? copy_short_rows<32>
                          : bytes > 16 ? copy_short_rows<16>
                          : bytes > 8  ? copy_short_rows<8>
                          : bytes > 4  ? copy_short_rows<4>
                                       : copy_short_rows<2>;
        return copy(to, from, bytes, rows);
    }
    if (width < rows && width < 16) {
        std::swap(width, rows);
        std::swap(to.step, to.pitch);
        std::swap(from.step, from.pitch);
    }
    for (int64_t row = 0; row < rows; ++row) {
        copy_strided(to.data + (row * to.pitch), to.step, from.data + (row * from.pitch), from.step,
                     width, element_size);
    }
}

void copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t count,
                  int element_size) {
    if (to_stride == element_size && from_stride == element_size) {
        std::memcpy(to, from, count * element_size);
        return;
    }
    switch (element_size) {
    case 1: copy_elements<uint8_t>(to, to_stride, from, from_stride, count); break;
    case 2: copy_elements<uint16_t>(to, to_stride, from, from_stride, count); break;
    case 4: copy_elements<uint32_t>(to, to_stride, from, from_stride, count); break;
    default: copy_elements<uint64_t>(to, to_stride, from, from_stride, count);
    }
}

}  // namespace sylvite::internal
