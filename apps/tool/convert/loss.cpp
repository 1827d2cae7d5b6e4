#include "convert/loss.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

namespace sylvite::tool {
namespace {

constexpr int64_t kChunk = 4096;  // Two of these, as f32, stay in the first cache.
using Chunk = std::array<float, kChunk>;

template <class Real>
Loss measure_exactly(const Real *before, const float *after, int64_t count, double threshold) {
    Loss loss;
    for (int64_t i = 0; i < count; ++i) {
        const double x = before[i];
        const double y = after[i];
        loss.overflows += std::isfinite(x) && (!std::isfinite(y) || std::abs(x) >= threshold);
        loss.underflows += x != 0 && y == 0;
        if (std::isfinite(x) && std::isfinite(y)) {
            ++loss.count;
            loss.largest_error = std::max(loss.largest_error, std::abs(y - x));
            loss.squared_errors += (y - x) * (y - x);
            loss.squared_values += x * x;
        }
    }
    return loss;
}

// The same in f32, in a loop that compilers vectorise. Empty if the sums show a value that is not
// finite, that may overflow, or whose square f32 may have lost.
std::optional<Loss> measure_quickly(const float *before, const float *after, int64_t count,
                                    double threshold) {
    float largest = 0;
    float errors = 0;
    float values = 0;
    int32_t underflows = 0;
#pragma omp simd simdlen(8) reduction(max : largest) reduction(+ : errors, values, underflows)
    for (int64_t i = 0; i < count; ++i) {
        const float error = std::abs(after[i] - before[i]);
        largest = largest > error ? largest : error;
        errors += error * error;
        values += before[i] * before[i];
        underflows += static_cast<int>(after[i] == 0) & static_cast<int>(before[i] != 0);
    }
    const bool ordinary = std::isfinite(errors) && std::isfinite(values) &&
                          values < threshold * threshold / 2 && values > 1e-24F &&
                          (largest == 0 || largest > 1e-15F);
    if (!ordinary) {
        return std::nullopt;
    }
    return Loss{static_cast<uint64_t>(count),     largest, errors, values, 0,
                static_cast<uint64_t>(underflows)};
}

const float *as_f32(const void *data, sylvite_dtype dtype, int64_t first, int64_t count,
                    Chunk &space, sylvite_context *cpu) {
    if (dtype == SYLVITE_F32) {
        return static_cast<const float *>(data) + first;
    }
    const char *start = static_cast<const char *>(data) + (first * sylvite_dtype_size(dtype));
    convert(view(start, dtype, {count}), view(space.data(), {count}), {}, cpu);
    return space.data();
}

}  // namespace

Loss &Loss::operator+=(const Loss &other) {
    count += other.count;
    largest_error = std::max(largest_error, other.largest_error);
    squared_errors += other.squared_errors;
    squared_values += other.squared_values;
    overflows += other.overflows;
    underflows += other.underflows;
    return *this;
}

double Loss::rms_error() const {
    return count == 0 ? 0 : std::sqrt(squared_errors / static_cast<double>(count));
}

double Loss::relative_error() const {
    return squared_errors == squared_values ? static_cast<double>(squared_values != 0)
                                            : std::sqrt(squared_errors / squared_values);
}

double overflow_threshold(sylvite_dtype dtype) {
    switch (dtype) {
    case SYLVITE_F8_E4M3FN: return std::nextafter(464.0, 480.0);  // The tie goes to 448.
    case SYLVITE_F8_E5M2: return 61440;
    case SYLVITE_F16: return 65520;
    case SYLVITE_BF16: return 0x1.FFp127;
    case SYLVITE_F32: return 0x1.FFFFFFp127;
    default: return std::numeric_limits<double>::infinity();
    }
}

Loss measure_loss(const void *before, sylvite_dtype before_type, const void *after,
                  sylvite_dtype after_type, int64_t count, double threshold, sylvite_context *cpu) {
    alignas(64) Chunk before_space;
    alignas(64) Chunk after_space;
    Loss loss;
    for (int64_t first = 0; first < count; first += kChunk) {
        const int64_t size = std::min(kChunk, count - first);
        const float *y = as_f32(after, after_type, first, size, after_space, cpu);
        if (before_type == SYLVITE_F64) {
            loss +=
                measure_exactly(static_cast<const double *>(before) + first, y, size, threshold);
            continue;
        }
        const float *x = as_f32(before, before_type, first, size, before_space, cpu);
        const std::optional<Loss> quick = measure_quickly(x, y, size, threshold);
        loss += quick ? *quick : measure_exactly(x, y, size, threshold);
    }
    return loss;
}

}  // namespace sylvite::tool
