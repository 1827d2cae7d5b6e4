// A choice that nearly always goes one way.
#pragma once

#include <Halide.h>

namespace sylvite::schedules {

// A lowering pass. It turns each marked choice into a branch on the whole vector, so that the
// rare value is worked out only where some lane takes it.
class Mostly : public Halide::Internal::IRMutator {
public:
    // The value of select(holds, usual, rare), in a pipeline that has this pass.
    static Halide::Expr marked(const Halide::Expr &holds, const Halide::Expr &usual,
                               const Halide::Expr &rare) {
        return Call::make(usual.type(), kMarker, {holds, usual, rare}, Call::PureExtern);
    }

private:
    using Call = Halide::Internal::Call;
    using IRMutator::visit;
    static constexpr const char *kMarker = "sylvite_mostly";

    Halide::Expr visit(const Call *call) override {
        using namespace Halide::Internal;
        if (call->name != kMarker) {
            return IRMutator::visit(call);
        }
        const std::string name = unique_name("usual");
        const Halide::Expr usual = Variable::make(call->type, name);
        const Halide::Expr holds = mutate(call->args[0]);
        const Halide::Expr any_fails =
            holds.type().is_vector() ? VectorReduce::make(VectorReduce::Or, !holds, 1) : !holds;
        const Halide::Expr mixed = Select::make(holds, usual, mutate(call->args[2]));
        return Let::make(name, mutate(call->args[1]),
                         Call::make(call->type, Call::if_then_else, {any_fails, mixed, usual},
                                    Call::PureIntrinsic));
    }
};

}  // namespace sylvite::schedules
