// The order of additions, which every back end follows so as to give the same bits. It depends on
// nothing but the number of terms. A term is rounded before it is added, and every sum starts from
// +0, so missing terms may be taken as zeros. The runtime and the generators both include this.
//
// The tree. Terms are numbered in the leading input's memory order: its summed axes by growing
// magnitude of stride, a stride of 0 last and of two equal ones the later axis first, each
// ascending.
//   1. Term i belongs to part i / kPartTerms, to block i / kBlockTerms and to lane i % kLanes.
//   2. A chain adds the kChainTerms terms of one lane and block, from left to right.
//   3. A lane adds its chains of one part, from left to right.
//   4. A part adds its lanes by halves: lane l and lane l + 16, then l and l + 8, and so on.
//   5. Neighbouring parts are joined in pairs by join_parts(), level by level; an odd last one
//      moves up as it is. The sum is total_of() what is left.
// A term meets at most 8 + 15 + 5 + 1 roundings, so a sum of squares in f32 is within 1.8e-6.
//
// Windows. Each windowed axis is one pass over the results of the pass before, after
// fold_windows() has ordered and merged the axes. If the passes together round a term at most
// kDeepestChain times, the outermost axis goes first and each pass adds from left to right. If not,
// the innermost goes first, and a pass adds by the ladder if climbs_ladder(), and else by the tree,
// numbering the terms from the first one inside the tensor.
//
// The ladder, in which overlapping windows share their work. Terms outside the tensor are zeros.
//   1. A span of level 0 is a term. One of level k + 1 adds 4 adjacent spans of level k from left
//      to right.
//   2. With d(k) the digits of the window's size in base 4, the window is cut from its start into
//      d(0) spans of level 0, then d(1) of level 1, and so on.
//   3. The spans of each level are added from left to right, and then those sums from level 0 up.
// A term meets at most 3 roundings for each digit, and one more.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace sylvite::internal {

inline constexpr int kLanes = 32;
inline constexpr int kChainTerms = 8;
inline constexpr int kBlockTerms = kLanes * kChainTerms;
inline constexpr int kPartTerms = 16 * kBlockTerms;
inline constexpr int kDeepestChain = 24;

inline constexpr int kLadderBase = 4;

// Entry o covers `size` elements from o * stride - lead on, clipped to the axis.
struct Window {
    int64_t size;
    int64_t stride;
    int64_t lead;
};

// A window, cut to the part that can ever meet an axis of `extent` elements. Arithmetic on it then
// cannot overflow.
inline Window clamped_window(int64_t size, int64_t stride, int64_t lead, int64_t extent) {
    // Only an empty tensor, which is never summed, has longer axes than this.
    extent = std::clamp<int64_t>(extent, 1, int64_t{1} << 56);
    // A window that starts `extent` before the axis starts before it for every output; likewise
    // for its end. One that ends that early is always empty.
    const int64_t end = std::clamp(size - lead, -extent, extent);
    const int64_t start = std::min(std::max(-lead, 1 - extent), end - 1);
    return {end - start, std::min(stride, extent), -start};
}

// For a window that clamped_window() has cut.
constexpr bool climbs_ladder(int64_t size, int64_t stride) {
    return stride == 1 || size / 16 >= stride;
}

// A rounded sum, and the sum of what the roundings between parts lost.
template <class Real> struct PartSum {
    Real sum;
    Real lost;
};

template <class Real> PartSum<Real> join_parts(const PartSum<Real> &a, const PartSum<Real> &b) {
    const Real sum = a.sum + b.sum;
    const Real from_b = sum - a.sum;
    return {sum, (a.lost + b.lost) + ((a.sum - (sum - from_b)) + (b.sum - from_b))};
}

template <class Real> Real total_of(const PartSum<Real> &parts) {
    return std::isfinite(parts.lost) ? parts.sum + parts.lost : parts.sum;
}

}  // namespace sylvite::internal
