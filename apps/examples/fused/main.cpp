// Checks the fused pipeline against an add followed by two Sylvite calls, and times both, on one
// thread or on a GPU. Usage: fused [cpu|vulkan] [ROWS]
#include <HalideBuffer.h>
#include <HalideRuntimeVulkan.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>

#include <sylvite/sylvite.hpp>
#include <sylvite/vulkan.hpp>

#include "add_vulkan.h"
#include "fused_cpu.h"
#include "fused_vulkan.h"

namespace {

using Halide::Runtime::Buffer;
using Work = std::function<void()>;

constexpr int kWidth = 768;

struct Operands {
    explicit Operands(int height) : rows(height) {
        std::minstd_rand random;
        std::uniform_real_distribution<float> uniform(-1, 1);
        a.fill([&](int, int) { return uniform(random); });
        b.fill([&](int, int) { return uniform(random); });
        run_separately();
    }

    void run_separately() {
        std::transform(a.begin(), a.end(), b.begin(), sum.data(), std::plus<>());
        const sylvite::Tensor x = sylvite::view(sum.data(), {rows, kWidth});
        sylvite::normalize(x, x, sylvite::NormalizeOptions({-1}));
        sylvite::to_bf16(x, sylvite::view(expected.data(), SYLVITE_BF16, {rows, kWidth}));
    }

    // In ULP, from the result of the separate calls.
    int largest_difference(const uint16_t *found) const {
        int largest = 0;
        for (const uint16_t bits : expected) {
            largest = std::max(largest, std::abs(bits - *found++));
        }
        return largest;
    }

    int rows;
    Buffer<float> a{kWidth, rows}, b{kWidth, rows}, sum{kWidth, rows};
    Buffer<uint16_t> expected{kWidth, rows};
};

double milliseconds(const Work &work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
}

// The best of several rounds, taking turns.
void print_times(const Work &separately, const Work &together) {
    double apart = HUGE_VAL;
    double fused = HUGE_VAL;
    for (int round = 0; round < 9; ++round) {
        apart = std::min(apart, milliseconds(separately));
        fused = std::min(fused, milliseconds(together));
    }
    std::printf("separate calls %.2f ms, fused %.2f ms: %.2fx\n", apart, fused, apart / fused);
}

int difference_on_cpu(Operands &x) {
    Buffer<uint16_t> out(kWidth, x.rows);
    print_times([&] { x.run_separately(); }, [&] { fused_cpu(x.a, x.b, out); });
    return x.largest_difference(out.data());
}

// Halide's runtime cannot share a buffer with another, so Sylvite's calls work on a copy of the sum
// that is made outside the timing. Every call waits for its result.
int difference_on_gpu(Operands &x) {
    const sylvite::Context gpu = sylvite::vulkan::create_context();
    const auto bytes = static_cast<int64_t>(x.sum.size_in_bytes());
    const sylvite::vulkan::Buffer sum(gpu, bytes), rounded(gpu, bytes / 2);
    sum.write(x.sum.data(), bytes);
    const sylvite::Tensor rows = sum.view(SYLVITE_F32, {x.rows, kWidth});

    Buffer<uint32_t> pairs(kWidth / 2, x.rows);
    x.a.set_host_dirty();
    x.b.set_host_dirty();
    print_times(
        [&] {
            add_vulkan(x.a, x.b, x.sum);
            sylvite::normalize(rows, rows, sylvite::NormalizeOptions({-1}), gpu);
            sylvite::to_bf16(rows, rounded.view(SYLVITE_BF16, {x.rows, kWidth}), {}, gpu);
        },
        [&] { fused_vulkan(x.a, x.b, pairs); });
    pairs.copy_to_host();
    for (Buffer<float> *buffer : {&x.a, &x.b, &x.sum}) {
        buffer->device_free();
    }
    pairs.device_free();
    // Before exit, when the order in which the runtime and the driver end is not ours.
    halide_device_release(nullptr, halide_vulkan_device_interface());
    return x.largest_difference(reinterpret_cast<uint16_t *>(pairs.data()));
}

}  // namespace

int main(int argc, char **argv) try {
    const std::string device = argc > 1 ? argv[1] : "cpu";
    const long rows = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 65536;
    if ((device != "cpu" && device != "vulkan") || rows < 1 || rows > 1 << 19) {
        std::fputs("usage: fused [cpu|vulkan] [ROWS, from 1 to 524288]\n", stderr);
        return 2;
    }
    sylvite::set_num_threads(1);
    Operands operands(static_cast<int>(rows));
    const int ulps = device == "cpu" ? difference_on_cpu(operands) : difference_on_gpu(operands);
    std::printf("largest difference %d ULP\n", ulps);
    return ulps <= (device == "cpu" ? 0 : 1) ? 0 : 1;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
