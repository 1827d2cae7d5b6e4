// The sums of generators/families/sums.h, on the CPU. `out` holds their results.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <vector>

#include "generators/families/sums.h"
#include "schedules/cpu/map.h"

namespace sylvite::schedules {

// The lanes stay in registers. A turn of the loop takes `links` terms of each.
inline void place_row_sum(families::RowSum &s, const Halide::LoopLevel &at, bool masks_are_cheap,
                          int links) {
    std::vector<Halide::Func> stages = s.halves;
    stages.insert(stages.end(), {s.lanes, s.last_chain, s.chain});
    for (Halide::Func &stage : stages) {
        stage.compute_at(at).store_in(Halide::MemoryType::Register).vectorize(s.lane);
        for (int update = 0; update < stage.num_update_definitions(); ++update) {
            stage.update(update).vectorize(s.lane);
        }
    }
    s.chain.compute_at(s.lanes, s.block);
    // After the blocks, so that the row is read in order.
    s.last_chain.compute_at(s.lanes, Halide::Var::outermost());
    s.last_chain.update(1).reorder(s.lane, s.ragged);
    s.last_step.compute_at(s.last_chain, s.ragged).store_in(Halide::MemoryType::Stack);
    if (masks_are_cheap) {
        s.last_step.vectorize(s.lane);
    } else {
        s.last_step.never_partition_all();
    }
    s.chain.update().unroll(s.link.x, std::min(links, families::kChainTerms));
}

inline void schedule_row_sum(const Halide::Func &out, families::RowSum &s,
                             const std::vector<Halide::Expr> &flags, bool masks_are_cheap,
                             const CpuKnobs &knobs) {
    place_row_sum(s, {out, out.args()[0]}, masks_are_cheap, knobs.unroll);
    for_each_case(out, flags, [](const Halide::Stage &) {});
}

// A step is two AVX-512 vectors, which for a single sum is too little work for a turn of a loop.
inline compile::KnobsByVariant row_sum_knobs(bool is_light) {
    compile::KnobsByVariant knobs;
    knobs.avx512.unroll = is_light ? 8 : 1;
    knobs.avx2.unroll = is_light ? 2 : 1;
    return knobs;
}

// A strip of neighbouring results goes through the whole tree before the next. The last strip
// overlaps the one before it, so few results need narrower strips.
inline void schedule_column_sum(const Halide::Func &out, families::ColumnSum &s,
                                const std::vector<Halide::Expr> &flags, bool rarely_runs,
                                const CpuKnobs &knobs, const Halide::Target &target) {
    const Halide::Var row = out.args()[0];
    const Halide::Var strip("strip");
    const Halide::Var within("within");
    const int lanes = vector_lanes(knobs, target, s.results[0].type());
    constexpr int kNarrow = 8;
    std::vector<int> widths;
    if (!rarely_runs && lanes * knobs.unroll > kNarrow) {
        widths.push_back(lanes * knobs.unroll);
    }
    if (!rarely_runs) {
        widths.push_back(kNarrow);
    }
    for_each_case(out, flags, [&](Halide::Stage stage) {
        const auto in_strips = [&](Halide::Stage of, int width) {
            of.split(row, strip, within, width, Halide::TailStrategy::ShiftInwards)
                .vectorize(within)
                .never_partition_all();
        };
        for (const int width : widths) {
            in_strips(stage.specialize(out.output_buffers()[0].dim(0).extent() >= width), width);
        }
        in_strips(stage, 1);
    });
    s.tree.compute_at(out, strip).store_in(Halide::MemoryType::Stack);
    s.tree.reorder_storage(row, s.lane).bound_storage(s.lane, families::kLanes);
    for (int update = 0; update < s.tree.num_update_definitions(); ++update) {
        s.tree.update(update).reorder(row, s.lanes[update]).vectorize(row);
    }
    s.lane_total.compute_at(s.tree, s.lanes[0])
        .store_in(Halide::MemoryType::Register)
        .vectorize(row);
    s.lane_total.update().reorder(row, s.blocks).vectorize(row);
    s.chain.compute_at(s.lane_total, s.blocks)
        .store_in(Halide::MemoryType::Register)
        .vectorize(row);
    s.chain.update().reorder(row, s.step).vectorize(row);
}

inline compile::KnobsByVariant column_sum_knobs(bool is_light) {
    compile::KnobsByVariant knobs(CpuKnobs{0, is_light ? 4 : 2, 0});
    knobs.baseline.unroll = 2;
    knobs.avx2.prefetch_bytes = knobs.avx512.prefetch_bytes = 256;
    return knobs;
}

// The windows that get unrolled code of their own.
struct UnrolledWindows {
    struct Strided {
        int size, stride;
    };
    std::vector<int> adjacent;     // Neighbouring windows start at neighbouring elements.
    std::vector<Strided> strided;  // Along a row: dense loads, taken apart by shuffles.
    // Narrower vectors for short rows, as in planes of 14 by 14 and 7 by 7.
    std::vector<int> narrow_widths;
};

inline UnrolledWindows strided_windows() {
    return {{2, 3, 4, 5}, {{2, 2}, {3, 2}, {3, 3}, {4, 4}}, {16, 8, 4}};
}
inline UnrolledWindows sliding_windows() { return {{3, 5}, {}, {8}}; }
inline UnrolledWindows windows_with_results() { return {{5}, {}, {16}}; }

// Neighbouring windows share a vector and their sums stay in registers. `x` is x(i, k, p, q), and
// `others` are any further buffers of any strides.
inline void schedule_chain_sum(const Halide::Func &out, families::ChainSum &s,
                               const Halide::OutputImageParam &x,
                               const std::vector<Halide::OutputImageParam> &others,
                               const std::vector<Halide::Expr> &flags,
                               const UnrolledWindows &unrolled, const CpuKnobs &knobs,
                               const Halide::Target &target) {
    using Halide::Expr;
    const Halide::Var i = out.args()[0];
    const Halide::OutputImageParam sums = out.output_buffers()[0];
    const Expr count = x.dim(1).extent();
    const int lanes = vector_lanes(knobs, target, s.running.type()) * knobs.unroll;
    Expr dense = sums.dim(0).stride() == 1;
    for (const Halide::OutputImageParam &buffer : others) {
        dense = dense && buffer.dim(0).stride() == 1;
    }
    const auto vectorize = [&](Halide::Stage stage, int width) {
        return stage.vectorize(i, width, Halide::TailStrategy::ShiftInwards).never_partition_all();
    };
    const auto vectorize_dense = [&](Halide::Stage stage, int width, bool with_strided) {
        const Expr packed = dense && sums.dim(0).extent() >= width;
        Halide::Stage side_by_side =
            vectorize(stage.specialize(packed && x.dim(0).stride() == 1), width);
        for (size_t n = 0; n < unrolled.adjacent.size() && (width == lanes || others.empty());
             ++n) {
            side_by_side.specialize(count == unrolled.adjacent[n]);
        }
        for (size_t n = 0; n < unrolled.strided.size() && with_strided; ++n) {
            const auto [size, stride] = unrolled.strided[n];
            vectorize(stage.specialize(packed && count == size && x.dim(0).stride() == stride &&
                                       x.dim(1).stride() == 1),
                      width);
        }
    };

    for (const int window : unrolled.adjacent) {
        s.running.update().specialize(count == window).unroll(s.k);
    }
    for_each_case(out, flags, [&](Halide::Stage stage) {
        vectorize_dense(stage, lanes, true);
        for (const int width : unrolled.narrow_widths) {
            if (width < lanes) {
                vectorize_dense(stage, width, width == 16 || (width == 8 && lanes == 16));
            }
        }
        // Any strides, which includes the clipped windows at the ends of many rows.
        const int gathered = std::min(lanes, 8);
        vectorize(stage.specialize(sums.dim(0).extent() >= gathered), gathered);
    });
}

// A result is a long chain of steps, so several must be in flight.
inline compile::KnobsByVariant fused_chain_knobs() {
    compile::KnobsByVariant knobs;
    knobs.avx512 = {0, 4, 2048};
    knobs.avx2.unroll = 4;
    knobs.neon.unroll = 2;
    return knobs;
}

// Two NEON registers at a time would make LLVM take windows of 4 apart lane by lane.
inline compile::KnobsByVariant chain_sum_knobs() { return compile::with_prefetch(); }

}  // namespace sylvite::schedules
