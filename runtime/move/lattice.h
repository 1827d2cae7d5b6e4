// A copy between two matrices of any strides, for any processor.
#pragma once

#include <cstdint>

namespace sylvite::internal {

// Strided elements in `rows` rows; both distances are in bytes.
struct Lattice {
    char *data;
    int64_t step, pitch;
};

// Elements have 1, 2, 4 or 8 bytes. The distances in `from` may be 0.
void copy_lattice(Lattice to, Lattice from, int64_t width, int64_t rows, int element_size);

}  // namespace sylvite::internal
