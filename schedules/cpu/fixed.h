// Whole operations of a known shape on one CPU thread. Intermediate results have a constant size
// and lie on the stack, so the kernels need no runtime. The output never aliases an input.
#pragma once

#include <Halide.h>

#include <algorithm>

#include "generators/fixed/pow.h"
#include "schedules/knobs.h"

namespace sylvite::schedules {

// The lanes that the knobs ask for, halved until `extent` fills them.
inline int lanes_within(int extent, Halide::Type type, const CpuKnobs &knobs,
                        const Halide::Target &target) {
    int lanes = vector_lanes(knobs, target, type) * knobs.unroll;
    while (lanes > extent) {
        lanes /= 2;
    }
    return std::max(lanes, 1);
}

// Splits `extent` into equal tiles of at most `most`.
inline int even_tile(int extent, int most) {
    const int tiles = ((extent - 1) / most) + 1;
    return ((extent - 1) / tiles) + 1;
}

inline void schedule_fixed_run(Halide::Func out, int count, Halide::Type lane_type,
                               const CpuKnobs &knobs, const Halide::Target &target) {
    out.vectorize(out.args()[0], lanes_within(count, lane_type, knobs, target),
                  Halide::TailStrategy::ShiftInwards);
}

inline void schedule_fixed_pow(algorithms::fixed::Pow &p, Halide::Type lane_type,
                               const CpuKnobs &knobs, const Halide::Target &target) {
    using Halide::TailStrategy;
    const int lanes = lanes_within(p.tile_size, lane_type, knobs, target);
    // The tile is whole vectors of these.
    const int columns = algorithms::fixed::Pow::kColumns;
    p.out.update().allow_race_conditions().vectorize(p.places.x, columns).never_partition_all();
    for (Halide::Func stage : {p.first, p.highest, p.corrected}) {
        stage.compute_at(p.out, p.places.y).store_in(Halide::MemoryType::Stack);
    }
    p.first.vectorize(p.j, lanes, TailStrategy::ShiftInwards).never_partition_all();
    p.highest.vectorize(p.j).update().reorder(p.j, p.rows).vectorize(p.j);
    p.corrected.vectorize(p.j, columns).update().vectorize(p.again, columns);
}

}  // namespace sylvite::schedules
