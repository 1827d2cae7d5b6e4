// Whole operations of a known shape on one CPU thread. Intermediate results have a constant size
// and lie on the stack, so the kernels need no runtime. The output never aliases an input.
#pragma once

#include <Halide.h>

#include <algorithm>

#include "generators/fixed/operations.h"
#include "generators/fixed/pow.h"
#include "schedules/cpu/sqsum.h"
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

// A tile is summed and then rescaled while it is still in the cache. Across columns it is as wide
// as Halide's 16 KB limit on stack arrays allows, since long runs suit the hardware's prefetcher.
inline void schedule_fixed_normalize(algorithms::fixed::Normalize &n, const CpuKnobs &knobs,
                                     const Halide::Target &target) {
    using Halide::TailStrategy;
    const Halide::Var tile("tile");
    const bool along_rows = n.shape.inner == 1;
    const Halide::Var across = along_rows ? n.p : n.i;  // Tells the sums of a tile apart.
    const int sums = along_rows ? std::min({n.shape.outer, 8, 1 + (2048 / n.shape.axis)})
                                : even_tile(n.shape.inner, 2000);
    n.out.split(across, tile, across, sums, TailStrategy::ShiftInwards).never_partition_all();
    if (along_rows) {
        n.out.reorder(n.k, n.p, n.i, tile);
    } else {
        n.out.reorder(n.i, n.k, tile, n.p);
    }
    n.out.vectorize(along_rows ? n.k : n.i,
                    lanes_within(along_rows ? n.shape.axis : sums, n.factor.type(), knobs, target),
                    TailStrategy::ShiftInwards);
    const int lanes = lanes_within(sums, Halide::Float(32), {knobs.vector_bytes}, target);
    n.factor.compute_at(n.out, tile).vectorize(across, lanes, TailStrategy::ShiftInwards);
    n.sum().compute_at(n.out, tile);
    if (n.rows) {
        schedule_row_sum(*n.rows);
        return;
    }
    algorithms::ColumnSum &s = *n.columns;
    const Halide::Var side_by_side = along_rows ? s.p : s.i;
    s.out.update(0).reorder(side_by_side, s.chains);
    s.out.update(1).reorder(side_by_side, s.rest);
    for (Halide::Stage stage : {Halide::Stage(s.out), s.out.update(0), s.out.update(1)}) {
        stage.vectorize(side_by_side, lanes, TailStrategy::GuardWithIf);
    }
}

inline void schedule_fixed_lrn(algorithms::fixed::Lrn &l, const CpuKnobs &knobs,
                               const Halide::Target &target) {
    using Halide::TailStrategy;
    const Halide::Type type = l.squares.sum.out.type();
    l.squares.sum.running.update().unroll(l.squares.sum.k);
    if (l.shape.inner > 1) {
        l.out
            .vectorize(l.i, lanes_within(l.shape.inner, type, knobs, target),
                       TailStrategy::ShiftInwards)
            .never_partition({l.i});
        return;
    }
    // The window slides along the vector, so rows are first copied between zeros. Copying several
    // lets the stores retire before loads straddle them.
    const Halide::Var tile("tile");
    const Halide::Var row("row");
    const int length = even_tile(l.shape.axis, 1024);
    const int rows = std::min(1024 / length, l.shape.outer);
    const int lanes = lanes_within(length, type, knobs, target);
    l.out.split(l.p, tile, l.p, length, TailStrategy::ShiftInwards)
        .split(l.q, l.q, row, rows, TailStrategy::ShiftInwards)
        .reorder(l.p, row, l.i, tile, l.q)
        .vectorize(l.p, lanes, TailStrategy::ShiftInwards);
    l.squares.padded.compute_at(l.out, tile)
        .vectorize(l.squares.padded.args()[1], lanes, TailStrategy::GuardWithIf);
}

inline void schedule_fixed_sqsum(algorithms::fixed::Sqsum &s, const CpuKnobs &knobs,
                                 const Halide::Target &target) {
    algorithms::ShortSum &sum = s.across.sum;
    s.down.sum.running.update().unroll(s.down.sum.k);
    sum.running.update().unroll(sum.k);
    sum.out.vectorize(sum.i, lanes_within(s.outputs_in_row, sum.out.type(), knobs, target),
                      Halide::TailStrategy::ShiftInwards);
}

}  // namespace sylvite::schedules
