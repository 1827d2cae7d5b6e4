// Window sums on the CPU. `x` is the buffer x(i, k, p, q).
#pragma once

#include <Halide.h>

#include <algorithm>
#include <vector>

#include "generators/sqsum.h"
#include "schedules/knobs.h"

namespace sylvite::schedules {

struct StridedWindow {
    int size, stride;
};

// The windows that get unrolled code of their own.
struct UnrolledWindows {
    std::vector<int> adjacent;           // Neighbouring outputs start at neighbouring elements.
    std::vector<StridedWindow> strided;  // Along a row: dense loads, taken apart by shuffles.
};

// Neighbouring outputs share a vector and their sums stay in registers. `dense` is whether any
// other input runs along `i` with unit stride.
inline void schedule_short_sum(algorithms::ShortSum &s, const Halide::OutputImageParam &x,
                               const Halide::Expr &dense, const UnrolledWindows &unrolled,
                               const CpuKnobs &knobs, const Halide::Target &target) {
    using Halide::Expr;
    constexpr auto kOverlap = Halide::TailStrategy::ShiftInwards;
    const Halide::OutputImageParam out = s.out.output_buffer();
    const Expr count = x.dim(1).extent();
    const int lanes = vector_lanes(knobs, target, s.running.type()) * knobs.unroll;

    for (const int window : unrolled.adjacent) {
        s.running.update().specialize(count == window).unroll(s.k);
    }
    const std::vector<StridedWindow> none;
    const auto vectorize_dense = [&](int width, bool with_strided) {
        const Expr packed = dense && out.dim(0).stride() == 1 && out.dim(0).extent() >= width;
        Halide::Stage adjacent = s.out.specialize(packed && x.dim(0).stride() == 1);
        adjacent.vectorize(s.i, width, kOverlap);
        for (const int window : unrolled.adjacent) {
            adjacent.specialize(count == window);
        }
        adjacent.never_partition_all();
        for (const StridedWindow &window : with_strided ? unrolled.strided : none) {
            s.out
                .specialize(packed && count == window.size && x.dim(0).stride() == window.stride &&
                            x.dim(1).stride() == 1)
                .vectorize(s.i, width, kOverlap)
                .never_partition_all();
        }
    };
    vectorize_dense(lanes, true);
    // Shorter rows, as in planes of 14 by 14 and 7 by 7, would otherwise be gathered.
    for (const int width : {16, 8, 4}) {
        if (width < lanes) {
            vectorize_dense(width, width == 16 || (width == 8 && lanes == 16));
        }
    }
    // Any strides, which includes the clipped windows at the ends of many rows.
    const int gathered = std::min(lanes, 8);
    s.out.specialize(out.dim(0).extent() >= gathered)
        .vectorize(s.i, gathered, kOverlap)
        .never_partition_all();
}

// The sums stay in the output while rows of input stream past, which suits prefetchers.
inline void schedule_column_sum(algorithms::ColumnSum &s, const Halide::OutputImageParam &x,
                                const CpuKnobs &knobs, const Halide::Target &target) {
    const Halide::Expr dense = x.dim(0).stride() == 1 && s.out.output_buffer().dim(0).stride() == 1;
    const int lanes = vector_lanes(knobs, target, Halide::Float(32));
    s.out.update(0).reorder(s.i, s.chains, s.p, s.q);
    s.out.update(1).reorder(s.i, s.rest, s.p, s.q);
    for (Halide::Stage stage : {Halide::Stage(s.out), s.out.update(0), s.out.update(1)}) {
        stage.specialize(dense).vectorize(s.i, lanes, Halide::TailStrategy::GuardWithIf);
    }
}

inline void schedule_row_sum(algorithms::RowSum &s) {
    const auto in_registers = [&](Halide::Func stage) {
        stage.compute_at(s.out, s.i).store_in(Halide::MemoryType::Register).vectorize(s.lane);
    };
    in_registers(s.lanes);
    for (int update = 0; update < s.lanes.num_update_definitions(); ++update) {
        s.lanes.update(update).vectorize(s.lane);
    }
    for (const Halide::Func &half : s.halves) {
        in_registers(half);
    }
}

}  // namespace sylvite::schedules
