// Sylvite's CPU schedules, for pipelines made of sylvite/gen/algorithms.hpp. None changes a result.
#ifndef SYLVITE_GEN_SCHEDULES_HPP
#define SYLVITE_GEN_SCHEDULES_HPP

#include <Halide.h>

#include <string>
#include <vector>

#include "schedules/cpu/long_sum.h"
#include "schedules/cpu/prefetch.h"
#include "sylvite/gen/algorithms.hpp"

namespace sylvite::gen {

// Computes the sums inside `level`, each in vector registers.
inline void schedule_row_sums(RowSums &sums, const Halide::LoopLevel &level) {
    sums.stages_.out.compute_at(level);
    sums.stages_.tree.out.compute_at(sums.stages_.out, sums.stages_.out.args()[0]);
    schedules::schedule_along(sums.stages_.tree);
}

// Vectorises the first dimension of `out`, of any extent, with `unroll` registers of `lane_type` in
// flight: pow, whose chain of instructions is long, wants 4. No element is computed twice.
inline void schedule_elementwise(Halide::Func out, const Halide::Target &target,
                                 Halide::Type lane_type, int unroll = 4) {
    _halide_user_assert(unroll >= 1) << "unroll is " << unroll << ", but must be at least 1";
    out.vectorize(out.args()[0], target.natural_vector_size(lane_type) * unroll,
                  Halide::TailStrategy::GuardWithIf);
}

// Requests the named buffers' memory `bytes` ahead of each dense access of 64 bytes or more. Unlike
// Func::prefetch it runs on from one row into the next.
inline void prefetch_ahead(const Halide::Pipeline &pipeline,
                           const std::vector<std::string> &buffers, int bytes = 2048) {
    schedules::PrefetchDistances distances;
    for (const std::string &name : buffers) {
        distances[name] = bytes;
    }
    schedules::prefetch_ahead(pipeline, distances);
}

}  // namespace sylvite::gen

#endif
