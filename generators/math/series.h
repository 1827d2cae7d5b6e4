// Derives the coefficients of math/elementary.h from Taylor series. Only the four basic operations
// are used, so every host finds the same ones.
#pragma once

#include <cstddef>
#include <vector>

namespace sylvite::algorithms {

inline constexpr double kLn2 = 0x1.62E42FEFA39EFp-1;

// Entry k is the coefficient of x^k.
using Series = std::vector<double>;

// Enough for the slowest here, the logarithm at 0.42, to converge in f64.
inline constexpr int kSeriesTerms = 44;

// (1 + x)^power
inline Series binomial_series(double power) {
    Series series = {1};
    for (int k = 1; k < kSeriesTerms; ++k) {
        series.push_back(series.back() * (power + 1 - k) / k);
    }
    return series;
}

// log2(1 + x) / x
inline Series log2_series() {
    Series series(kSeriesTerms);
    for (int k = 0; k < kSeriesTerms; ++k) {
        series[k] = (k % 2 == 0 ? 1 : -1) / kLn2 / (k + 1);
    }
    return series;
}

// log2((1 + s) / (1 - s)) / s, in x = s^2
inline Series log2_of_ratio_series() {
    Series series(kSeriesTerms);
    for (int k = 0; k < kSeriesTerms; ++k) {
        series[k] = 2 / kLn2 / ((2 * k) + 1);
    }
    return series;
}

// (2^x - 1) / x
inline Series exp2_series() {
    Series series = {kLn2};
    for (int k = 1; k < kSeriesTerms; ++k) {
        series.push_back(series.back() * kLn2 / (k + 1));
    }
    return series;
}

// Chebyshev economisation: each highest term is cancelled by a multiple of the Chebyshev polynomial
// of its degree on [low, high], which leaves nearly the best polynomial of `degree` there.
inline Series economised(Series series, double low, double high, size_t degree) {
    const double middle = (low + high) / 2;
    const double radius = (high - low) / 2;
    // Scaled to a leading coefficient of 1.
    std::vector<Series> chebyshev = {{1}, {-middle, 1}};
    for (size_t n = 2; n < series.size(); ++n) {
        const double weight = radius * radius / (n == 2 ? 2 : 4);
        Series next(n + 1);
        for (size_t k = 0; k < n; ++k) {
            const double shifted = middle * chebyshev[n - 1][k];
            const double earlier = k + 1 < n ? weight * chebyshev[n - 2][k] : 0;
            next[k + 1] += chebyshev[n - 1][k];
            next[k] -= shifted + earlier;
        }
        chebyshev.push_back(next);
    }
    for (size_t n = series.size() - 1; n > degree; --n) {
        for (size_t k = 0; k < n; ++k) {
            const double cancelled = series[n] * chebyshev[n][k];
            series[k] -= cancelled;
        }
    }
    series.resize(degree + 1);
    return series;
}

}  // namespace sylvite::algorithms
