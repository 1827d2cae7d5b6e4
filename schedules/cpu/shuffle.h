// Shuffle on the CPU. The output never aliases the input, so tails overlap what came before.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <vector>

#include "generators/shuffle.h"
#include "generators/shuffle_forms.h"
#include "schedules/knobs.h"

namespace sylvite::schedules {

// Vectorises `var` with the widest of widest, widest / 2, ..., narrowest that `extent` fills. Below
// the widest, two vectors always cover the extent, so those have no loop.
inline void vectorize_by_extent(Halide::Stage stage, const Halide::Var &var,
                                const Halide::Expr &extent, int widest, int narrowest,
                                const std::vector<Halide::VarOrRVar> &inside = {}) {
    const Halide::Var lanes("lanes");
    const Halide::Var pair("pair");
    for (int width = widest; width >= narrowest; width /= 2) {
        Halide::Stage fitting = stage.specialize(extent >= width);
        std::vector<Halide::VarOrRVar> order = {lanes};
        order.insert(order.end(), inside.begin(), inside.end());
        order.emplace_back(var);
        fitting.split(var, var, lanes, width, Halide::TailStrategy::ShiftInwards)
            .reorder(order)
            .vectorize(lanes)
            .never_partition({var});
        Halide::Stage short_one =
            width == widest ? fitting.specialize(extent <= 2 * width) : fitting;
        short_one.split(var, var, pair, 2, Halide::TailStrategy::RoundUp).unroll(pair);
    }
}

// Runs of several bytes, copied a vector at a time in the output's order.
inline void schedule_shuffle_runs(algorithms::Shuffle &s, const CpuKnobs &knobs,
                                  const Halide::Target &target) {
    const Halide::Expr length = s.out.output_buffer().dim(0).extent();
    const int widest = vector_lanes(knobs, target, Halide::UInt(8)) * knobs.unroll;
    // The packs of blocked layouts, for which the loop over the run disappears.
    for (const int pack : {8, 16, 32, 64}) {
        s.out.specialize(length == pack)
            .vectorize(s.run, pack, Halide::TailStrategy::ShiftInwards)
            .reorder(s.group, s.run)
            .unroll(s.group, 4, Halide::TailStrategy::GuardWithIf);
    }
    vectorize_by_extent(s.out, s.run, length, widest, 2);
}

// Runs of one element, as in channels-last tensors: a transposition in registers. Where neither
// extent is few, it goes by the first of the squares with these `sides` that fits.
inline void schedule_shuffle_lanes(algorithms::Shuffle &s, const Halide::OutputImageParam &x,
                                   const CpuKnobs &knobs, const Halide::Target &target,
                                   const std::vector<int> &sides = {8, 4}) {
    using Halide::Expr;
    using Halide::TailStrategy;
    const Halide::OutputImageParam out = s.out.output_buffer();
    const Expr groups = out.dim(1).extent();
    const Expr members = out.dim(2).extent();
    const int widest = vector_lanes(knobs, target, x.type());
    const int narrowest = std::max(16 / x.type().bytes(), 2);
    const Halide::Var vector("vector");
    const Halide::Var copy("copy");

    s.out.bound(s.run, 0, 1).reorder(s.group, s.member, s.outer, s.run);
    Halide::Stage dense = s.out.specialize(out.dim(1).stride() == 1 && x.dim(1).stride() == 1);
    // One side of the transposition is `few` long and packed: Halide turns `few` strided vector
    // stores, or loads, into dense ones with shuffles between them.
    const auto interleave = [&](Halide::Stage stage, const Halide::Var &narrow, int few,
                                const Halide::Var &wide, const Expr &wide_extent) {
        // LLVM's shuffle networks grow faster than the data beyond four vectors.
        stage.split(narrow, narrow, copy, few, TailStrategy::ShiftInwards).unroll(copy);
        // Narrow elements go three ways more quickly within a half of an AVX2 register.
        const bool halved = few > 4 || (few == 3 && x.type().bytes() < 4 &&
                                        target.natural_vector_size<uint8_t>() == 32);
        vectorize_by_extent(stage, wide, wide_extent,
                            std::max(halved ? widest / 2 : widest, narrowest), narrowest,
                            {copy, narrow});
    };
    for (const int few : shuffle_forms::kFew) {
        interleave(
            dense.specialize(groups == few && out.dim(2).stride() == few && members >= narrowest),
            s.group, few, s.member, members);
        interleave(
            dense.specialize(members == few && x.dim(2).stride() == few && groups >= narrowest),
            s.member, few, s.group, groups);
    }
    for (const int side : sides) {
        dense.specialize(groups >= side && members >= side)
            .tile(s.group, s.member, vector, copy, side, side, TailStrategy::ShiftInwards)
            .vectorize(vector)
            .unroll(copy)
            .never_partition_all();
    }
}

// Both extents are long: squares are loaded by rows, interleaved, and stored by columns.
inline void schedule_shuffle_squares(algorithms::ShuffleInSquares &s) {
    algorithms::Shuffle &w = s.whole;
    const Halide::Var vector("vector");
    const Halide::Var copy("copy");
    w.out.bound(w.run, 0, 1).reorder(w.group, w.member, w.outer, w.run);
    for (size_t i = 0; i < s.sides.size(); ++i) {
        const int side = s.sides[i];
        Halide::Stage stage = i + 1 < s.sides.size() ? w.out.specialize(s.fits[i]) : w.out;
        stage.tile(w.group, w.member, vector, copy, side, side, Halide::TailStrategy::ShiftInwards)
            .vectorize(vector)
            .unroll(copy)
            .never_partition_all();
        s.squares[i]
            .compute_at(w.out, w.group)
            .store_in(Halide::MemoryType::Register)
            .reorder_storage(w.group, w.member, w.run, w.outer)
            .bound_extent(w.group, side)
            .bound_extent(w.member, side)
            .reorder(w.member, w.group, w.run)
            .vectorize(w.member)
            .unroll(w.group);
    }
}

inline void schedule_shuffle_lines(algorithms::ShuffleInLines &s) {
    s.out.update().allow_race_conditions().vectorize(s.piece.x).never_partition_all();
}

// Runs of a multiple of 16 bytes. No store overlaps another, as those around the cache need.
inline void schedule_shuffle_stream(algorithms::Shuffle &s) {
    const Halide::Expr length = s.out.output_buffer().dim(0).extent();
    s.out.specialize(length % 64 == 0).vectorize(s.run, 64, Halide::TailStrategy::RoundUp);
    s.out.vectorize(s.run, 16, Halide::TailStrategy::RoundUp);
}

// It needs masked loads and stores, and a permute of the whole register. Bytes have those only
// with VBMI; the runtime does not choose them without, so there they stay scalar, and small.
inline void schedule_shuffle_table(algorithms::ShuffleByTable &s, int lanes, bool has_masks) {
    for (size_t i = 0; i < s.forms.size(); ++i) {
        auto &[gathered, permuted, place] = s.forms[i];
        Halide::Stage stage = s.out.update(static_cast<int>(i));
        stage.allow_race_conditions().never_partition_all();
        for (Halide::Func held : {gathered, permuted}) {
            held.compute_at(s.out, place.y).bound(held.args()[0], 0, lanes);
            if (has_masks) {
                held.vectorize(held.args()[0]);
            }
        }
        if (has_masks) {
            stage.vectorize(place.x);
        }
    }
}

// One pixel at a time: its members are interleaved in registers and stored as whole blocks.
inline void schedule_blocked_shuffle(algorithms::BlockedShuffle &s, Halide::Func out,
                                     const Halide::Expr &is_chosen) {
    const std::vector<Halide::Var> to = out.args();
    const std::vector<Halide::Var> from = s.mixed.args();
    out.specialize(is_chosen)
        .vectorize(to[0], s.lanes, Halide::TailStrategy::ShiftInwards)
        .unroll(to[1], s.groups, Halide::TailStrategy::GuardWithIf)
        .never_partition_all();
    s.mixed.compute_at(out, to[2])
        .store_in(Halide::MemoryType::Register)
        .bound(from[0], 0, s.groups)
        .bound(from[1], 0, s.lanes)
        .unroll(from[0])
        .vectorize(from[1]);
}

}  // namespace sylvite::schedules
