// Sums of a known number of terms on the CPU. The caller places the result, `out`.
#pragma once

#include <Halide.h>

#include "generators/fixed/sums.h"

namespace sylvite::schedules {

// Computes the pairs of parts depth first, so that each level holds two. Returns the loop in which
// one part is added.
inline Halide::LoopLevel place_parts(algorithms::fixed::LongSum &s, Halide::LoopLevel level) {
    for (auto stage = s.levels.rbegin(); stage != s.levels.rend(); ++stage) {
        stage->compute_at(level).store_in(Halide::MemoryType::Stack).reorder(s.i, s.p, s.part);
        level = Halide::LoopLevel(*stage, s.part);
    }
    return level;
}

// For terms that lie side by side: the lanes of one sum are a vector.
inline void schedule_along(algorithms::fixed::LongSum &s, bool vectorizes = true) {
    Halide::LoopLevel level = place_parts(s, {s.out, s.i});
    std::vector<Halide::Func> stages = s.halves;
    stages.insert(stages.end(), {s.lanes, s.last_chain});
    for (Halide::Func &stage : stages) {
        stage.compute_at(level).store_in(Halide::MemoryType::Stack);
        if (vectorizes) {
            stage.vectorize(s.lane);
        }
    }
    if (s.blocks.defined() && vectorizes) {
        s.lanes.update().reorder(s.lane, s.blocks).vectorize(s.lane);
    }
    if (s.last_lanes.defined() && vectorizes) {
        s.last_chain.update().vectorize(s.last_lanes);
    }
}

// For sums that lie side by side along `i`, `lanes` of them in a vector.
inline void schedule_across(algorithms::fixed::LongSum &s, int lanes) {
    const auto vectorize = [&](Halide::Stage stage) {
        stage.vectorize(s.i, lanes, Halide::TailStrategy::GuardWithIf).never_partition({s.part});
    };
    s.out.vectorize(s.i, lanes, Halide::TailStrategy::GuardWithIf);
    const Halide::LoopLevel level = place_parts(s, {s.out, s.p});
    for (Halide::Func &stage : s.levels) {
        stage.reorder_storage(s.i, s.part);
        vectorize(stage);
    }
    for (Halide::Func stage : {s.lanes, s.last_chain}) {
        stage.compute_at(level).store_in(Halide::MemoryType::Stack).reorder_storage(s.i, s.lane);
        stage.reorder(s.i, s.lane).vectorize(s.i, lanes, Halide::TailStrategy::GuardWithIf);
    }
    if (s.blocks.defined()) {
        vectorize(s.lanes.update().reorder(s.i, s.lane, s.blocks));
    }
    if (s.last_lanes.defined()) {
        s.last_chain.update()
            .reorder(s.i, s.last_lanes)
            .vectorize(s.i, lanes, Halide::TailStrategy::GuardWithIf);
    }
}

}  // namespace sylvite::schedules
