// Element by element over rows of any length and stride.
#pragma once

#include <Halide.h>

#include <vector>

#include "schedules/knobs.h"

namespace sylvite::schedules {

// Vectorises where `dense` holds. Every element is loaded before it is stored and none is visited
// twice, so the output may be the same memory as an input.
inline void schedule_rows(Halide::Func out, const Halide::Expr &dense, Halide::Type lane_type,
                          const CpuKnobs &knobs, const Halide::Target &target) {
    constexpr auto kGuard = Halide::TailStrategy::GuardWithIf;
    constexpr int kNarrowLanes = 8;
    const Halide::Var i = out.args()[0];
    const int lanes = vector_lanes(knobs, target, lane_type) * knobs.unroll;
    Halide::Stage rows = out.specialize(dense);
    // Only AVX-512 masks a tail cheaply. Elsewhere a wide one would be most of a short row's time.
    if (lanes > kNarrowLanes && !target.has_feature(Halide::Target::AVX512)) {
        rows.specialize(out.output_buffer().dim(0).extent() < 4 * lanes)
            .vectorize(i, kNarrowLanes, kGuard);
    }
    rows.vectorize(i, lanes, kGuard);
}

}  // namespace sylvite::schedules
