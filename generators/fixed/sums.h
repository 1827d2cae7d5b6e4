// The order of additions of sum_order.h, for a number of terms that is known when compiling. Sums
// here do not start from +0, so one of nothing but -0 is -0 until the caller adds a zero.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "generators/math/elementary.h"
#include "runtime/families/sum_order.h"

namespace sylvite::algorithms::fixed {

using internal::kBlockTerms;
using internal::kLanes;
using internal::kPartTerms;

// A sum, or else a maximum, which the same trees serve.
struct Adder {
    Expr zero;
    std::function<Expr(const Expr &, const Expr &)> join = std::plus<Expr>();

    // An undefined Expr is a term that is missing.
    [[nodiscard]] Expr operator()(const Expr &a, const Expr &b) const {
        return !a.defined() ? b : !b.defined() ? a : join(a, b);
    }
};

using TermAt = std::function<Expr(int)>;

inline Expr chain_of(const Adder &add, const TermAt &term, int count, int first = 0, int step = 1) {
    Expr sum;
    for (int n = 0; n < count; ++n) {
        sum = add(sum, term(first + (n * step)));
    }
    return sum;
}

// As one expression, for at most kPartTerms.
inline Expr tree_of(const Adder &add, const TermAt &term, int count) {
    const auto if_any = [&](int n) { return n < count ? term(n) : Expr(); };
    std::vector<Expr> lanes(kLanes);
    for (int block = 0; block < count; block += kBlockTerms) {
        for (int lane = 0; lane < kLanes; ++lane) {
            lanes[lane] = add(lanes[lane],
                              chain_of(add, if_any, internal::kChainTerms, block + lane, kLanes));
        }
    }
    for (int half = kLanes / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; ++lane) {
            lanes[lane] = add(lanes[lane], lanes[lane + half]);
        }
    }
    return lanes[0];
}

inline Expr ladder_of(const Adder &add, const TermAt &term, int count) {
    constexpr int kBase = internal::kLadderBase;
    Expr sum;
    TermAt span = term;
    for (int width = 1, covered = 0; covered < count; width *= kBase) {
        const int digit = count / width % kBase;
        sum = add(sum, chain_of(add, span, digit, covered, width));
        covered += digit * width;
        span = [=](int first) { return chain_of(add, span, kBase, first, width); };
    }
    return sum;
}

// The tree as stages, for any number of terms. Each sum has a place (i, p).
struct LongSum {
    Var lane{"lane"}, part{"part"}, i{"i"}, p{"p"};
    // These three are of (lane, part, i, p). The first holds the last block if that is partial.
    Func last_chain{"last_chain"}, lanes{"lanes"};
    std::vector<Func> halves;
    Halide::RDom last_lanes, blocks;  // Either may be undefined.
    // Of (part, i, p): the parts, and then each level of their pairs. Empty if there is one part.
    std::vector<Func> levels;
    Func out{"long_sum"};
};

// `term(k, i, p)` is for k from 0 to `count`.
inline LongSum long_sum(const Target &target, const Adder &add, const Func &term, int count) {
    LongSum s;
    const auto at = [&](const Func &f, const Expr &lane) -> Expr {
        return f(lane, s.part, s.i, s.p);
    };
    const auto chain_from = [&](const Expr &first, int steps) {
        return chain_of(
            add, [&](int n) { return term(first + n + s.lane, s.i, s.p); }, steps, 0, kLanes);
    };
    constexpr int kPartBlocks = kPartTerms / kBlockTerms;
    const int whole_blocks = count / kBlockTerms;
    const int parts = ((count - 1) / kPartTerms) + 1;
    const int rest = count % kBlockTerms;

    s.last_chain(s.lane, s.i, s.p) =
        rest >= kLanes ? chain_from(count - rest, rest / kLanes) : add.zero;
    if (const int odd = rest % kLanes; odd != 0) {
        s.last_lanes = Halide::RDom(0, odd, "last_lanes");
        s.last_chain(s.last_lanes, s.i, s.p) =
            add(s.last_chain(s.last_lanes, s.i, s.p), term(count - odd + s.last_lanes, s.i, s.p));
    }
    s.lanes(s.lane, s.part, s.i, s.p) = add.zero;
    if (whole_blocks != 0) {
        s.blocks = Halide::RDom(0, std::min(whole_blocks, kPartBlocks), "blocks");
        const Expr block = (s.part * kPartBlocks) + s.blocks;
        s.blocks.where(block < whole_blocks);
        const Expr first = Halide::unsafe_promise_clamped(block, 0, whole_blocks - 1) * kBlockTerms;
        s.lanes(s.lane, s.part, s.i, s.p) =
            add(at(s.lanes, s.lane), chain_from(first, internal::kChainTerms));
    }
    std::function<Expr(const Expr &)> wider = [&](const Expr &lane) {
        const Expr last = select(s.part == parts - 1, s.last_chain(lane, s.i, s.p), add.zero);
        return add(whole_blocks != 0 ? at(s.lanes, lane) : Expr(), rest != 0 ? last : Expr());
    };
    for (int width = kLanes / 2; width > 0; width /= 2) {
        const Func half("half_" + std::to_string(width));
        half(s.lane, s.part, s.i, s.p) = add(wider(s.lane), wider(s.lane + width));
        s.halves.push_back(half);
        wider = [&, half](const Expr &lane) { return at(half, lane); };
    }
    if (parts == 1) {
        s.out(s.i, s.p) = s.halves.back()(0, 0, s.i, s.p);
        return s;
    }

    // Parts past the last are zeros, which change nothing.
    const bool is_sum = add.zero.type().is_float();
    s.levels.emplace_back("parts")(s.part, s.i, s.p) = Halide::Tuple(wider(0), add.zero);
    for (int covered = 1; covered < parts; covered *= 2) {
        const Halide::Tuple a = s.levels.back()(2 * s.part, s.i, s.p);
        const Halide::Tuple b = s.levels.back()((2 * s.part) + 1, s.i, s.p);
        const auto [sum, lost] = is_sum ? internal::join_parts<Expr>({a[0], a[1]}, {b[0], b[1]})
                                        : internal::PartSum<Expr>{add(a[0], b[0]), add.zero};
        s.levels.emplace_back("pairs")(s.part, s.i, s.p) = Halide::Tuple(sum, lost);
    }
    const Halide::Tuple all = s.levels.back()(0, s.i, s.p);
    s.out(s.i, s.p) = is_sum ? select(Elementary(target, add.zero.type()).is_finite(all[1]),
                                      all[0] + all[1], all[0])
                             : all[0];
    return s;
}

}  // namespace sylvite::algorithms::fixed
