#include "move/lattice.h"

#include <algorithm>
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
#pragma GCC unroll 4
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

// Between `Count` dense rows and one in which their elements alternate. With constant strides the
// compiler moves whole vectors and takes them apart by shuffles.
template <class Element, int Count, bool ToRows>
void weave(char *__restrict rows, int64_t pitch, char *__restrict woven, int64_t width) {
    constexpr int64_t kSize = sizeof(Element);
    for (int64_t i = 0; i < width; ++i) {
        for (int row = 0; row < Count; ++row) {
            auto *apart = reinterpret_cast<Element *>(rows + (row * pitch)) + i;
            auto *together = reinterpret_cast<Element *>(woven + (((i * Count) + row) * kSize));
            *(ToRows ? apart : together) = *(ToRows ? together : apart);
        }
    }
}

// The lanes with these numbers, of `a` followed by `b`.
template <int... Lanes, class Vector> Vector picked(Vector a, Vector b) {
#if defined(__clang__)
    return __builtin_shufflevector(a, b, Lanes...);
#else
    return __builtin_shuffle(a, b, Vector{Lanes...});
#endif
}

// Squares of 4 by 4 elements go through registers, so that both sides see runs.
template <class Element> void transpose(Lattice to, Lattice from, int64_t width, int64_t rows) {
    using Four [[gnu::vector_size(4 * sizeof(Element))]] = Element;
    constexpr int kSize = sizeof(Element);
    for (int64_t i = 0; i < width; i += 4) {
        for (int64_t row = 0; row < rows; row += 4) {
            // The last squares overlap those before them.
            const int64_t x = std::min(i, width - 4);
            const int64_t y = std::min(row, rows - 4);
            Four in[4];  // NOLINT(modernize-avoid-c-arrays): a template argument loses the
                         // attribute.
            for (int n = 0; n < 4; ++n) {
                std::memcpy(&in[n], from.data + ((x + n) * from.step) + (y * kSize), sizeof(Four));
            }
            const Four a = picked<0, 4, 1, 5>(in[0], in[1]);
            const Four b = picked<0, 4, 1, 5>(in[2], in[3]);
            const Four c = picked<2, 6, 3, 7>(in[0], in[1]);
            const Four d = picked<2, 6, 3, 7>(in[2], in[3]);
            in[0] = picked<0, 1, 4, 5>(a, b);
            in[1] = picked<2, 3, 6, 7>(a, b);
            in[2] = picked<0, 1, 4, 5>(c, d);
            in[3] = picked<2, 3, 6, 7>(c, d);
            for (int n = 0; n < 4; ++n) {
                std::memcpy(to.data + ((y + n) * to.pitch) + (x * kSize), &in[n], sizeof(Four));
            }
        }
    }
}

// `to` is dense along the width, and `from` across it. False if the shape has no quick way.
template <class Element> bool transposed(Lattice to, Lattice from, int64_t width, int64_t rows) {
    constexpr int64_t kSize = sizeof(Element);
    if (width >= 4 && rows >= 4) {
        transpose<Element>(to, from, width, rows);
    } else if (rows > 1 && rows < 4 && from.step == rows * kSize) {
        (rows == 2 ? weave<Element, 2, true> : weave<Element, 3, true>)(to.data, to.pitch,
                                                                        from.data, width);
    } else if (width > 1 && width < 4 && to.pitch == width * kSize) {
        (width == 2 ? weave<Element, 2, false> : weave<Element, 3, false>)(from.data, from.step,
                                                                           to.data, rows);
    } else {
        return false;
    }
    return true;
}

void exchange_directions(Lattice &to, Lattice &from, int64_t &width, int64_t &rows) {
    std::swap(width, rows);
    std::swap(to.step, to.pitch);
    std::swap(from.step, from.pitch);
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
    if (to.step != element_size && to.pitch == element_size) {
        exchange_directions(to, from, width, rows);
    }
    if (to.step == element_size && from.pitch == element_size && from.step != element_size &&
        ((element_size == 4 && transposed<uint32_t>(to, from, width, rows)) ||
         (element_size == 2 && transposed<uint16_t>(to, from, width, rows)))) {
        return;
    }
    if (width < rows && width < 16) {
        exchange_directions(to, from, width, rows);
    }
    for (int64_t row = 0; row < rows; ++row) {
        copy_strided(to.data + (row * to.pitch), to.step, from.data + (row * from.pitch), from.step,
                     width, element_size);
    }
}

}  // namespace sylvite::internal
