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
//   moves
//      up as it is. The sum is total_of() what is left.
// A term meets at most 8 + 15 + 5 + 1 roundings, so a sum of squares in f32 is within 1.8e-6.
//
// Windows. Each windowed axis is one pass over the results of the pass before, after
// fold_windows() has ordered and merged the axes. If the passes together round a term at most
// kDeepestChain times, the outermost axis goes first and each pass adds from left to right. If not,
// the innermost goes first and each pass adds by the tree, numbering the terms from the first one
// inside the tensor.
#pragma once

#include <cmath>

namespace sylvite::internal {

inline constexpr int kLanes = 32;
inline constexpr int kChainTerms = 8;
inline constexpr int kBlockTerms = kLanes * kChainTerms;
inline constexpr int kPartTerms = 16 * kBlockTerms;
inline constexpr int kDeepestChain = 24;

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
