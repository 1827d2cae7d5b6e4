// Shuffle on the CPU. The output never aliases the input, so tails overlap what came before.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <vector>

#include "generators/shuffle.h"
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

// Runs of one element, as in channels-last tensors: a transposition in registers.
inline void schedule_shuffle_lanes(algorithms::Shuffle &s, const Halide::OutputImageParam &x,
                                   const CpuKnobs &knobs, const Halide::Target &target) {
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
    for (const int few : {2, 3, 4, 8}) {
        interleave(
            dense.specialize(groups == few && out.dim(2).stride() == few && members >= narrowest),
            s.group, few, s.member, members);
        interleave(
            dense.specialize(members == few && x.dim(2).stride() == few && groups >= narrowest),
            s.member, few, s.group, groups);
    }
    for (const int side : {8, 4}) {
        dense.specialize(groups >= side && members >= side)
            .tile(s.group, s.member, vector, copy, side, side, TailStrategy::ShiftInwards)
            .vectorize(vector)
            .unroll(copy)
            .never_partition_all();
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
