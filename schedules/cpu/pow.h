// pow's two auxiliary kernels. Its main ones take the elementwise schedule.
#pragma once

#include <Halide.h>

#include "generators/pow.h"
#include "schedules/cpu/elementwise.h"
#include "schedules/knobs.h"

namespace sylvite::schedules {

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
