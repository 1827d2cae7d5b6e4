// Prints the time of each C function on a 2 x 4 tensor, which is nearly all fixed cost.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "sylvite/sylvite.hpp"

namespace {

// The best of many short batches, since other processes only ever add time.
template <class Call> void report(const char *name, const Call &call) {
    constexpr int kBatches = 500;
    constexpr int kCallsInBatch = 200;
    double best = HUGE_VAL;
    for (int batch = 0; batch < kBatches; ++batch) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < kCallsInBatch; ++i) {
            call();
        }
        const std::chrono::duration<double, std::nano> spent =
            std::chrono::steady_clock::now() - start;
        best = std::min(best, spent.count() / kCallsInBatch);
    }
    std::printf("%-12s %5.0f ns\n", name, best);
}

}  // namespace

int main() {
    const std::array<float, 8> input{1, 2, 3, 4, 5, 6, 7, 8};
    std::array<float, 8> output{};
    std::array<uint16_t, 8> bits{};
    std::array<int64_t, 8> positions{0, 1, 0, 2, 1, 0, 3, 3};
    const auto x = sylvite::view(input.data(), {2, 4});
    const auto weight = sylvite::view(input.data(), {4});
    const auto out = sylvite::view(output.data(), {2, 4});
    const auto sums = sylvite::view(output.data(), {2, 1});
    const auto narrow = sylvite::view(bits.data(), SYLVITE_BF16, {2, 4});
    const auto indices = sylvite::view(positions.data(), {4, 2});
    const auto values = sylvite::view(output.data(), {4});
    sylvite::ShuffleOptions shuffle;
    shuffle.groups = 2;
    const sylvite::SqsumOptions sqsum({4});
    const sylvite::NormalizeOptions normalize;
    const sylvite::LrnOptions lrn(3);

    report("shuffle", [&] { sylvite::shuffle(x, out, shuffle); });
    report("sqsum", [&] { sylvite::sqsum(x, sums, sqsum); });
    report("normalize", [&] { sylvite::normalize(x, out, normalize); });
    report("rms_norm", [&] { sylvite::rms_norm(x, weight, out); });
    report("lrn", [&] { sylvite::lrn(x, out, lrn); });
    report("pow", [&] { sylvite::pow(x, x, out); });
    report("pow(x, 2.2)", [&] { sylvite::pow(x, 2.2, out); });
    report("to_bf16", [&] { sylvite::to_bf16(x, narrow); });
    report("from_bf16", [&] { sylvite::from_bf16(narrow, out); });
    report("coo_sort", [&] { sylvite::coo_sort(indices, &values); });
}
