// Checks the fused pipeline against an add followed by two Sylvite calls, and times both on one
// thread. Usage: fused [cpu|vulkan] [ROWS]
#include <HalideBuffer.h>
#include <HalideRuntimeVulkan.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <random>
#include <string>

#include <sylvite/sylvite.hpp>

#include "fused_cpu.h"
#include "fused_vulkan.h"

namespace {

using Halide::Runtime::Buffer;

constexpr int kWidth = 768;

void separately(const Buffer<float> &a, const Buffer<float> &b, Buffer<float> &sum,
                Buffer<uint16_t> &out) {
    std::transform(a.begin(), a.end(), b.begin(), sum.data(), std::plus<>());
    const sylvite::Tensor rows = sylvite::view(sum.data(), {a.height(), kWidth});
    sylvite::normalize(rows, rows, sylvite::NormalizeOptions({-1}));
    sylvite::to_bf16(rows, sylvite::view(out.data(), SYLVITE_BF16, {a.height(), kWidth}));
}

double milliseconds(const std::function<void()> &work) {
    const std::clock_t start = std::clock();
    work();
    return static_cast<double>(std::clock() - start) * 1e3 / CLOCKS_PER_SEC;
}

int largest_difference(const Buffer<uint16_t> &expected, const uint16_t *found) {
    int largest = 0;
    for (const uint16_t bits : expected) {
        largest = std::max(largest, std::abs(bits - *found++));
    }
    return largest;
}

}  // namespace

int main(int argc, char **argv) {
    const std::string device = argc > 1 ? argv[1] : "cpu";
    const long rows = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 65536;
    if ((device != "cpu" && device != "vulkan") || rows < 1 || rows > 1 << 19) {
        std::fputs("usage: fused [cpu|vulkan] [ROWS, from 1 to 524288]\n", stderr);
        return 2;
    }
    sylvite::set_num_threads(1);
    const auto height = static_cast<int>(rows);
    Buffer<float> a(kWidth, height), b(kWidth, height), sum(kWidth, height);
    Buffer<uint16_t> expected(kWidth, height);
    std::minstd_rand random;
    std::uniform_real_distribution<float> uniform(-1, 1);
    a.fill([&](int, int) { return uniform(random); });
    b.fill([&](int, int) { return uniform(random); });
    separately(a, b, sum, expected);

    if (device == "vulkan") {
        Buffer<uint32_t> pairs(kWidth / 2, height);
        a.set_host_dirty();
        b.set_host_dirty();
        fused_vulkan(a, b, pairs);
        pairs.copy_to_host();
        const int ulps = largest_difference(expected, reinterpret_cast<uint16_t *>(pairs.data()));
        std::printf("largest difference %d ULP\n", ulps);
        a.device_free();
        b.device_free();
        pairs.device_free();
        // Before exit, when the order in which the runtime and the driver end is not ours.
        halide_device_release(nullptr, halide_vulkan_device_interface());
        return ulps <= 1 ? 0 : 1;
    }

    Buffer<uint16_t> out(kWidth, height);
    double apart = HUGE_VAL;
    double fused = HUGE_VAL;
    for (int round = 0; round < 7; ++round) {
        apart = std::min(apart, milliseconds([&] { separately(a, b, sum, expected); }));
        fused = std::min(fused, milliseconds([&] { fused_cpu(a, b, out); }));
    }
    const int ulps = largest_difference(expected, out.data());
    std::printf("largest difference %d ULP; separate calls %.1f ms, fused %.1f ms: %.2fx\n", ulps,
                apart, fused, apart / fused);
    return ulps == 0 ? 0 : 1;
}
