// pow's kernels. One vector's pow is a chain of some 200 cycles, longer than a processor looks
// ahead, so `unroll` vectors go through it side by side.
#pragma once

#include <Halide.h>

#include <algorithm>

#include "generators/pow.h"
#include "schedules/cpu/elementwise.h"
#include "schedules/knobs.h"

namespace sylvite::schedules {

// Preparations are short and mostly tests. They take one vector at a time, because LLVM would join
// the masks of several and split them again. The last tile gets no copy of so long a loop body.
inline void schedule_pow(algorithms::PowSteps steps, Halide::Type lane_type, const CpuKnobs &knobs,
                         const Halide::Target &target) {
    const Halide::Var &i = steps.i;
    const Halide::Var tile("tile");
    const int lanes = vector_lanes(knobs, target, lane_type);
    steps.out.split(i, tile, i, kShortestRun, Halide::TailStrategy::ShiftInwards)
        .never_partition_all()
        .vectorize(i, std::min(lanes * knobs.unroll, kShortestRun));
    for (Halide::Func &preparation : steps.preparations) {
        preparation.compute_at(steps.out, tile)
            .store_in(Halide::MemoryType::Stack)
            .vectorize(i, lanes);
    }
}

inline void schedule_shortcuts(Halide::Func out, const algorithms::Shortcuts &shortcuts,
                               Halide::Type lane_type, const CpuKnobs &knobs,
                               const Halide::Target &target) {
    schedule_elementwise(out, lane_type, knobs, target);
    out.specialize(shortcuts.is_square);
    out.specialize(shortcuts.is_root);
    out.specialize(shortcuts.is_inverse);
}

// Usually only a few elements wait. The runtime rounds their count up to a multiple of 8.
inline void schedule_settling(Halide::Func out, const Halide::Target &target) {
    out.vectorize(out.args()[0], target.natural_vector_size<double>(),
                  Halide::TailStrategy::RoundUp);
}

// All kShortestRun columns stay in registers while the rows go by.
inline void schedule_column_maxima(algorithms::ColumnMaxima maxima) {
    maxima.out.bound(maxima.column, 0, kShortestRun).vectorize(maxima.column);
    maxima.running.compute_root().store_in(Halide::MemoryType::Stack).vectorize(maxima.column);
    maxima.running.update().reorder(maxima.column, maxima.row).vectorize(maxima.column);
}

}  // namespace sylvite::schedules
