#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "sylvite/compat/mkldnn_bf16.hpp"
#include "sylvite/compat/mkldnn_shuffle.hpp"
#include "sylvite/compat/nd4j_sparse.hpp"

namespace {

using namespace sylvite::compat::mkldnn;
using sylvite::compat::nd4j::sparse::SparseUtils;

using Index = std::array<int64_t, 4>;
constexpr Index kDims = {2, 20, 6, 4};

struct Format {
    mkldnn_format_tag_t tag;
    size_t elements;
    int64_t (*offset)(int64_t n, int64_t c, int64_t h, int64_t w);
};

const std::array<Format, 5> kFormats = {{
    {mkldnn_nchw, 960,
     [](auto n, auto c, auto h, auto w) { return (n * 480) + (c * 24) + (h * 4) + w; }},
    {mkldnn_nhwc, 960,
     [](auto n, auto c, auto h, auto w) { return (n * 480) + (h * 80) + (w * 20) + c; }},
    {mkldnn_chwn, 960,
     [](auto n, auto c, auto h, auto w) { return (c * 48) + (h * 8) + (w * 2) + n; }},
    {mkldnn_nChw8c, 1152,
     [](auto n, auto c, auto h, auto w) {
         return (n * 576) + (c / 8 * 192) + (h * 32) + (w * 8) + (c % 8);
     }},
    {mkldnn_nChw16c, 1536,
     [](auto n, auto c, auto h, auto w) {
         return (n * 768) + (c / 16 * 384) + (h * 64) + (w * 16) + (c % 16);
     }},
}};

mkldnn_memory_desc_t describe(mkldnn_format_tag_t tag, const Index &dims = kDims) {
    mkldnn_memory_desc_t data{};
    EXPECT_EQ(mkldnn_memory_desc_init_by_tag(&data, 4, dims.data(), mkldnn_s32, tag),
              mkldnn_success);
    return data;
}

TEST(MkldnnShuffle, ForwardAndBackwardInEachFormat) {
    constexpr int64_t kGroupSize = 2;
    for (const Format &format : kFormats) {
        for (const int axis : {1, 2}) {
            const mkldnn_memory_desc_t data = describe(format.tag);
            ASSERT_EQ(mkldnn_memory_desc_get_size(&data), format.elements * 4);
            std::vector<int32_t> src(format.elements);
            std::vector<int32_t> expected(format.elements);
            for (int32_t i = 0; i < 960; ++i) {
                Index at = {i / 480, i / 24 % 20, i / 4 % 6, i % 4};
                src[std::apply(format.offset, at)] = i + 1;
                at[axis] =
                    (at[axis] % kGroupSize * (kDims[axis] / kGroupSize)) + (at[axis] / kGroupSize);
                expected[std::apply(format.offset, at)] = i + 1;
            }
            mkldnn_shuffle_desc_t shuffle{};
            for (const auto kind : {mkldnn_forward_training, mkldnn_forward_inference}) {
                std::vector<int32_t> dst(format.elements, -1);
                ASSERT_EQ(mkldnn_shuffle_forward_desc_init(&shuffle, kind, &data, axis, kGroupSize),
                          mkldnn_success);
                ASSERT_EQ(shuffle_execute(&shuffle, src.data(), dst.data()), mkldnn_success);
                EXPECT_EQ(dst, expected) << std::hex << format.tag << " axis " << axis;
            }
            std::vector<int32_t> diff_src(format.elements, -1);
            ASSERT_EQ(mkldnn_shuffle_backward_desc_init(&shuffle, &data, axis, kGroupSize),
                      mkldnn_success);
            ASSERT_EQ(shuffle_execute(&shuffle, expected.data(), diff_src.data()), mkldnn_success);
            EXPECT_EQ(diff_src, src) << std::hex << format.tag << " axis " << axis;
        }
    }
}

TEST(MkldnnShuffle, InvalidArgumentsAreAStatus) {
    mkldnn_memory_desc_t data = describe(mkldnn_nchw);
    mkldnn_shuffle_desc_t shuffle{};
    for (const auto &[axis, group_size] :
         {std::pair{-1, 2}, {4, 2}, {1, 0}, {1, -2}, {1, 3}, {1, 40}}) {
        EXPECT_EQ(
            mkldnn_shuffle_forward_desc_init(&shuffle, mkldnn_forward, &data, axis, group_size),
            mkldnn_invalid_arguments);
        EXPECT_EQ(mkldnn_shuffle_backward_desc_init(&shuffle, &data, axis, group_size),
                  mkldnn_invalid_arguments);
    }
    EXPECT_EQ(mkldnn_shuffle_forward_desc_init(&shuffle, mkldnn_backward_data, &data, 1, 2),
              mkldnn_invalid_arguments);
    EXPECT_EQ(mkldnn_shuffle_backward_desc_init(nullptr, &data, 1, 2), mkldnn_invalid_arguments);
    EXPECT_EQ(mkldnn_shuffle_backward_desc_init(&shuffle, nullptr, 1, 2), mkldnn_invalid_arguments);
    EXPECT_EQ(shuffle.group_size, 0);

    for (const auto tag : {mkldnn_ncw, mkldnn_ncdhw, mkldnn_format_tag_undef}) {
        EXPECT_EQ(mkldnn_memory_desc_init_by_tag(&data, 4, kDims.data(), mkldnn_f32, tag),
                  mkldnn_invalid_arguments);
    }
    const Index negative = {2, -4, 1, 1};
    EXPECT_EQ(mkldnn_memory_desc_init_by_tag(&data, 4, negative.data(), mkldnn_f32, mkldnn_nchw),
              mkldnn_invalid_arguments);

    std::vector<int32_t> memory(960);
    ASSERT_EQ(mkldnn_shuffle_backward_desc_init(&shuffle, &data, 1, 2), mkldnn_success);
    EXPECT_EQ(shuffle_execute(&shuffle, memory.data(), memory.data()), mkldnn_invalid_arguments);
    EXPECT_EQ(shuffle_execute(&shuffle, nullptr, memory.data()), mkldnn_invalid_arguments);
}

TEST(MkldnnShuffle, AnEmptyBatchNeedsNoMemory) {
    const mkldnn_memory_desc_t data = describe(mkldnn_nChw8c, {0, 9, 4, 4});
    mkldnn_shuffle_desc_t shuffle{};
    EXPECT_EQ(mkldnn_memory_desc_get_size(&data), 0U);
    ASSERT_EQ(mkldnn_shuffle_forward_desc_init(&shuffle, mkldnn_forward, &data, 1, 3),
              mkldnn_success);
    EXPECT_EQ(shuffle_execute(&shuffle, nullptr, nullptr), mkldnn_success);
}

TEST(MkldnnBf16, ScalarsAndArraysRoundAsTheInstructionDoes) {
    using namespace bf16_cvt_utils;
    const std::array<uint32_t, 7> bits = {0x3F808000, 0x3F818000, 0x7F7FFFFF, 0x7F800001,
                                          0x00400000, 0x807FFFFF, 0x00800000};
    const std::array<uint16_t, 7> expected = {0x3F80, 0x3F82, 0x7F80, 0x7FC0, 0, 0x8000, 0x0080};
    std::array<float, 7> values{};
    std::memcpy(values.data(), bits.data(), sizeof bits);
    std::array<mkldnn_bfloat16_t, 7> whole{};
    std::array<mkldnn_bfloat16_t, 7> one_by_one{};
    cvt_float_to_bfloat16(whole.data(), values.data(), values.size());
    for (size_t i = 0; i < values.size(); ++i) {
        cvt_float_to_bfloat16(&one_by_one[i], &values[i]);
    }
    EXPECT_EQ(whole, expected);
    EXPECT_EQ(one_by_one, expected);
}

TEST(MkldnnBf16, AddsWidensAndClassifies) {
    using namespace bf16_cvt_utils;
    const std::array<float, 2> a = {1, 256};
    const std::array<float, 2> b = {0.5F, 3};
    std::array<mkldnn_bfloat16_t, 2> sum{};
    std::array<float, 2> wide{};
    add_floats_and_cvt_to_bfloat16(sum.data(), a.data(), b.data(), 2);
    cvt_bfloat16_to_float(wide.data(), sum.data(), 2);
    EXPECT_EQ(wide, (std::array<float, 2>{1.5F, 260}));
    cvt_bfloat16_to_float(wide.data(), &sum[1]);
    EXPECT_EQ(wide[0], 260);
    EXPECT_EQ(cvt_bfloat16_to_float(approx_bfloat16_lowest()), -0x1.FEp127F);
    EXPECT_TRUE(is_float_representable_in_bfloat16(260));
    EXPECT_FALSE(is_float_representable_in_bfloat16(259));
}

// Each value is made from its index, so a value that strays from its entry shows.
template <class Integer, class Value, class Sort>
void expect_sorts(Value (*value_of)(const std::array<Integer, 3> &), const Sort &sort) {
    std::mt19937 random(7);
    std::vector<std::array<Integer, 3>> indices(5000);
    std::vector<Value> values;
    for (auto &index : indices) {
        std::generate(index.begin(), index.end(),
                      [&] { return static_cast<Integer>(random() % 20) - 5; });
        values.push_back(value_of(index));
    }
    auto expected = indices;
    std::sort(expected.begin(), expected.end());
    sort(indices[0].data(), values.data(), static_cast<int64_t>(indices.size()));
    ASSERT_EQ(indices, expected);
    for (size_t i = 0; i < indices.size(); ++i) {
        ASSERT_EQ(values[i], value_of(indices[i]));
    }
}

TEST(Nd4jSparse, SortsAnyIndexAndValueType) {
    expect_sorts<long long, double>(
        [](const auto &i) { return (i[0] * 400.0) + (i[1] * 20.0) + i[2]; },
        [](auto *indices, auto *values, int64_t length) {
            SparseUtils<double>::sortCooIndicesGeneric(indices, values, length, 3);
        });
    using Triple = std::array<int8_t, 3>;
    for (const int threads : {0, 1, 3}) {
        expect_sorts<int, Triple>(
            [](const auto &i) { return Triple{int8_t(i[0]), int8_t(i[1]), int8_t(i[2])}; },
            [threads](auto *indices, auto *values, int64_t length) {
                SparseUtils<Triple>::coo_quickSort_parallel(indices, values, length, threads, 3);
            });
    }
    long long *none = nullptr;
    EXPECT_NO_THROW(SparseUtils<float>::sortCooIndicesGeneric(none, nullptr, 0, 3));
    EXPECT_THROW(SparseUtils<float>::sortCooIndicesGeneric(none, nullptr, -1, 3), sylvite::Error);
}

TEST(Nd4jSparse, ComparesSwapsAndPrintsEntries) {
    using Utils = SparseUtils<float>;
    std::array<long long, 6> indices = {1, 5000000000, 1, -2, 1, -2};
    std::array<float, 3> values = {10, 20, 30};
    EXPECT_TRUE(Utils::ltIndices(indices.data(), 2, 1, 0));
    EXPECT_TRUE(Utils::gtIndices(indices.data(), 2, 0, 1));
    EXPECT_FALSE(Utils::ltIndices(indices.data(), 2, 1, 2));
    EXPECT_FALSE(Utils::gtIndices(indices.data(), 2, 1, 2));

    Utils::swapEverything(indices.data(), values.data(), 2, 0, 2);
    EXPECT_EQ(indices, (std::array<long long, 6>{1, -2, 1, -2, 1, 5000000000}));
    EXPECT_EQ(values, (std::array<float, 3>{30, 20, 10}));

    testing::internal::CaptureStdout();
    Utils::printIndex(indices.data(), 2, 2);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), " [1, 5000000000] ");
}

}  // namespace
