// Element by element over rows of any length and stride.
#pragma once

#include <Halide.h>

#include <vector>

#include "schedules/knobs.h"

namespace sylvite::schedules {

// Vectorises where `dense` holds. Every element is loaded before it is stored and none is visited
// twice, so the output may be the same memory as an input.
inline Halide::Stage schedule_rows(Halide::Func out, const Halide::Expr &dense,
                                   Halide::Type lane_type, const CpuKnobs &knobs,
                                   const Halide::Target &target) {
    const Halide::Var i = out.args()[0];
    return out.specialize(dense).vectorize(i, vector_lanes(knobs, target, lane_type) * knobs.unroll,
                                           Halide::TailStrategy::GuardWithIf);
}

}  // namespace sylvite::schedules
