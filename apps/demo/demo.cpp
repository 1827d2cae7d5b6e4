// Runs each operation on a typical tensor, checks it against a plain loop and prints its speed.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "sylvite/sylvite.hpp"

namespace {

using sylvite::view;
using Floats = std::vector<float>;

struct Timing {
    double seconds;
    std::string kernel;
};

// The best of the calls that fit in a fifth of a second. `prepare` is not timed.
Timing best_time(const std::function<void()> &call, const std::function<void()> &prepare = [] {}) {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::milliseconds(200);
    auto best = Clock::duration::max();
    do {
        prepare();
        const auto start = Clock::now();
        call();
        best = std::min(best, Clock::now() - start);
    } while (Clock::now() < deadline);
    return {std::chrono::duration<double>(best).count(), sylvite_last_kernel()};
}

// The largest error seen. Unlike std::max, it keeps a NaN.
struct WorstError {
    void add(double error) { value = error > value || std::isnan(error) ? error : value; }
    void add_relative(double got, double exact) { add(std::abs(got / exact - 1)); }
    double value = 0;
};

// Prints a line of the table, and returns whether the error is within the bound.
bool report(const char *work, const Timing &timing, size_t elements, const WorstError &error,
            double bound = 0, const char *unit = "") {
    const bool passed = error.value <= bound;
    std::printf("%-38s %10.1f %9.3f  %-34s %s", work, timing.seconds * 1e6,
                timing.seconds * 1e9 / static_cast<double>(elements), timing.kernel.c_str(),
                passed ? "ok" : "WRONG");
    if (bound > 0) {
        std::printf(", error %.2g <= %g%s", error.value, bound, unit);
    }
    std::puts(passed && bound == 0 ? ", exact" : "");
    std::fflush(stdout);
    return passed;
}

Floats uniform(size_t count, float low, float high) {
    static std::mt19937 generator(1);
    std::uniform_real_distribution<float> distribution(low, high);
    Floats values(count);
    std::generate(values.begin(), values.end(), [&] { return distribution(generator); });
    return values;
}

double sum_of_squares(const float *x, int count, int step) {
    double sum = 0;
    for (int i = 0; i < count; ++i) {
        sum += std::pow(x[i * step], 2);
    }
    return sum;
}

bool show_shuffle() {
    constexpr int kPixels = 28 * 28, kChannels = 116, kHalf = kChannels / 2;
    const Floats x = uniform(kPixels * kChannels, -1, 1);
    Floats out(x.size());
    sylvite::ShuffleOptions options;
    options.groups = 2;
    const Timing timing = best_time([&] {
        sylvite::shuffle(view(x.data(), {kPixels, kChannels}),
                         view(out.data(), {kPixels, kChannels}), options);
    });
    WorstError error;
    for (size_t i = 0; i < x.size(); ++i) {
        const size_t channel = i % kChannels;
        error.add(std::abs(out[i] - x[i - channel + channel % 2 * kHalf + channel / 2]));
    }
    return report("shuffle 1x116x28x28 NHWC, 2 groups", timing, x.size(), error);
}

bool show_sqsum() {
    constexpr int kRows = 256 * 75, kWidth = 75, kSums = (kWidth + 3) / 4;
    const Floats x = uniform(kRows * kWidth, 1, 2);
    Floats out(kRows * kSums);
    const Timing timing = best_time([&] {
        sylvite::sqsum(view(x.data(), {kRows, kWidth}), view(out.data(), {kRows, kSums}),
                       sylvite::SqsumOptions({4}));
    });
    WorstError error;
    for (int i = 0; i < kRows * kSums; ++i) {
        const int start = i % kSums * 4;
        const float *window = &x[i / kSums * kWidth + start];
        error.add_relative(out[i], sum_of_squares(window, std::min(4, kWidth - start), 1));
    }
    return report("sqsum 256x75x75, window 4", timing, x.size(), error, 2e-6);
}

bool show_normalize() {
    constexpr int kChannels = 512, kPixels = 38 * 38;
    const Floats x = uniform(kChannels * kPixels, 1, 2);
    Floats out(x.size());
    const Timing timing = best_time([&] {
        sylvite::normalize(view(x.data(), {1, kChannels, kPixels}),
                           view(out.data(), {1, kChannels, kPixels}),
                           sylvite::NormalizeOptions({1}));
    });
    WorstError error;
    for (int pixel = 0; pixel < kPixels; ++pixel) {
        const double norm = std::sqrt(sum_of_squares(&x[pixel], kChannels, kPixels));
        for (size_t i = pixel; i < x.size(); i += kPixels) {
            error.add_relative(out[i], x[i] / norm);
        }
    }
    return report("normalize 1x512x38x38, over channels", timing, x.size(), error, 4e-6);
}

bool show_lrn() {
    constexpr int kChannels = 96, kPixels = 55 * 55;
    const Floats x = uniform(kChannels * kPixels, 1, 200);
    Floats out(x.size());
    const Timing timing = best_time([&] {
        sylvite::lrn(view(x.data(), {1, kChannels, kPixels}),
                     view(out.data(), {1, kChannels, kPixels}), sylvite::LrnOptions(5));
    });
    WorstError error;
    for (int i = 0; i < kChannels * kPixels; ++i) {
        const int first = std::max(i / kPixels - 2, 0);
        const int end = std::min(i / kPixels + 3, kChannels);
        const double sum = sum_of_squares(&x[first * kPixels + i % kPixels], end - first, kPixels);
        error.add_relative(out[i], x[i] * std::pow(1 + 1e-4 / 5 * sum, -0.75));
    }
    return report("lrn 1x96x55x55, size 5", timing, x.size(), error, 4e-6);
}

bool show_pow() {
    constexpr int kCount = 1 << 20;
    const Floats x = uniform(kCount, 0.001F, 1000);
    const Floats y = uniform(kCount, -10, 10);
    Floats out(kCount);
    const Timing timing = best_time([&] {
        sylvite::pow(view(x.data(), {kCount}), view(y.data(), {kCount}),
                     view(out.data(), {kCount}));
    });
    WorstError error;
    for (int i = 0; i < kCount; ++i) {
        const double exact = std::pow(double{x[i]}, double{y[i]});
        error.add(std::abs(out[i] - exact) / std::ldexp(1.0, std::ilogb(exact) - 23));
    }
    return report("pow, 2^20 elements", timing, kCount, error, 1, " ULP");
}

bool show_bf16() {
    constexpr int kCount = 1 << 20;
    const Floats x = uniform(kCount, -100, 100);
    std::vector<uint16_t> narrow(kCount);
    Floats wide(kCount);
    const sylvite::Tensor bf16 = view(narrow.data(), SYLVITE_BF16, {kCount});
    const Timing to = best_time([&] { sylvite::to_bf16(view(x.data(), {kCount}), bf16); });
    const Timing from = best_time([&] { sylvite::from_bf16(bf16, view(wide.data(), {kCount})); });
    WorstError error;
    for (int i = 0; i < kCount; ++i) {
        int exponent = 0;
        const double eight_bits = std::nearbyint(256 * std::frexp(x[i], &exponent));
        error.add(std::abs(wide[i] - std::ldexp(eight_bits, exponent - 8)));
    }
    report("f32 to bf16, 2^20 elements", to, kCount, error);
    return report("and back", from, kCount, error);
}

bool show_coo_sort() {
    constexpr int kCount = 1'000'000;
    using Index = std::array<int64_t, 3>;
    std::mt19937 generator(2);
    std::vector<std::pair<Index, float>> entries(kCount);
    for (auto &[index, value] : entries) {
        std::generate(index.begin(), index.end(), [&] { return generator() % 1'000'000; });
        value = static_cast<float>(generator());
    }
    std::vector<Index> indices(kCount);
    Floats values(kCount);
    const sylvite::Tensor value_view = view(values.data(), {kCount});
    const Timing timing =
        best_time([&] { sylvite::coo_sort(view(indices[0].data(), {kCount, 3}), &value_view); },
                  [&] {
                      for (int i = 0; i < kCount; ++i) {
                          std::tie(indices[i], values[i]) = entries[i];
                      }
                  });
    // No index occurs twice, so there is one right order.
    std::sort(entries.begin(), entries.end());
    WorstError error;
    for (int i = 0; i < kCount; ++i) {
        error.add(entries[i] == std::pair(indices[i], values[i]) ? 0 : 1);
    }
    return report("COO sort, 10^6 entries of rank 3", timing, kCount, error);
}

}  // namespace

int main() {
    try {
        std::printf("Sylvite %s: the %s variant, on up to %d threads, with f32 data\n\n",
                    sylvite::version(), sylvite_isa_name(sylvite::get_isa()),
                    sylvite::get_num_threads());
        std::printf("%-38s %10s %9s  %-34s %s\n", "work", "us a call", "ns/elem", "kernel",
                    "against a plain loop");
        bool passed = true;
        for (const auto show : {show_shuffle, show_sqsum, show_normalize, show_lrn, show_pow,
                                show_bf16, show_coo_sort}) {
            passed &= show();
        }
        std::puts(passed ? "\nAll results are right. `./dev bench` compares with other libraries."
                         : "\nSome results are WRONG.");
        return passed ? 0 : 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "sylvite-demo: %s\n", error.what());
        return 1;
    }
}
