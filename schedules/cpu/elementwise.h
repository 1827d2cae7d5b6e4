// One dense run, element by element.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <vector>

#include "schedules/knobs.h"

namespace sylvite::schedules {

// The runtime never passes fewer elements (kShortestRun in runtime/core/elementwise.h), and never
// an output that aliases an input, so the last group may overlap the one before it.
inline constexpr int kShortestRun = 64;

// `lane_type` is the type in which the kernel does most of its arithmetic.
inline void schedule_elementwise(Halide::Func out, Halide::Type lane_type, const CpuKnobs &knobs,
                                 const Halide::Target &target) {
    const Halide::Var i = out.args()[0];
    const int group = std::min(vector_lanes(knobs, target, lane_type) * knobs.unroll, kShortestRun);
    out.vectorize(i, group, Halide::TailStrategy::ShiftInwards);
}

// Compiles a copy of the loop for each combination of the flags, so that none is tested inside it.
// Call it after the loop's own schedule.
inline void specialize_flags(Halide::Stage stage, std::vector<Halide::Expr> flags) {
    while (!flags.empty()) {
        const Halide::Expr flag = flags.back();
        flags.pop_back();
        specialize_flags(stage.specialize(flag), flags);
    }
}

}  // namespace sylvite::schedules
