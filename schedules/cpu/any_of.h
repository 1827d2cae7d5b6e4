// An output of conditions, of which the caller only asks whether any holds.
#pragma once

#include <Halide.h>

#include <string>
#include <utility>

namespace sylvite::schedules {

// A lowering pass. A test and a branch that is never taken cost less than narrowing and storing
// each condition, and spare the caller a search.
class AnyOf : public Halide::Internal::IRMutator {
public:
    explicit AnyOf(std::string buffer) : buffer_(std::move(buffer)) {}

private:
    using IRMutator::visit;

    Halide::Internal::Stmt visit(const Halide::Internal::Store *store) override {
        using namespace Halide::Internal;
        if (store->name != buffer_) {
            return store;
        }
        const Halide::Type type = store->value.type();
        Halide::Expr holds = store->value != make_zero(type) && store->predicate;
        if (type.is_vector()) {
            holds = VectorReduce::make(VectorReduce::Or, holds, 1);
        }
        return IfThenElse::make(holds, Store::make(buffer_, make_one(type.element_of()), 0,
                                                   store->param, const_true(), {}));
    }

    std::string buffer_;
};

// The buffer's first element is set to 1 if any would not be 0, and nothing else is written.
inline void keep_only_any(Halide::Pipeline pipeline, const Halide::OutputImageParam &buffer) {
    pipeline.add_custom_lowering_pass(new AnyOf(buffer.name()));
}

}  // namespace sylvite::schedules
