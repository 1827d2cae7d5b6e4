// The step that lets dense kernels serve any strides.
#pragma once

#include <cstdint>

namespace sylvite::internal {

// Copies `count` elements of 1, 2, 4 or 8 bytes. Strides are in bytes; `from_stride` may be 0.
void copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t count,
                  int element_size);

// Strided elements in `rows` rows; both distances are in bytes.
struct Lattice {
    char *data;
    int64_t step, pitch;
};

void copy_lattice(Lattice to, Lattice from, int64_t width, int64_t rows, int element_size);

}  // namespace sylvite::internal
