// Sums and maxima in the orders of runtime/families/sum_order.h, as Halide algorithms. Several that
// run over the same terms are taken together, as a Tuple. `at` are the Vars that pick a result.
#pragma once

#include <functional>
#include <vector>

#include "generators/families/stage_inputs.h"
#include "runtime/families/sum_order.h"

namespace sylvite::families {

using internal::kBlockTerms;
using internal::kChainTerms;
using internal::kLanes;
using recipe::detail::Reduction;
using Vars = std::vector<Var>;

// Term k of each reduction. Where `exists` is defined and false, nothing may be read.
using Terms = std::function<Exprs(const Expr &k, const Expr &exists)>;

class Reductions {
public:
    explicit Reductions(std::vector<Reduction> each) : each_(std::move(each)) {}

    [[nodiscard]] Halide::Tuple identity() const {
        return all([&](size_t n) { return each_[n].identity(); });
    }
    [[nodiscard]] Halide::Tuple of(const Terms &terms, const Expr &k,
                                   const Expr &exists = {}) const {
        const Exprs values = terms(k, exists);
        return all([&](size_t n) {
            const Expr term = each_[n].of_term(values[n]);
            return exists.defined() ? select(exists, term, each_[n].identity()) : term;
        });
    }
    [[nodiscard]] Halide::Tuple joined(const Halide::Tuple &a, const Halide::Tuple &b) const {
        return all([&](size_t n) { return each_[n].joined(a[n], b[n]); });
    }
    [[nodiscard]] Halide::Tuple result(const Halide::Tuple &gathered) const {
        return all([&](size_t n) { return each_[n].result(gathered[n]); });
    }

private:
    template <class Make> [[nodiscard]] Halide::Tuple all(const Make &make) const {
        Exprs values;
        for (size_t n = 0; n < each_.size(); ++n) {
            values.push_back(make(n));
        }
        return Halide::Tuple(values);
    }

    std::vector<Reduction> each_;
};

inline Reductions reductions_of(const StageInputs &inputs, const Stage &stage) {
    std::vector<Reduction> each;
    each.reserve(stage.outputs.size());
    for (const Port &output : stage.outputs) {
        each.emplace_back(inputs.target, inputs.arithmetic, output.node);
    }
    return Reductions(each);
}

// `func` with these first arguments, and then `at`.
inline Halide::FuncRef place(const Func &func, Exprs first, const Vars &at) {
    first.insert(first.end(), at.begin(), at.end());
    return func(first);
}

inline Halide::Tuple read(const Func &func, const Exprs &first, const Vars &at) {
    return Halide::Tuple(values_of(place(func, first, at)));
}

// From left to right.
struct ChainSum {
    Func running{"running"};
    Halide::RDom k;
};

// `count` is at least 1. Adding the first term to +0 matters only if it can be -0.
inline ChainSum chain_sum(const Reductions &gather, const Terms &terms, const Expr &count,
                          const Vars &at, bool never_negative) {
    ChainSum s;
    s.k = Halide::RDom(0, count - 1, "k");
    const Halide::Tuple first = gather.of(terms, 0);
    s.running(at) = never_negative ? first : gather.joined(gather.identity(), first);
    s.running(at) = gather.joined(read(s.running, {}, at), gather.of(terms, s.k + 1));
    return s;
}

// One part of the tree, for terms that lie side by side: the lanes are those of vectors.
struct RowSum {
    Var lane{"lane"};
    Halide::RDom link{0, kChainTerms, "link"}, block, ragged;
    Func chain{"chain"};            // Of a whole block.
    Func last_step{"last_step"};    // That the row ends in.
    Func last_chain{"last_chain"};  // Updates: whole steps, and the last.
    Func lanes{"lanes"};            // Updates: whole blocks, and the last chain.
    std::vector<Func> halves;       // 16 lanes wide, then 8, 4 and 2.
    Exprs results;
};

inline RowSum row_sum(const Reductions &gather, const Terms &terms, const Expr &count,
                      const Vars &at) {
    RowSum s;
    const auto own = [&](const Func &func) { return read(func, {s.lane}, at); };
    const auto add = [&](const Func &func, const Halide::Tuple &more) {
        place(func, {s.lane}, at) = gather.joined(own(func), more);
    };
    s.block = Halide::RDom(0, count / kBlockTerms, "block");
    const Halide::RDom step(0, count % kBlockTerms / kLanes, "step");
    s.ragged = Halide::RDom(0, min(count % kLanes, 1), "ragged");

    place(s.last_chain, {s.lane}, at) = gather.identity();
    add(s.last_chain, gather.of(terms, count / kBlockTerms * kBlockTerms + step * kLanes + s.lane));
    place(s.last_step, {s.lane}, at) =
        gather.of(terms, count / kLanes * kLanes + s.lane, s.lane < count % kLanes);
    add(s.last_chain, read(s.last_step, {s.lane + s.ragged}, at));

    const Var which("which");
    place(s.chain, {s.lane, which}, at) = gather.identity();
    place(s.chain, {s.lane, which}, at) =
        gather.joined(read(s.chain, {s.lane, which}, at),
                      gather.of(terms, which * kBlockTerms + s.link * kLanes + s.lane));

    place(s.lanes, {s.lane}, at) = gather.identity();
    add(s.lanes, read(s.chain, {s.lane, s.block}, at));
    add(s.lanes, own(s.last_chain));

    Func wider = s.lanes;
    for (int width = kLanes / 2; width > 1; width /= 2) {
        const Func half("half_" + std::to_string(width));
        place(half, {s.lane}, at) = gather.joined(own(wider), read(wider, {s.lane + width}, at));
        s.halves.push_back(half);
        wider = half;
    }
    s.results =
        gather.result(gather.joined(read(wider, {0}, at), read(wider, {1}, at))).as_vector();
    return s;
}

// The same part, for results that lie side by side: only lanes that have terms are visited.
struct ColumnSum {
    Var lane{"lane"}, block{"block"};
    Func chain{"chain"};
    Func lane_total{"lane_total"};
    Func tree{"tree"};  // Update 0 takes the lanes' totals; each later one halves them.
    Halide::RDom step, blocks;
    std::vector<Halide::RVar> lanes;  // Of each update of the tree.
    Exprs results;
};

inline ColumnSum column_sum(const Reductions &gather, const Terms &terms, const Expr &count,
                            const Vars &at) {
    ColumnSum s;
    s.step = Halide::RDom(0, kChainTerms, "step");
    const Expr k = s.block * kBlockTerms + s.step * kLanes + s.lane;
    s.step.where(k < count);
    place(s.chain, {s.lane, s.block}, at) = gather.identity();
    place(s.chain, {s.lane, s.block}, at) =
        gather.joined(read(s.chain, {s.lane, s.block}, at), gather.of(terms, k));

    s.blocks = Halide::RDom(0, (count + kBlockTerms - 1) / kBlockTerms, "blocks");
    place(s.lane_total, {s.lane}, at) = gather.identity();
    place(s.lane_total, {s.lane}, at) =
        gather.joined(read(s.lane_total, {s.lane}, at), read(s.chain, {s.lane, s.blocks}, at));

    Exprs unset;
    const Halide::Tuple identity = gather.identity();
    for (const Expr &value : identity.as_vector()) {
        unset.push_back(Halide::undef(value.type()));
    }
    const Halide::RDom filled(0, clamp(count, 1, kLanes), "filled");
    s.lanes.push_back(filled.x);
    place(s.tree, {s.lane}, at) = Halide::Tuple(unset);
    place(s.tree, {filled}, at) = read(s.lane_total, {filled}, at);
    for (int width = kLanes / 2; width > 0; width /= 2) {
        const Halide::RDom low(0, clamp(count - width, 0, width), "low");
        s.lanes.push_back(low.x);
        place(s.tree, {low}, at) =
            gather.joined(read(s.tree, {low}, at), read(s.tree, {low + width}, at));
    }
    s.results = gather.result(read(s.tree, {0}, at)).as_vector();
    return s;
}

}  // namespace sylvite::families
