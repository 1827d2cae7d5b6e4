#include "core/packing.h"

#include <cstring>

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

}  // namespace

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
