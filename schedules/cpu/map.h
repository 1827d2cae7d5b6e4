// A map over a panel, on the CPU.
#pragma once

#include <Halide.h>

#include <functional>
#include <vector>

#include "generators/compile/table.h"
#include "runtime/families/operation.h"
#include "schedules/knobs.h"

namespace sylvite::schedules {

// Visits a copy of the loop for each combination of the flags, so that none is tested inside it.
// Beyond the first few the copies would cost more than the tests.
inline void for_each_case(Halide::Stage stage, const std::vector<Halide::Expr> &flags,
                          const std::function<void(Halide::Stage)> &visit, size_t next = 0) {
    constexpr size_t kMostFlags = 4;
    for (; next < std::min(flags.size(), kMostFlags); ++next) {
        for_each_case(stage.specialize(flags[next]), flags, visit, next + 1);
    }
    visit(stage);
}

// Elsewhere a masked load or store of elements this narrow is a branch for each lane.
inline bool masks_are_cheap(const Halide::Target &target, int narrowest_bits) {
    return target.has_feature(Halide::Target::AVX512) ||
           (target.has_feature(Halide::Target::AVX2) && narrowest_bits >= 32);
}

// Halide masks the last vector of a row unless it holds a call with side effects, and then makes a
// scalar loop of it, which is far smaller. `kMarker` is such a call, and this pass removes it
// again.
class ScalarTails : public Halide::Internal::IRMutator {
public:
    static Halide::Expr marked(const Halide::Expr &value) {
        return Call::make(value.type(), kMarker, {value}, Call::Extern);
    }

private:
    using Call = Halide::Internal::Call;
    using IRMutator::visit;
    static constexpr const char *kMarker = "sylvite_scalar_tail";

    Halide::Expr visit(const Call *call) override {
        return call->name == kMarker ? mutate(call->args[0]) : IRMutator::visit(call);
    }
};

// Every element is loaded before it is stored and none is visited twice, so a single output may be
// the same memory as an input. `lane_type` is the type of arithmetic.
inline void schedule_map(const Halide::Func &out, const std::vector<Halide::Expr> &flags,
                         Halide::Type lane_type, const CpuKnobs &knobs,
                         const Halide::Target &target) {
    const int lanes = vector_lanes(knobs, target, lane_type) * knobs.unroll;
    for_each_case(out, flags, [&](Halide::Stage stage) {
        stage.vectorize(out.args()[0], lanes, Halide::TailStrategy::GuardWithIf);
    });
}

// On Xeons a store to a line that was not requested ahead stalls the core.
inline compile::KnobsByVariant map_knobs(sylvitek_family family, sylvitek_stage_kind kind) {
    compile::KnobsByVariant knobs;
    if (kind == SYLVITEK_ELEMENTS) {
        knobs.avx2 = {0, 2, family == SYLVITEK_MAP ? 0 : 2048};
        knobs.avx512 = {0, family == SYLVITEK_ALONG_AXES ? 2 : 4, 2048};
        knobs.neon.unroll = 2;
    }
    return knobs;
}

}  // namespace sylvite::schedules
