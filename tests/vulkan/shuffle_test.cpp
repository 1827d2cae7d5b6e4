#include <deque>
#include <numeric>

#include "application.h"
#include "support/rearranged.h"

namespace sylvite::testing {
namespace {

const std::vector<int> kChannelsLast = {0, 2, 3, 1};

class Shuffle : public AtEachScale {
protected:
    static void shuffle_on_device(const TestTensor &x, const TestTensor &out,
                                  const ShuffleOptions &options, int64_t shift) {
        run(
            x, out,
            [&](const Tensor &from, const Tensor &to) { shuffle(from, to, options, context()); },
            shift);
    }

    void expect_shuffles(TestTensor x, const TestTensor &out, int axis, int64_t groups,
                         int64_t shift = 0) {
        SCOPED_TRACE(x.describe() + " to " + out.describe() + ", axis " + std::to_string(axis) +
                     ", groups " + std::to_string(groups));
        x.fill_random_bits(random_);
        ShuffleOptions options;
        options.axis = axis;
        options.groups = groups;
        shuffle_on_device(x, out, options, shift);

        const Dims shape = x.shape();
        const int64_t inner = element_count({shape.begin() + axis + 1, shape.end()});
        const int64_t size = shape[axis] / groups;
        for (int64_t from = 0; from < x.count(); ++from) {
            const int64_t channel = from / inner % shape[axis];
            const int64_t to =
                from + ((channel % size * groups) + (channel / size) - channel) * inner;
            ASSERT_EQ(out.bits(to), x.bits(from)) << "element " << from;
        }
    }

    Random random_{11};
    const std::vector<sylvite_dtype> types_ = {SYLVITE_U8, SYLVITE_BF16, SYLVITE_F32, SYLVITE_I64};
};

TEST_P(Shuffle, NetworkShapesInBothLayouts) {
    for (const sylvite_dtype type : types_) {
        for (const auto &[shape, groups] :
             std::vector<std::pair<Dims, int>>{{{16, 12, 4, 4}, 2},
                                               {{15, 24, 7, 7}, 8},
                                               {{1, 6, 1, 2048}, 3},
                                               {{16, 15, 3, 3}, 5},
                                               {{1, 20, 1, 2100}, 2}}) {
            for (const std::vector<int> &order : {std::vector<int>{}, kChannelsLast}) {
                const Dims strides = dense_strides(shape, order);
                expect_shuffles({type, shape, strides}, {type, shape, strides}, 1, groups);
            }
        }
    }
}

TEST_P(Shuffle, AnyRankStridesAndOffsets) {
    for (int trial = 0; trial < 150; ++trial) {
        Dims shape = random_shape(random_, static_cast<int>(random_int(random_, 1, 7)), 150);
        const auto axis = static_cast<int>(random_int(random_, 0, shape.size() - 1));
        const int64_t groups = random_int(random_, 1, 4);
        shape[axis] *= groups;
        const sylvite_dtype type = random_choice(random_, types_);
        expect_shuffles(TestTensor::with_random_layout(random_, type, shape, true),
                        TestTensor::with_random_layout(random_, type, shape, false), axis, groups,
                        trial % 5);
    }
}

TEST_P(Shuffle, ConcatOnTheDeviceAndFromTheHost) {
    for (int trial = 0; trial < 40; ++trial) {
        const RandomConcat c(random_, random_choice(random_, types_), 40);
        std::deque<OnDevice> resident;
        std::vector<Tensor> inputs;
        for (const TestTensor &x : c.inputs) {
            const bool stays = x.count() == 0 || random_() % 3 == 0;
            inputs.push_back(stays ? *x.view()
                                   : *resident.emplace_back(context(), x, trial % 5).view());
        }
        const OnDevice out(context(), *c.out, trial % 3);
        concat_shuffle(inputs, out, c.options, context());
        out.fetch();
        ASSERT_TRUE(c.out->all_bits() == c.expected) << "trial " << trial;
    }
}

TEST_P(Shuffle, PixelsBothWays) {
    for (int trial = 0; trial < 30; ++trial) {
        const int64_t r = random_int(random_, 1, 3);
        Dims shape = random_shape(random_, 3 + (trial % 10), 100);
        shape.end()[-3] *= r * r;
        const sylvite_dtype type = random_choice(random_, types_);
        const auto tensor = [&](const Dims &extents) {
            return trial % 3 == 0 ? TestTensor(type, extents)
                                  : TestTensor::with_random_layout(random_, type, extents, false);
        };
        TestTensor x = tensor(shape);
        x.fill_random_bits(random_);
        const TestTensor out = tensor(pixel_shuffled_shape(shape, r));
        const TestTensor back = tensor(shape);
        run(
            x, out,
            [&](const Tensor &from, const Tensor &to) { pixel_shuffle(from, to, r, context()); },
            trial % 5);
        ASSERT_TRUE(out.all_bits() == pixel_shuffled(x, r)) << x.describe();
        pixel_unshuffle(out, back, r, context());
        ASSERT_TRUE(back.all_bits() == x.all_bits()) << x.describe();
    }
}

TEST_P(Shuffle, BlockedLayoutsGetZerosAsPadding) {
    for (const sylvite_dtype type : types_) {
        for (const int64_t channels : {16, 20}) {
            constexpr int64_t kBlock = 8;
            constexpr int64_t kPixels = 40;
            const int64_t blocks = (channels + kBlock - 1) / kBlock;
            TestTensor x(type, {2, blocks, kPixels, kBlock});
            const TestTensor out(type, x.shape());
            x.fill_random_bits(random_);
            ShuffleOptions options;
            options.groups = 2;
            options.block_axis = 3;
            options.channels = channels;
            shuffle_on_device(x, out, options, 0);
            for (int64_t pixel = 0; pixel < 2 * kPixels; ++pixel) {
                const auto at = [&](int64_t c) {
                    const int64_t block = (pixel / kPixels * blocks) + (c / kBlock);
                    return (((block * kPixels) + (pixel % kPixels)) * kBlock) + (c % kBlock);
                };
                for (int64_t c = 0; c < blocks * kBlock; ++c) {
                    const uint64_t expected =
                        c < channels ? x.bits(at((c % 2 * channels / 2) + (c / 2))) : 0;
                    ASSERT_EQ(out.bits(at(c)), expected) << x.describe() << " channel " << c;
                }
            }
        }
    }
}

SYLVITE_AT_EACH_SCALE(Shuffle);

using LargeShuffle = VulkanTest;

// Lavapipe binds at most 128 MiB and dispatches at most 65,535 workgroups.
TEST_F(LargeShuffle, ExceedsOneBinding) {
    constexpr int64_t kChannels = 6;
    constexpr int64_t kPlane = (int64_t{6} << 20) + 1;
    std::vector<uint32_t> words(kChannels * kPlane);
    std::iota(words.begin(), words.end(), 0);
    const Tensor host = view(words.data(), {1, kChannels, kPlane});
    const vulkan::Buffer out(context(), static_cast<int64_t>(words.size()) * 4);
    ShuffleOptions options;
    options.groups = 2;
    shuffle(host, out.view(SYLVITE_U32, {1, kChannels, kPlane}), options, context());
    out.read(words.data(), out.size());
    int64_t wrong = 0;
    for (int64_t c = 0; c < kChannels; ++c) {
        const int64_t source = (c % 2 * 3) + (c / 2);
        for (int64_t i = 0; i < kPlane; ++i) {
            wrong += words[(c * kPlane) + i] != (source * kPlane) + i ? 1 : 0;
        }
    }
    EXPECT_EQ(wrong, 0);
}

TEST_F(LargeShuffle, DISABLED_MoreThanTwoToThe31Elements) {
    constexpr int64_t kRows = (int64_t{1} << 31) / 6 + 1000;
    std::vector<uint8_t> bytes(kRows * 6);
    for (size_t i = 0; i < bytes.size(); ++i) {
        bytes[i] = i % 251;
    }
    std::vector<uint8_t> out(bytes.size());
    ShuffleOptions options;
    options.groups = 2;
    shuffle(view(bytes.data(), {kRows, 6}), view(out.data(), {kRows, 6}), options, context());
    int64_t wrong = 0;
    for (int64_t row = 0; row < kRows; ++row) {
        for (int64_t c = 0; c < 6; ++c) {
            wrong += out[(row * 6) + c] != bytes[(row * 6) + (c % 2 * 3) + (c / 2)] ? 1 : 0;
        }
    }
    EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace sylvite::testing
