// What a conversion costs a tensor.
#pragma once

#include <cstdint>

#include "sylvite/sylvite.hpp"

namespace sylvite::tool {

// The errors are over the elements that are finite both before and after.
struct Loss {
    Loss &operator+=(const Loss &other);
    [[nodiscard]] double rms_error() const;
    [[nodiscard]] double relative_error() const;  // The RMS error over the RMS value.

    uint64_t count = 0;
    double largest_error = 0;
    double squared_errors = 0;
    double squared_values = 0;
    uint64_t overflows = 0;   // Finite values beyond the type's range, clamped or not.
    uint64_t underflows = 0;  // Values that became zero.
};

// The least magnitude that rounds past the largest finite value of a float type.
double overflow_threshold(sylvite_dtype dtype);

// Compares `count` dense elements of any two float types on the CPU context `cpu`.
Loss measure_loss(const void *before, sylvite_dtype before_type, const void *after,
                  sylvite_dtype after_type, int64_t count, double threshold, sylvite_context *cpu);

}  // namespace sylvite::tool
