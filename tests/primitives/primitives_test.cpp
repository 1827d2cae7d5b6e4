// The primitives and their twins against plain C++, in each form that this processor runs.
#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "core/kernel.h"
#include "core/settings.h"
#include "kernels/kernels.h"

namespace sylvite::internal {
namespace {

constexpr int kCount = 4099;

template <class Word> std::vector<Word> random_words() {
    std::mt19937_64 random(5);
    std::vector<Word> words(kCount);
    for (Word &word : words) {
        word = static_cast<Word>(random());
    }
    return words;
}

// The output starts `shift` elements past a cache line, and what surrounds it must stay zero.
template <class In, class Reference>
void expect_each_form(const sylvitek_kernel &kernel, const std::vector<In> &x, Reference reference,
                      bool stream = false, int shift = 0) {
    using Out = decltype(reference(x[0]));
    const Settings settings = process_settings();
    std::vector<sylvitek_code> forms(kernel.variants, kernel.variants + settings.variant + 1);
    if ((kernel.extension & settings.extensions) != 0) {
        forms.push_back(kernel.extended);
    }
    for (const sylvitek_code &form : forms) {
        alignas(64) Out out[kCount + 64] = {};
        KernelBuffer<1> from = dense_buffer(x.data(), kCount);
        KernelBuffer<1> to = dense_buffer(out + shift, kCount);
        void *arguments[] = {static_cast<halide_buffer_t *>(from), &stream,
                             static_cast<halide_buffer_t *>(to)};
        form.run(arguments);
        for (int i = -shift; i < kCount + 64 - shift; ++i) {
            ASSERT_EQ(out[shift + i], i >= 0 && i < kCount ? reference(x[i]) : Out{})
                << form.name << " at " << i;
        }
    }
}

template <class Real, class Word> void expect_look_up(const sylvitek_kernel &kernel, Word entries) {
    expect_each_form(kernel, random_words<Word>(), [&](Word index) {
        return static_cast<Real>(static_cast<double>(index % entries) / 3);
    });
}

template <class Word> void expect_permute(const sylvitek_kernel &kernel, Word entries) {
    const std::vector<Word> x = random_words<Word>();
    expect_each_form(kernel, x, [&](Word index) { return x[index % entries]; });
}

TEST(Primitives, LookUpsHeedOnlyTheLowBits) {
    expect_look_up<float, uint32_t>(sylvitek_look_up_f32_4, 4);
    expect_look_up<float, uint32_t>(sylvitek_look_up_f32_8, 8);
    expect_look_up<float, uint32_t>(sylvitek_look_up_f32_32, 32);
    expect_look_up<double, uint64_t>(sylvitek_look_up_f64_8, 8);
    expect_look_up<double, uint64_t>(sylvitek_look_up_f64_16, 16);
}

TEST(Primitives, PermutesTakeTheirTableFromMemory) {
    expect_permute<uint8_t>(sylvitek_permute_u8_16, 16);
    expect_permute<uint8_t>(sylvitek_permute_u8_128, 128);
    expect_permute<uint16_t>(sylvitek_permute_u16_32, 32);
}

TEST(Primitives, RoundingToBf16KeepsSubnormalsAndNans) {
    std::vector<uint32_t> x = random_words<uint32_t>();
    int at = 0;
    for (const uint32_t special : {0x00008000U, 0x00018000U, 0x80008001U, 0x007FFFFFU, 0x80000000U,
                                   0x7F800001U, 0xFFFFFFFFU, 0x7F7FFFFFU, 0x3F808000U}) {
        x[at += 37] = special;
    }
    const auto reference = [](uint32_t bits) {
        const uint32_t rest = bits & 0xFFFF;
        const bool up = rest > 0x8000 || (rest == 0x8000 && (bits & 0x10000) != 0);
        const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
        return static_cast<uint16_t>(is_nan ? (bits >> 16) | 0x40 : (bits >> 16) + (up ? 1 : 0));
    };
    expect_each_form(sylvitek_round_16, x, reference);
    expect_each_form(sylvitek_round_64, x, reference);
}

TEST(Primitives, WideningBf16KeepsEveryBit) {
    expect_each_form(sylvitek_widen, random_words<uint16_t>(),
                     [](uint16_t bits) { return uint32_t{bits} << 16; });
}

TEST(Primitives, StoresStreamAtAnyAlignment) {
    for (const bool stream : {false, true}) {
        for (const int shift : {0, 1, 4, 8}) {
            expect_each_form(
                sylvitek_copy, random_words<uint32_t>(), [](uint32_t word) { return word; }, stream,
                shift);
        }
    }
}

}  // namespace
}  // namespace sylvite::internal
