// concat_shuffle, the pixel shuffles, and the mover's paths that only large tensors take.
#include <functional>
#include <numeric>

#include "support/on_each_variant.h"
#include "support/rearranged.h"

namespace sylvite::testing {
namespace {

const std::vector<sylvite_dtype> kWidths = {SYLVITE_U8, SYLVITE_BF16, SYLVITE_F32, SYLVITE_I64};
const std::vector<int> kChannelsLast = {0, 2, 3, 1};

class Rearrange : public OnEachVariant {
protected:
    void expect_both_ways(TestTensor x, const TestTensor &out, const TestTensor &back, int64_t r) {
        SCOPED_TRACE(x.describe() + " to " + out.describe() + " to " + back.describe());
        x.fill_random_bits(random);
        pixel_shuffle(x, out, r, threaded);
        ASSERT_TRUE(out.all_bits() == pixel_shuffled(x, r));
        pixel_unshuffle(out, back, r, threaded);
        ASSERT_TRUE(back.all_bits() == x.all_bits());
        ASSERT_TRUE(out.gaps_untouched() && back.gaps_untouched());
    }

    Random random{2};
};
SYLVITE_TEST_ON_EACH_VARIANT(Rearrange);

TEST_P(Rearrange, SmallExamples) {
    const std::vector<int32_t> x = {0, 1, 2, 3, 4, 5, 6, 7};
    std::vector<int32_t> out(8);
    concat_shuffle({view(x.data(), {1, 4}), view(&x[4], {1, 4})}, view(out.data(), {1, 8}),
                   ConcatShuffleOptions(), context);
    EXPECT_EQ(out, (std::vector{0, 4, 1, 5, 2, 6, 3, 7}));
    pixel_shuffle(view(x.data(), {4, 1, 2}), view(out.data(), {1, 2, 4}), 2, context);
    EXPECT_EQ(out, (std::vector{0, 2, 1, 3, 4, 6, 5, 7}));
    pixel_unshuffle(view(x.data(), {1, 4, 2}), view(out.data(), {4, 2, 1}), 2, context);
    EXPECT_EQ(out, (std::vector{0, 4, 1, 5, 2, 6, 3, 7}));
}

TEST_P(Rearrange, ConcatOfAnyPartsAndLayouts) {
    for (int round = 0; round < 300; ++round) {
        const RandomConcat c(random, random_choice(random, kWidths), round % 30 == 0 ? 20000 : 150);
        concat_shuffle(std::vector<Tensor>(c.inputs.begin(), c.inputs.end()), *c.out, c.options,
                       threaded);
        ASSERT_TRUE(c.out->all_bits() == c.expected && c.out->gaps_untouched())
            << "round " << round << ": " << c.out->describe();
    }
}

// Such inputs are moved as one. A step of 0 gives the same input each time.
TEST_P(Rearrange, ConcatOfEvenlySpacedInputs) {
    constexpr int64_t kPixels = 37;
    constexpr int64_t kChannels = 18;
    constexpr int64_t kPitch = (kPixels * kChannels) + 5;
    std::vector<int32_t> x(8 * kPitch);
    std::iota(x.begin(), x.end(), 0);
    for (int round = 0; round < 60; ++round) {
        const int64_t count = random_int(random, 1, 4);
        const int64_t step = random_int(random, -1, 1) * kPitch;
        const Dims strides = round % 2 == 0 ? Dims{kChannels, 1} : Dims{1, kPixels};
        ConcatShuffleOptions options;
        options.groups = count * random_int(random, 1, 3);
        const int64_t channels = count * kChannels;
        std::vector<Tensor> inputs;
        std::vector<int32_t> expected(kPixels * channels);
        for (int64_t channel = 0; channel < channels; ++channel) {
            const int32_t *input = &x[(4 * kPitch) + (channel / kChannels * step)];
            if (channel % kChannels == 0) {
                inputs.push_back(view(input, {kPixels, kChannels}, {strides[0], strides[1]}));
            }
            const int64_t members = channels / options.groups;
            const int64_t place = (channel % members * options.groups) + (channel / members);
            for (int64_t pixel = 0; pixel < kPixels; ++pixel) {
                expected[(pixel * channels) + place] =
                    input[(pixel * strides[0]) + (channel % kChannels * strides[1])];
            }
        }
        std::vector<int32_t> out(expected.size());
        concat_shuffle(inputs, view(out.data(), {kPixels, channels}), options, threaded);
        ASSERT_EQ(out, expected) << "round " << round;
    }
}

TEST_P(Rearrange, PixelsInBothOrders) {
    for (const sylvite_dtype dtype : kWidths) {
        for (const int64_t r : {1, 2, 3, 4, 5, 8}) {
            for (const int64_t channels : {1, 3, 17}) {
                const Dims shape = {2, channels * r * r, 2, channels == 17 ? 3 : 37};
                const Dims pixels = pixel_shuffled_shape(shape, r);
                for (const std::vector<int> &order : {std::vector<int>{}, kChannelsLast}) {
                    expect_both_ways({dtype, shape, dense_strides(shape, order)},
                                     {dtype, pixels, dense_strides(pixels, order), Guard::kBefore},
                                     {dtype, shape, dense_strides(shape, order)}, r);
                    ASSERT_FALSE(HasFailure());
                }
            }
        }
    }
}

TEST_P(Rearrange, PixelsOfAnyRankAndStrides) {
    for (int round = 0; round < 120 && !HasFailure(); ++round) {
        const int64_t r = random_int(random, 2, 4);
        Dims shape = random_shape(random, 3 + (round % 10), round % 10 < 2 ? 4000 : 200);
        shape.end()[-3] *= r * r;
        const sylvite_dtype dtype = random_choice(random, kWidths);
        TestTensor x = TestTensor::with_random_layout(random, dtype, shape, true);
        const TestTensor out =
            TestTensor::with_random_layout(random, dtype, pixel_shuffled_shape(shape, r), false);
        expect_both_ways(std::move(x), out,
                         TestTensor::with_random_layout(random, dtype, shape, false), r);
    }
}

// Outputs above 16 MiB go around the cache. One image is too small for that, and gives the
// reference.
TEST_P(Rearrange, StreamedBatchesEqualTheirImages) {
    constexpr size_t kBytes = 17 << 20;
    std::vector<uint32_t> x((kBytes / 4) + 64);
    std::iota(x.begin(), x.end(), 0U);
    std::vector<uint32_t> whole(x.size());
    std::vector<uint32_t> apart(x.size());
    using Operation = std::function<void(const uint32_t *, uint32_t *, int64_t images)>;
    const auto expect_same = [&](int64_t image, int offset, const Operation &operation) {
        const int64_t images = kBytes / 4 / image;
        std::fill(whole.begin(), whole.end(), 0);
        std::fill(apart.begin(), apart.end(), 0);
        operation(x.data(), &whole[offset], images);
        for (int64_t i = 0; i < images; ++i) {
            operation(&x[i * image], &apart[offset + (i * image)], 1);
        }
        EXPECT_TRUE(whole == apart) << "images of " << image << " at " << offset;
    };
    ShuffleOptions options;
    options.groups = 5;
    for (const int64_t plane : {1, 49, 784, 625}) {
        const int64_t rows = plane == 1 ? 999 : 9;
        expect_same(rows * 35 * plane, plane == 49 ? 1 : 4, [&](auto *from, auto *to, int64_t n) {
            shuffle(view(from, {n * rows, 35, plane}), view(to, {n * rows, 35, plane}), options,
                    threaded);
        });
    }
    options.block_axis = 3;
    options.channels = 58;
    options.groups = 2;
    expect_same(4 * 777 * 16, 0, [&](auto *from, auto *to, int64_t n) {
        shuffle(view(from, {n, 4, 777, 16}), view(to, {n, 4, 777, 16}), options, threaded);
    });
    expect_same(12 * 50 * 60, 0, [&](auto *from, auto *to, int64_t n) {
        pixel_unshuffle(view(from, {n, 3, 100, 120}), view(to, {n, 12, 50, 60}), 2, threaded);
    });
    for (const int64_t first : {29, 20}) {
        expect_same(999 * 58, 0, [&](auto *from, auto *to, int64_t n) {
            concat_shuffle({view(from, {n * 999, first}, {58, 1}),
                            view(from + first, {n * 999, 58 - first}, {58, 1})},
                           view(to, {n * 999, 58}), ConcatShuffleOptions(), threaded);
        });
    }
}

Dims strides_of(const Tensor &tensor) { return {tensor.strides, tensor.strides + tensor.rank}; }

TEST(RearrangeArguments, OutputsKeepTheMemoryOrder) {
    const auto last = [](const Dims &shape) {
        return TestTensor(SYLVITE_F32, shape, dense_strides(shape, kChannelsLast));
    };
    EXPECT_EQ(strides_of(pixel_shuffle_describe(last({2, 12, 1, 5}), 2)),
              last({2, 3, 2, 10}).strides());
    EXPECT_EQ(strides_of(pixel_unshuffle_describe(last({2, 3, 4, 6}), 2)),
              last({2, 12, 2, 3}).strides());
    EXPECT_EQ(strides_of(concat_shuffle_describe({last({2, 1, 4, 5}), last({2, 3, 4, 5})})),
              last({2, 4, 4, 5}).strides());
}

TEST(RearrangeArguments, PixelsAreRefusedByName) {
    const auto attempt = [](auto *function, const Dims &from, const Dims &to, int64_t factor) {
        const sylvite_pixel_shuffle_options options = {sizeof options, factor};
        return function(nullptr, TestTensor(SYLVITE_U8, from).view(),
                        TestTensor(SYLVITE_U8, to).view(), &options);
    };
    auto *const up = sylvite_pixel_shuffle;
    auto *const down = sylvite_pixel_unshuffle;
    EXPECT_EQ(attempt(up, {0, 4, 2, 2}, {0, 1, 4, 4}, 2), SYLVITE_OK);
    EXPECT_EQ(attempt(down, {3, 0, 2}, {12, 0, 1}, 2), SYLVITE_OK);
    for (const int64_t factor :
         {int64_t{0}, int64_t{-2}, int64_t{3}, int64_t{1} << 32, INT64_MAX}) {
        const std::string cause = "factor is " + std::to_string(factor);
        EXPECT_TRUE(refused(attempt(up, {4, 2, 2}, {1, 4, 4}, factor), {cause}));
        EXPECT_TRUE(refused(attempt(down, {1, 4, 4}, {4, 2, 2}, factor), {cause}));
    }
    EXPECT_TRUE(refused(attempt(down, {1, 0, 0}, {1, 0, 0}, int64_t{1} << 40), {"64 bits"}));
    EXPECT_TRUE(refused(attempt(up, {4, 2}, {1, 4}, 2), {"at least 3 axes"}));
    EXPECT_TRUE(refused(attempt(up, {4, 2, 2}, {4, 2, 2}, 2), {"out has shape", "(1, 4, 4)"}));
}

TEST(RearrangeArguments, ConcatIsRefusedByName) {
    const TestTensor a(SYLVITE_F32, {2, 3});
    const TestTensor out(SYLVITE_F32, {2, 6});
    ConcatShuffleOptions options;
    const auto attempt = [&](const std::vector<Tensor> &tensors) {
        return sylvite_concat_shuffle(nullptr, tensors.data(), static_cast<int64_t>(tensors.size()),
                                      out.view(), &options);
    };
    EXPECT_TRUE(refused(attempt({}), {"at least one"}));
    EXPECT_TRUE(
        refused(attempt({a, TestTensor(SYLVITE_F32, {3, 3})}), {"tensors[1] has shape (3, 3)"}));
    EXPECT_TRUE(
        refused(attempt({a, TestTensor(SYLVITE_F32, {2, 2})}), {"groups is 2", "5 channels"}));
    EXPECT_TRUE(refused(attempt({a, a, a}), {"out has shape"}));
    EXPECT_TRUE(refused(attempt({a, view(out.view()->data, SYLVITE_F32, {2, 3})}),
                        {"overlaps tensors[1]"}));
    EXPECT_EQ(attempt({a, TestTensor(SYLVITE_I32, {2, 3})}), SYLVITE_INVALID_TYPE);
    options.groups = -1;
    EXPECT_TRUE(refused(attempt({a, a}), {"groups is -1"}));
    EXPECT_EQ(out.all_bits(), Bits(12, 0xFFFFFFFF));
}

}  // namespace
}  // namespace sylvite::testing
