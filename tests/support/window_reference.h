// Window sums straight from their definition, and the comparison of results with exact values.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/test_tensor.h"

namespace sylvite::testing {

struct ReferenceWindow {
    int64_t size = 1;
    int64_t stride = 1;
    int64_t lead = 0;
};

// Row-major.
struct ExactTensor {
    Dims shape;
    std::vector<long double> values;
};

template <class Map> ExactTensor mapped(const TestTensor &x, const Map &map) {
    ExactTensor result{x.shape(), {}};
    for (const double value : x.values()) {
        result.values.push_back(map(static_cast<long double>(value)));
    }
    return result;
}

inline ExactTensor squares(const TestTensor &x) {
    return mapped(x, [](long double value) { return value * value; });
}

inline ExactTensor window_sums(const ExactTensor &x, size_t axis, const ReferenceWindow &window) {
    const int64_t extent = x.shape[axis];
    const int64_t inner = dense_strides(x.shape)[axis];
    ExactTensor sums{x.shape, {}};
    sums.shape[axis] = ((extent - 1) / window.stride) + 1;
    sums.values.resize(element_count(sums.shape));
    for (int64_t i = 0; i < element_count(sums.shape); ++i) {
        const int64_t start = (i / inner % sums.shape[axis] * window.stride) - window.lead;
        const int64_t line = (i / inner / sums.shape[axis] * extent * inner) + (i % inner);
        for (int64_t k = std::max<int64_t>(start, 0); k < std::min(start + window.size, extent);
             ++k) {
            sums.values[i] += x.values[line + (k * inner)];
        }
    }
    return sums;
}

// Whether each element is what something within `tolerance` of the exact value, relatively, rounds
// to.
inline ::testing::AssertionResult
rounds_from(const TestTensor &out, const std::vector<long double> &exact, double tolerance) {
    // Only the 16-bit types are allowed their own rounding on top of the tolerance.
    const auto rounded = [&](long double value) {
        const auto wide = static_cast<double>(value);
        return sylvite_dtype_size(out.dtype()) == 2 ? decode(encode(wide, out.dtype()), out.dtype())
                                                    : wide;
    };
    for (int64_t i = 0; i < out.count(); ++i) {
        const long double slack = std::fabs(exact.at(i)) * tolerance;
        const double value = out.value(i);
        const bool within =
            value >= rounded(exact[i] - slack) && value <= rounded(exact[i] + slack);
        if (!within) {
            return ::testing::AssertionFailure()
                   << "element " << i << " of " << out.describe() << " is "
                   << ::testing::PrintToString(value) << ", not "
                   << ::testing::PrintToString(static_cast<double>(exact[i]));
        }
    }
    return out.gaps_untouched() ? ::testing::AssertionSuccess()
                                : ::testing::AssertionFailure() << "wrote outside the view";
}

// A random set of up to `most` distinct axes, written to `axes`; returns their number.
inline int32_t random_axes(Random &random, int rank, int most, int32_t *axes) {
    int32_t count = 0;
    for (int tries = 0; tries < most; ++tries) {
        const auto axis = static_cast<int32_t>(random_int(random, 0, rank - 1));
        if (std::find(axes, axes + count, axis) == axes + count) {
            axes[count++] = axis;
        }
    }
    return count;
}

}  // namespace sylvite::testing
