// pow's kernels. One vector's pow is a chain of some 200 cycles, longer than a processor looks
// ahead, so `unroll` vectors go through it side by side.
#pragma once

#include <Halide.h>

#include <algorithm>

#include "generators/pow.h"
#include "schedules/knobs.h"

namespace sylvite::schedules {

// The lanes in flight: those that the knobs ask for, as far as they divide a tile.
inline int pow_group(Halide::Type lane_type, const CpuKnobs &knobs, const Halide::Target &target) {
    int group = algorithms::kPowTile;
    while (group > std::max(vector_lanes(knobs, target, lane_type) * knobs.unroll, 1)) {
        group /= 2;
    }
    return group;
}

// The logarithms of a chunk get a loop of their own. That halves the chain, and the constants of
// both halves would not fit the registers together. Preparations are short and mostly tests; they
// take one vector at a time, because LLVM would join the masks of several and split them again.
inline void schedule_pow(algorithms::PowSteps steps, Halide::Type lane_type, const CpuKnobs &knobs,
                         const Halide::Target &target) {
    using Halide::TailStrategy;
    constexpr int kChunk = 4 * algorithms::kPowTile;
    const Halide::Var &i = steps.i;
    const Halide::Var lane("lane");
    const Halide::Var chunk("chunk");
    const int group = pow_group(lane_type, knobs, target);
    steps.out.split(i, i, lane, group, TailStrategy::RoundUp)
        .split(i, chunk, i, kChunk / group, TailStrategy::GuardWithIf)
        .vectorize(lane)
        .never_partition_all();
    const auto in_each_chunk = [&](Halide::Func &step, int lanes) {
        step.compute_at(steps.out, chunk)
            .store_in(Halide::MemoryType::Stack)
            .bound_storage(i, kChunk)
            .vectorize(i, lanes, TailStrategy::RoundUp);
    };
    for (Halide::Func &preparation : steps.preparations) {
        in_each_chunk(preparation, std::min(vector_lanes(knobs, target, lane_type), group));
    }
    if (steps.logarithm) {
        in_each_chunk(*steps.logarithm, group);
    }
}

// A loop for each of the `count` values of `which`.
inline void schedule_shortcuts(Halide::Func out, const Halide::Expr &which, int count,
                               Halide::Type lane_type, const CpuKnobs &knobs,
                               const Halide::Target &target) {
    out.vectorize(out.args()[0], pow_group(lane_type, knobs, target),
                  Halide::TailStrategy::RoundUp);
    for (int value = 0; value < count; ++value) {
        out.specialize(which == value);
    }
    out.specialize_fail("no such shortcut");
}

}  // namespace sylvite::schedules
