#include <complex>
#include <numeric>

#include "kernels/shuffle.h"
#include "support/on_each_variant.h"
#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

const std::vector<sylvite_dtype> kWidths = {SYLVITE_U8, SYLVITE_BF16, SYLVITE_F32, SYLVITE_I64};

ShuffleOptions by_groups(int64_t groups, int axis = 1, bool backward = false) {
    ShuffleOptions options;
    options.groups = groups;
    options.axis = axis;
    options.backward = backward ? 1 : 0;
    return options;
}

// For each output channel, the input channel that it takes.
Dims channel_sources(int64_t channels, const ShuffleOptions &options) {
    const int64_t groups = options.groups != 0 ? options.groups : channels / options.group_size;
    const int64_t group_size = channels / groups;
    Dims sources(channels);
    for (int64_t i = 0; i < groups; ++i) {
        for (int64_t j = 0; j < group_size; ++j) {
            const int64_t shuffled = (j * groups) + i;
            const int64_t original = (i * group_size) + j;
            sources[options.backward != 0 ? original : shuffled] =
                options.backward != 0 ? shuffled : original;
        }
    }
    return sources;
}

class Shuffle : public OnEachVariant {
protected:
    void expect_shuffles(TestTensor x, const TestTensor &out, const ShuffleOptions &options) {
        x.fill_random_bits(random);
        expect_shuffles_into(x, out, options);
    }

    void expect_shuffles_into(const TestTensor &x, const TestTensor &out,
                              const ShuffleOptions &options) {
        shuffle(x, out, options, threaded);
        const Dims shape = x.shape();
        const Dims steps = dense_strides(shape);
        const size_t axis = (options.axis + shape.size()) % shape.size();
        const bool blocked = options.block_axis != SYLVITE_NO_AXIS;
        const int64_t lanes = blocked ? shape[options.block_axis] : 1;
        const int64_t lane_step = blocked ? steps[options.block_axis] : 1;
        const int64_t channels = options.channels != 0 ? options.channels : shape[axis] * lanes;
        const Dims sources = channel_sources(channels, options);
        const auto offset_of = [&](int64_t channel) {
            return (channel / lanes * steps[axis]) + (channel % lanes * lane_step);
        };
        for (int64_t i = 0; i < x.count(); ++i) {
            const int64_t channel =
                (i / steps[axis] % shape[axis] * lanes) + (i / lane_step % lanes);
            const uint64_t expected =
                channel < channels ? x.bits(i - offset_of(channel) + offset_of(sources[channel]))
                                   : 0;
            ASSERT_EQ(out.bits(i), expected)
                << "element " << i << " of " << x.describe() << " to " << out.describe()
                << ", axis " << axis << ", groups " << options.groups;
        }
        ASSERT_TRUE(out.gaps_untouched());
    }

    void expect_shuffles_dense(sylvite_dtype dtype, const Dims &shape,
                               const ShuffleOptions &options) {
        for (const Guard guard : {Guard::kBefore, Guard::kAfter}) {
            expect_shuffles({dtype, shape, {}, guard}, {dtype, shape, {}, guard}, options);
        }
    }

    std::vector<int32_t> shuffled_count(const ShuffleOptions &options) {
        const std::vector<int32_t> x = {0, 1, 2, 3, 4, 5};
        std::vector<int32_t> out(6);
        shuffle(view(x.data(), {1, 6}), view(out.data(), {1, 6}), options, context);
        return out;
    }

    Random random{1};
};
SYLVITE_TEST_ON_EACH_VARIANT(Shuffle);

TEST_P(Shuffle, GroupsGroupSizeAndBackward) {
    ShuffleOptions by_size;
    by_size.group_size = 2;
    EXPECT_EQ(shuffled_count(by_groups(2)), (std::vector{0, 3, 1, 4, 2, 5}));
    EXPECT_EQ(shuffled_count(by_size), (std::vector{0, 2, 4, 1, 3, 5}));
    EXPECT_EQ(shuffled_count(by_groups(2, 1, true)), (std::vector{0, 2, 4, 1, 3, 5}));
}

TEST_P(Shuffle, RunsOfEveryLength) {
    for (int64_t length = 1; length <= 270 && !HasFailure(); ++length) {
        expect_shuffles_dense(SYLVITE_U8, {2, 6, length}, by_groups(2));
    }
}

TEST_P(Shuffle, ChannelsLastAroundEveryVectorWidth) {
    for (const sylvite_dtype dtype : kWidths) {
        for (int64_t few = 1; few <= 10; ++few) {
            for (const int64_t many :
                 {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 130}) {
                for (const bool backward : {false, true}) {
                    expect_shuffles_dense(dtype, {3, few * many}, by_groups(few, -1, backward));
                    ASSERT_FALSE(HasFailure());
                }
            }
        }
    }
}

// A processor with VBMI never chooses the byte kernel that those without it run.
TEST_P(Shuffle, BytesWithoutVbmi) {
    using internal::KernelAxis;
    using internal::KernelBuffer;
    auto *const kernel = reinterpret_cast<int (*)(halide_buffer_t *, halide_buffer_t *)>(
        sylvitek_shuffle_lanes_8.variants[internal::variant_allowed_by(GetParam())].direct);
    const Dims extents = {2, 3, 4, 5, 8, 16, 20, 32, 58, 64, 68, 130};
    for (const int64_t groups : extents) {
        for (const int64_t members : extents) {
            TestTensor x(SYLVITE_U8, {3, groups * members});
            x.fill_random_bits(random);
            const TestTensor chosen(SYLVITE_U8, x.shape());
            const TestTensor out(SYLVITE_U8, x.shape());
            expect_shuffles_into(x, chosen, by_groups(groups));
            const KernelAxis run = {1, 1};
            const KernelAxis rows = {3, groups * members};
            kernel(KernelBuffer(x.view()->data, run, KernelAxis{members, 1},
                                KernelAxis{groups, members}, rows),
                   KernelBuffer(out.view()->data, run, KernelAxis{groups, 1},
                                KernelAxis{members, groups}, rows));
            ASSERT_TRUE(out.all_bits() == chosen.all_bits()) << groups << " of " << members;
        }
    }
}

TEST_P(Shuffle, AnyAxisShapeAndStrides) {
    for (int round = 0; round < 400 && !HasFailure(); ++round) {
        const int rank = 1 + (round % 12);
        const int64_t groups = random_int(random, 1, 9);
        Dims shape = random_shape(random, rank, round % 40 == 2 ? 40000 : 600);
        const auto axis = static_cast<int>(random_int(random, 0, rank - 1));
        shape[axis] *= groups;
        ShuffleOptions options = by_groups(groups, axis - (round % 2 * rank), random() % 2 == 0);
        if (random() % 2 == 0) {
            std::swap(options.groups, options.group_size);
        }
        const sylvite_dtype dtype = random_choice(random, kWidths);
        TestTensor x = TestTensor::with_random_layout(random, dtype, shape, true);
        expect_shuffles(std::move(x), TestTensor::with_random_layout(random, dtype, shape, false),
                        options);
    }
}

TEST_P(Shuffle, LargeEnoughForThreads) {
    const Dims shape = {2, 116, 28, 28};
    for (const Dims &strides : {dense_strides(shape), dense_strides(shape, {0, 2, 3, 1})}) {
        expect_shuffles({SYLVITE_F32, shape, strides}, {SYLVITE_F32, shape, strides}, by_groups(2));
    }
}

TEST_P(Shuffle, BlockedLayoutsWithPadding) {
    for (const int64_t lanes : {4, 8, 16}) {
        for (const auto &[channels, groups] :
             {std::pair{12, 2}, {20, 2}, {2, 2}, {60, 3}, {116, 2}, {35, 7}, {544, 8}}) {
            ShuffleOptions options = by_groups(groups, 1, random() % 2 == 0);
            options.block_axis = 4;
            options.channels = channels;
            const int64_t height = channels == 116 ? 60 : 2;
            const Dims shape = {2, (channels + lanes - 1) / lanes, height, 5, lanes};
            const sylvite_dtype dtype = random_choice(random, kWidths);
            expect_shuffles_dense(dtype, shape, options);
            TestTensor x = TestTensor::with_random_layout(random, dtype, shape, true);
            expect_shuffles(std::move(x),
                            TestTensor::with_random_layout(random, dtype, shape, false), options);
        }
    }
}

TEST_P(Shuffle, BlockedLayoutsWithGroupsStartingInEveryLane) {
    for (const int64_t lanes : {4, 8, 16}) {
        for (const int64_t groups : {2, 3, 4, 8}) {
            for (int64_t members = 1; members <= (2 * lanes) + 1 && !HasFailure(); ++members) {
                ShuffleOptions options = by_groups(groups, 0);
                options.block_axis = 2;
                options.channels = groups * members;
                const Dims shape = {(options.channels + lanes - 1) / lanes, 9, lanes};
                // Padded planes, as ncnn's.
                const Dims strides = {(9 * lanes) + (members % 2 * 4), lanes, 1};
                const sylvite_dtype dtype = kWidths[members % 3];
                for (const Guard guard : {Guard::kBefore, Guard::kAfter}) {
                    expect_shuffles({dtype, shape, strides, guard}, {dtype, shape, strides, guard},
                                    options);
                }
                EXPECT_EQ(std::string(sylvite_last_kernel()).rfind("shuffle_blocks", 0), 0U);
            }
        }
    }
    ShuffleOptions options = by_groups(2, 0);
    options.block_axis = 2;
    expect_shuffles_dense(SYLVITE_F32, {3, 7001, 8}, options);
}

TEST_P(Shuffle, ComplexElementsNeedOnlyTheirPartsAlignment) {
    alignas(8) std::array<float, 13> x{};
    std::iota(x.begin(), x.end(), 0.0F);
    std::vector<std::complex<float>> out(6);
    shuffle(view(&x[1], SYLVITE_C64, {6}), view(out.data(), SYLVITE_C64, {6}), by_groups(2, 0),
            context);
    EXPECT_EQ(
        out, (std::vector<std::complex<float>>{{1, 2}, {7, 8}, {3, 4}, {9, 10}, {5, 6}, {11, 12}}));
}

sylvite_status try_shuffle(const Dims &shape, const ShuffleOptions &options) {
    const TestTensor x(SYLVITE_F32, shape);
    const TestTensor out(SYLVITE_F32, shape);
    return sylvite_shuffle(nullptr, x.view(), out.view(), &options);
}

TEST(ShuffleArguments, EmptyTensorsSucceed) {
    EXPECT_EQ(try_shuffle({0, 9, 4, 4}, by_groups(3)), SYLVITE_OK);
    EXPECT_EQ(try_shuffle({2, 0, 4}, by_groups(3)), SYLVITE_OK);
    EXPECT_TRUE(refused(try_shuffle({0, 9, 4, 4}, by_groups(2)), {"groups is 2"}));
}

TEST(ShuffleArguments, AreRefusedByName) {
    for (const int64_t groups :
         {int64_t{0}, int64_t{-1}, int64_t{3}, int64_t{1} << 62, INT64_MIN}) {
        EXPECT_TRUE(refused(try_shuffle({1, 2}, by_groups(groups)),
                            {"groups is " + std::to_string(groups)}));
    }
    EXPECT_TRUE(refused(try_shuffle({1, 2}, by_groups(2, 2)), {"axis is 2", "-2 to 1"}));
    EXPECT_TRUE(refused(try_shuffle({}, by_groups(1, 0)), {"rank 0"}));
    ShuffleOptions options = by_groups(2);
    options.group_size = 1;
    EXPECT_TRUE(refused(try_shuffle({1, 2}, options), {"exactly one"}));
    options = by_groups(2);
    options.block_axis = -2;
    EXPECT_TRUE(refused(try_shuffle({1, 2, 4}, options), {"block_axis is -2"}));
    options.block_axis = 2;
    for (const int64_t channels : {-2, 4, 10}) {
        options.channels = channels;
        EXPECT_TRUE(refused(try_shuffle({1, 2, 4}, options), {"channels is"}));
    }
    const TestTensor x(SYLVITE_F32, {1, 4});
    options = by_groups(2);
    EXPECT_TRUE(refused(sylvite_shuffle(nullptr, x.view(), x.view(), &options), {"in place"}));
}

}  // namespace
}  // namespace sylvite::testing
