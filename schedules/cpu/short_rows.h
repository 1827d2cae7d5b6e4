// Rows whose length is fixed and small, on the CPU.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <vector>

#include "generators/families/short_rows.h"
#include "schedules/cpu/map.h"

namespace sylvite::schedules {

// A row has no tail. Two registers at a time keep the code of narrow variants small.
inline void schedule_short_map(Halide::Func out, const std::vector<Halide::Expr> &flags, int width,
                               const Halide::Target &target) {
    const Halide::Var i = out.args()[0];
    out.bound(i, 0, width).vectorize(i, std::min(width, 2 * target.natural_vector_size<float>()));
    for_each_case(out, flags, [](const Halide::Stage &) {});
}

// A group's levels stay in registers.
inline void schedule_short_maxima(Halide::Func out, families::ShortRowMaxima &s, int lanes) {
    const Halide::Var group("group_of_rows");
    const Halide::Var within("within");
    out.split(out.args()[0], group, within, lanes, Halide::TailStrategy::PredicateStores)
        .vectorize(within)
        .never_partition_all();
    int entries = lanes * lanes;
    for (Halide::Func &level : s.levels) {
        level.compute_at(out, group).store_in(Halide::MemoryType::Stack);
        level.bound(s.entry, 0, entries).vectorize(s.entry, lanes).unroll(s.entry);
        entries /= 2;
    }
}

}  // namespace sylvite::schedules
