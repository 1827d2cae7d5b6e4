// Gives the stages of a flexible kernel what their names in generators/device/scalars.h promise.
#include "generators/device/scalars.h"
#include "generators/vulkan/lowering.h"

namespace sylvite::shaders {
namespace {

using namespace Halide;
using namespace Halide::Internal;
namespace gpu = algorithms::gpu;

class PlaceSteps : public IRMutator {
    using IRMutator::visit;

    static bool is_shared(const std::string &name) { return starts_with(name, gpu::kSharedPrefix); }
    static std::string memory_of(const std::string &name) {
        return is_shared(name) ? gpu::kSharedPrefix : name;
    }
    static Stmt nothing() { return Evaluate::make(0); }
    static Stmt barrier() {
        const int fence = CodeGen_GPU_Dev::MemoryFenceType::Shared;
        return Evaluate::make(
            Call::make(Int(32), Call::gpu_thread_barrier, {fence}, Call::Intrinsic));
    }

    Stmt visit(const For *op) override {
        if (op->for_type != ForType::GPUThread) {
            return IRMutator::visit(op);
        }
        const ScopedValue<bool> inside(in_threads_, true);
        const Stmt threads = IRMutator::visit(op);
        return shared_type_
                   ? Allocate::make(gpu::kSharedPrefix, *shared_type_, MemoryType::GPUShared,
                                    {gpu::kSharedPlaces}, const_true(), threads)
                   : threads;
    }

    Stmt visit(const Allocate *op) override {
        if (!is_shared(op->name)) {
            return IRMutator::visit(op);
        }
        shared_type_ = op->type;
        return mutate(op->body);
    }

    // A gate is read after what Halide takes for its last use.
    Stmt visit(const Free * /*op*/) override { return nothing(); }

    Stmt visit(const ProducerConsumer *op) override {
        if (!op->is_producer || starts_with(op->name, gpu::kNoOutputName)) {
            return mutate(op->body);
        }
        const ScopedValue<bool> sharing(in_shared_step_, is_shared(op->name));
        const ScopedValue<bool> inside(in_step_, true);
        const Stmt own = mutate(op->body);
        const Stmt body = !hoisted_.defined() ? own : IfThenElse::make(hoisted_, own);
        const Stmt step = in_shared_step_ ? Block::make(body, barrier()) : body;
        const bool is_gated = gate_.defined() && !starts_with(op->name, gpu::kGatePrefix);
        return is_gated ? IfThenElse::make(gate_, step) : step;
    }

    // Halide lifts a step's condition around it, but every thread must reach the barrier.
    Stmt visit(const IfThenElse *op) override {
        if (in_step_ || !in_threads_ || op->else_case.defined()) {
            return IRMutator::visit(op);
        }
        const Expr condition = mutate(op->condition);
        const ScopedValue<Expr> lifted(hoisted_,
                                       hoisted_.defined() ? hoisted_ && condition : condition);
        return mutate(op->then_case);
    }

    // Halide puts a barrier between any two stages, and between the updates of one.
    Stmt visit(const Evaluate *op) override {
        if (Call::as_intrinsic(op->value, {Call::gpu_thread_barrier}) == nullptr) {
            return IRMutator::visit(op);
        }
        return in_shared_step_ ? barrier() : nothing();
    }

    Stmt visit(const Store *op) override {
        if (starts_with(op->name, gpu::kNoOutputName)) {
            return nothing();
        }
        if (starts_with(op->name, gpu::kGatePrefix)) {
            const Type type = op->value.type();
            gate_ = Load::make(type, op->name, 0, {}, {}, const_true(), {}) != make_zero(type);
        }
        return Store::make(memory_of(op->name), mutate(op->value), mutate(op->index), {},
                           const_true(), {});
    }

    Expr visit(const Load *op) override {
        return Load::make(op->type, memory_of(op->name), mutate(op->index), {}, {}, const_true(),
                          {});
    }

    Expr visit(const Call *op) override {
        if (op->name == gpu::kAfterName) {
            return mutate(op->args[0]);
        }
        if (op->name != gpu::kLoadName) {
            return IRMutator::visit(op);
        }
        const std::string name =
            gpu::kOperandPrefix + std::to_string(as_const_int(op->args[0]).value());
        return Load::make(op->type, name, mutate(op->args[1]), {}, {}, const_true(), {});
    }

    std::optional<Type> shared_type_;
    bool in_threads_ = false, in_step_ = false, in_shared_step_ = false;
    Expr hoisted_;
    Expr gate_;
};

}  // namespace

Stmt place_steps(const Stmt &pipeline) { return PlaceSteps().mutate(pipeline); }

}  // namespace sylvite::shaders
