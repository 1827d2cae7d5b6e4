#include "generators/vulkan/lowering.h"

#include <stdexcept>

#include "generators/device/scalars.h"
#include "generators/vulkan/spirv.h"

namespace sylvite::shaders {
namespace {

using namespace Halide;
using namespace Halide::Internal;
namespace gpu = algorithms::gpu;

// Halide computes loop invariants on the host and passes them to the shader. Its host code is not
// used, so they move back inside, and the shader is left with the declared parameters alone.
class SinkHostLets : public IRMutator {
    using IRMutator::visit;

    Stmt visit(const LetStmt *op) override {
        lets_.push_back(op);
        Stmt result = IRMutator::visit(op);
        lets_.pop_back();
        return result;
    }

    Stmt visit(const For *op) override {
        Stmt body = op->body;
        for (auto let = lets_.rbegin(); let != lets_.rend(); ++let) {
            if (!(*let)->value.type().is_handle() && stmt_uses_var(body, (*let)->name)) {
                body = LetStmt::make((*let)->name, (*let)->value, body);
            }
        }
        return For::make(op->name, op->min, op->extent, op->for_type, op->partition_policy,
                         op->device_api, body);
    }

    std::vector<const LetStmt *> lets_;
};

// Registers that live across a barrier are scheduled for the whole workgroup, and Halide gives
// every thread a copy of all of them. A thread touches only its own, so one thread's share is
// enough, and with constant indices the driver keeps it in registers.
class KeepOwnRegisters : public IRMutator {
public:
    explicit KeepOwnRegisters(int lanes) : lanes_(lanes) {}

private:
    using IRMutator::visit;

    Stmt visit(const Allocate *op) override {
        const int size = op->constant_allocation_size();
        if (op->memory_type != MemoryType::Stack || size < lanes_) {
            return IRMutator::visit(op);
        }
        const ScopedBinding<> held(held_, op->name);
        return Allocate::make(op->name, op->type, op->memory_type, {size / lanes_}, op->condition,
                              mutate(op->body));
    }

    Stmt visit(const For *op) override {
        if (op->for_type == ForType::GPUThread) {
            thread_ = op->name;
        }
        return IRMutator::visit(op);
    }

    template <typename LetOrLetStmt> auto visit_let(const LetOrLetStmt *op) {
        lets_.emplace_back(op->name, op->value);
        auto result = IRMutator::visit(op);
        lets_.pop_back();
        return result;
    }
    Stmt visit(const LetStmt *op) override { return visit_let(op); }
    Expr visit(const Let *op) override { return visit_let(op); }

    Expr own_index(Expr index) {
        for (auto let = lets_.rbegin(); let != lets_.rend(); ++let) {
            index = substitute(let->first, let->second, index);
        }
        return simplify(substitute(thread_, 0, index));
    }

    Expr visit(const Load *op) override {
        if (!held_.contains(op->name)) {
            return IRMutator::visit(op);
        }
        return Load::make(op->type, op->name, own_index(op->index), op->image, op->param,
                          op->predicate, {});
    }

    Stmt visit(const Store *op) override {
        if (!held_.contains(op->name)) {
            return IRMutator::visit(op);
        }
        return Store::make(op->name, mutate(op->value), own_index(op->index), op->param,
                           op->predicate, {});
    }

    int lanes_;  // More than any thread holds of a stage that crosses no barrier.
    Scope<> held_;
    std::string thread_;
    std::vector<std::pair<std::string, Expr>> lets_;
};

// A driver moves a load down into the branch that guards its only use, after which a thread has
// one load in flight instead of all its items'. So the loop of stores gets a second copy with no
// guards, for threads whose last item exists.
class StoreWithoutGuards : public IRMutator {
    using IRMutator::visit;

    Stmt visit(const For *op) override {
        std::vector<const LetStmt *> lets;
        Stmt body = op->body;
        for (; body.as<LetStmt>() != nullptr; body = lets.back()->body) {
            lets.push_back(body.as<LetStmt>());
        }
        const auto *guard = body.as<IfThenElse>();
        if (op->for_type != ForType::Serial || guard == nullptr ||
            !starts_with(op->name, gpu::kOperandPrefix)) {
            return IRMutator::visit(op);
        }
        Expr last_exists = guard->condition;
        Stmt unguarded = guard->then_case;
        for (auto let = lets.rbegin(); let != lets.rend(); ++let) {
            last_exists = Let::make((*let)->name, (*let)->value, last_exists);
            unguarded = LetStmt::make((*let)->name, (*let)->value, unguarded);
        }
        return IfThenElse::make(Let::make(op->name, op->extent - 1, last_exists),
                                For::make(op->name, op->min, op->extent, op->for_type,
                                          op->partition_policy, op->device_api, unguarded),
                                op);
    }
};

// Halide gives each output a kernel of its own, so a kernel's other stores come as with_store
// calls.
class MakeOtherStores : public IRMutator {
    using IRMutator::visit;

    Stmt visit(const Store *op) override {
        Stmt plain = IRMutator::visit(op);
        if (!std::exchange(met_store_, false)) {
            return plain;
        }
        std::vector<std::pair<std::string, Expr>> lets;
        const auto without_lets = [&](Expr value) {
            for (; value.as<Let>() != nullptr; value = value.as<Let>()->body) {
                lets.emplace_back(value.as<Let>()->name, value.as<Let>()->value);
            }
            return value;
        };
        const auto computed_first = [&](const Expr &value) {
            mutate(value);
            require_no_store();
            lets.emplace_back(unique_name("stored"), value);
            return Variable::make(value.type(), lets.back().first);
        };
        std::vector<Stmt> stores;
        Expr value = without_lets(op->value);
        while (is_store(value.as<Call>())) {
            const std::vector<Expr> arguments = value.as<Call>()->args;
            const auto operand = static_cast<int>(as_const_int(arguments[1]).value());
            const Expr stored = computed_first(arguments[3]);
            stores.push_back(
                operand < 0
                    ? Store::make(op->name, stored, op->index - operand, {}, const_true(), {})
                    : IfThenElse::make(computed_first(arguments[4]),
                                       Store::make(gpu::kOperandPrefix + std::to_string(operand),
                                                   stored, computed_first(arguments[2]), {},
                                                   const_true(), {})));
            value = without_lets(arguments[0]);
        }
        stores.push_back(Store::make(op->name, computed_first(value), computed_first(op->index),
                                     op->param, op->predicate, op->alignment));
        Stmt result = Block::make(stores);
        for (auto let = lets.rbegin(); let != lets.rend(); ++let) {
            result = LetStmt::make(let->first, let->second, result);
        }
        return result;
    }

    Stmt visit(const LetStmt *op) override {
        mutate(op->value);
        require_no_store();
        return IRMutator::visit(op);
    }

    Expr visit(const Call *op) override {
        met_store_ = met_store_ || is_store(op);
        return IRMutator::visit(op);
    }

    static bool is_store(const Call *call) {
        return call != nullptr && call->name == gpu::kStoreName;
    }

    void require_no_store() const {
        if (met_store_) {
            throw std::runtime_error("with_store must be the whole of a value that is stored");
        }
    }

    bool met_store_ = false;
};

class ReplaceUnsupported : public IRMutator {
    using IRMutator::visit;

    // The back end rounds f64 literals to f32.
    Expr visit(const FloatImm *op) override {
        if (op->type.bits() != 64) {
            return op;
        }
        return Reinterpret::make(op->type,
                                 UIntImm::make(UInt(64), reinterpret_bits<uint64_t>(op->value)));
    }

    // It compares booleans with the instruction for integers.
    Expr visit(const EQ *op) override {
        if (!op->a.type().is_bool()) {
            return IRMutator::visit(op);
        }
        const Expr b = mutate(op->b);
        return Select::make(mutate(op->a), b, !b);
    }
    Expr visit(const NE *op) override {
        return op->a.type().is_bool() ? !mutate(op->a == op->b) : IRMutator::visit(op);
    }

    Expr visit(const Call *op) override {
        if (op->is_strict_float_intrinsic()) {
            return mutate(unstrictify_float(op));
        }
        if (op->name == "fast_inverse_f32") {  // It would emit a division, which is made exact.
            const Expr bits = reinterpret<uint32_t>(mutate(op->args[0]));
            return reinterpret<float>(gpu::instruction(kRoughInverseStandIn, {bits}));
        }
        // It knows Sqrt only under its f32 name, though that takes any width.
        static const std::map<std::string, std::string> names = {
            {"sqrt_f64", "sqrt_f32"},
            {"llvm.fma.f32", kFmaStandIn},
            {"llvm.fma.f64", kFmaStandIn},
            {gpu::kMultiplyHighName, kMultiplyHighStandIn},
            {gpu::kWidenHalfName, kWidenHalfStandIn},
            {gpu::kNarrowHalfName, kNarrowHalfStandIn}};
        const auto renamed = names.find(op->name);
        if (renamed == names.end()) {
            return IRMutator::visit(op);
        }
        return Call::make(op->type, renamed->second, mutate_with_changes(op->args).first,
                          Call::PureExtern);
    }

    // It takes remainders by a mask that it builds in an int.
    Expr visit(const Mod *op) override {
        const auto bits = is_const_power_of_two_integer(op->b);
        if (!op->type.is_uint() || !bits) {
            return IRMutator::visit(op);
        }
        return mutate(op->a) & make_const(op->type, (uint64_t{1} << *bits) - 1);
    }

    // Halide puts a barrier after every stage of a workgroup, even one that shares nothing.
    Stmt visit(const Evaluate *op) override {
        const Call *barrier = Call::as_intrinsic(op->value, {Call::gpu_thread_barrier});
        return barrier != nullptr && is_const_zero(barrier->args[0]) ? Evaluate::make(0) : Stmt(op);
    }

    // Halide makes these out of shifts by constants, and would emit real divisions.
    Expr visit(const Div *op) override {
        const auto bits = is_const_power_of_two_integer(op->b);
        return op->type.is_int_or_uint() && bits ? mutate(op->a >> *bits) : IRMutator::visit(op);
    }
};

}  // namespace

Stmt lower_for_spirv(const Stmt &pipeline) {
    return ReplaceUnsupported().mutate(SinkHostLets().mutate(pipeline));
}

Stmt lower_steps_for_spirv(const Stmt &pipeline, int lanes) {
    const Stmt steps = place_steps(MakeOtherStores().mutate(SinkHostLets().mutate(pipeline)));
    return ReplaceUnsupported().mutate(KeepOwnRegisters(lanes).mutate(steps));
}

Stmt lower_for_spirv(const Stmt &pipeline, int lanes) {
    const Stmt kernel = KeepOwnRegisters(lanes).mutate(SinkHostLets().mutate(pipeline));
    return ReplaceUnsupported().mutate(
        MakeOtherStores().mutate(StoreWithoutGuards().mutate(kernel)));
}

}  // namespace sylvite::shaders
