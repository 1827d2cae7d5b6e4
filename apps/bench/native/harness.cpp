// The loop that keeps Python out of the timings, and the copy that kernels are measured against.
#include <cstdint>
#include <cstring>

extern "C" {

// From omp.h, which clang-tidy does not ship.
void omp_set_num_threads(int threads);

// The x86-64 and Arm64 calling conventions assign integer and floating-point arguments
// independently and ignore extra ones, so this one type can call any function of at most eight
// integers or pointers and four doubles.
using AnyFunction = int32_t (*)(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,
                                intptr_t, intptr_t, double, double, double, double);

// Stops at the first status that is not 0, and returns it.
int32_t bench_repeat(AnyFunction function, const intptr_t *words, const double *reals,
                     int64_t count) {
    int32_t status = 0;
    for (int64_t call = 0; call < count && status == 0; ++call) {
        status = function(words[0], words[1], words[2], words[3], words[4], words[5], words[6],
                          words[7], reals[0], reals[1], reals[2], reals[3]);
    }
    return status;
}

// For a function that returns nothing.
void bench_repeat_void(AnyFunction function, const intptr_t *words, const double *reals,
                       int64_t count) {
    for (int64_t call = 0; call < count; ++call) {
        bench_repeat(function, words, reals, 1);
    }
}

// For every native peer, and the copy.
int32_t bench_set_threads(int64_t threads) {
    omp_set_num_threads(static_cast<int>(threads));
    return 0;
}

int32_t bench_copy(char *to, const char *from, int64_t size, int64_t threads) {
    if (threads == 1) {
        std::memcpy(to, from, size);
        return 0;
    }
    constexpr int64_t kCacheLine = 64;
    const int64_t share = size / threads / kCacheLine * kCacheLine;
#pragma omp parallel for schedule(static)
    for (int64_t part = 0; part < threads; ++part) {
        const int64_t start = part * share;
        std::memcpy(to + start, from + start, part == threads - 1 ? size - start : share);
    }
    return 0;
}
}
