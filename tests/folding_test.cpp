#include <cmath>

#include "core/dtype.h"
#include "core/loop_nest.h"
#include "support/test_tensor.h"
#include "window/window_nest.h"

#include <gtest/gtest.h>

namespace sylvite::testing {
namespace {

using internal::LoopNest;
using internal::Pointers;

LoopNest nest_of(const TestTensor &out, const TestTensor &x) {
    const internal::Tensor checked_out("out", out.view());
    const internal::Tensor checked_x("x", x.view());
    return internal::nest_over({&checked_out, &checked_x});
}

Dims folded_extents(const Dims &shape, const Dims &out_strides, const Dims &x_strides) {
    LoopNest nest = nest_of({SYLVITE_F32, shape, out_strides}, {SYLVITE_F32, shape, x_strides});
    fold(nest);
    Dims extents;
    for (const internal::Loop &loop : nest.loops) {
        extents.push_back(loop.extent);
    }
    return extents;
}

std::vector<Pointers> sorted_visits(const LoopNest &nest) {
    std::vector<Pointers> visits;
    for_each_iteration(nest.loops, 0, nest.origin, 0, nest.count(),
                       [&](const Pointers &at) { visits.push_back(at); });
    std::sort(visits.begin(), visits.end());
    return visits;
}

TEST(Fold, LeavesTheFewestLoops) {
    EXPECT_EQ(folded_extents({2, 1, 3, 4}, {}, {}), Dims{24});
    EXPECT_EQ(folded_extents({2, 3, 4}, {1, 8, 2}, {1, 8, 2}), Dims{24});
    EXPECT_EQ(folded_extents({2, 3}, {-3, -1}, {-3, -1}), Dims{6});
    EXPECT_EQ(folded_extents({2, 3, 4}, {}, {13, 4, 1}), (Dims{12, 2}));
    EXPECT_EQ(folded_extents({2, 3, 4}, {}, {0, 0, 1}), (Dims{4, 6}));
    EXPECT_EQ(folded_extents({1, 1}, {}, {}), Dims{});
}

TEST(Fold, PairsTheSameElements) {
    Random random(1);
    for (int round = 0; round < 500; ++round) {
        const Dims shape = random_shape(random, round % 13, 500);
        const TestTensor out = TestTensor::with_random_layout(random, SYLVITE_F16, shape, false);
        const TestTensor x = TestTensor::with_random_layout(random, SYLVITE_F64, shape, true);
        LoopNest nest = nest_of(out, x);
        const std::vector<Pointers> before = sorted_visits(nest);
        fold(nest);
        ASSERT_EQ(static_cast<int64_t>(before.size()), x.count());
        ASSERT_TRUE(sorted_visits(nest) == before) << x.describe() << " to " << out.describe();
    }
}

// Source extents and windows (size, stride, lead), innermost first.
std::vector<Dims> folded_windows(const TestTensor &x, const internal::Windows &windows) {
    const internal::Tensor checked("x", x.view());
    std::vector<Dims> axes;
    internal::Loops loops;
    for (int axis = 0; axis < checked.rank(); ++axis) {
        loops.push_back({checked.extent(axis), {checked.byte_stride(axis)}});
    }
    for (const auto &axis : fold_windows(loops, windows, 0).axes) {
        axes.push_back({axis.loop.extent, axis.window.size, axis.window.stride, axis.window.lead});
    }
    return axes;
}

TEST(FoldWindows, MergesAxesThatAreBothPlainOrBothWhole) {
    using internal::kNoWindow;
    const Dims shape = {2, 6, 4, 5};
    const TestTensor planar(SYLVITE_F32, shape);
    const TestTensor channels_last(SYLVITE_F32, shape, dense_strides(shape, {0, 2, 3, 1}));
    const internal::Windows across = {kNoWindow, {3, 1, 1}, kNoWindow, kNoWindow};
    EXPECT_EQ(folded_windows(planar, across),
              (std::vector<Dims>{{20, 1, 1, 0}, {6, 3, 1, 1}, {2, 1, 1, 0}}));
    EXPECT_EQ(folded_windows(channels_last, across),
              (std::vector<Dims>{{6, 3, 1, 1}, {40, 1, 1, 0}}));
    EXPECT_EQ(folded_windows(planar, {kNoWindow, kNoWindow, {4, 4, 0}, {5, 5, 0}}),
              (std::vector<Dims>{{20, 20, 20, 0}, {12, 1, 1, 0}}));
}

TEST(Scalars, RoundOnceToThe16BitTypesAndLoadExactly) {
    for (const sylvite_dtype dtype : {SYLVITE_F16, SYLVITE_BF16}) {
        for (uint32_t bits = 0; bits < 0xFFFF; ++bits) {
            const auto element = static_cast<uint16_t>(bits);
            const double value = decode(bits, dtype);
            if (std::isnan(value)) {
                ASSERT_TRUE(std::isnan(internal::load_float(&element, dtype)));
                continue;
            }
            ASSERT_EQ(internal::load_float(&element, dtype), value);
            const double midpoint = (value + decode(bits + 1, dtype)) / 2;
            for (const double near : {value, value * 1.5, midpoint, std::nextafter(midpoint, 0.0),
                                      std::nextafter(midpoint, 2 * midpoint)}) {
                uint16_t stored = 0;
                internal::store_float(near, &stored, dtype);
                ASSERT_TRUE(std::isnan(near) ? std::isnan(decode(stored, dtype))
                                             : stored == encode(near, dtype))
                    << near;
            }
        }
    }
}

}  // namespace
}  // namespace sylvite::testing
