#pragma once

#include <Halide.h>

#include "schedules/cpu/rows.h"

namespace sylvite::schedules {

inline void schedule_normalize_factor(Halide::Func out, const CpuKnobs &knobs,
                                      const Halide::Target &target) {
    out.vectorize(out.args()[0], vector_lanes(knobs, target, Halide::Float(64)),
                  Halide::TailStrategy::GuardWithIf);
}

// The factor and the scale each either vary along a row or are the same for all of it.
inline void schedule_rescale(const Halide::Func &out, const Halide::OutputImageParam &x,
                             const Halide::OutputImageParam &factor,
                             const Halide::OutputImageParam &scale, const CpuKnobs &knobs,
                             const Halide::Target &target) {
    const Halide::Expr dense = x.dim(0).stride() == 1 && out.output_buffer().dim(0).stride() == 1;
    for (const int factor_stride : {0, 1}) {
        for (const int scale_stride : {0, 1}) {
            schedule_rows(out,
                          dense && factor.dim(0).stride() == factor_stride &&
                              scale.dim(0).stride() == scale_stride,
                          x.type(), knobs, target);
        }
    }
}

}  // namespace sylvite::schedules
