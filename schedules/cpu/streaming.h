// Stores that go around the cache. They save reading each line before it is overwritten, a third of
// a copy's traffic, and lose wherever the output would have stayed in cache.
#pragma once

#include "generators/math/primitives.h"

namespace sylvite::schedules {

class StreamStores : public Halide::Internal::IRMutator {
public:
    using Expr = Halide::Expr;
    using Stmt = Halide::Internal::Stmt;

    StreamStores(std::string buffer, Expr condition, const Halide::Target &target)
        : buffer_(std::move(buffer)), condition_(std::move(condition)), target_(target) {}

private:
    using IRMutator::visit;

    Stmt visit(const Halide::Internal::Store *store) override {
        using namespace Halide::Internal;
        const Halide::Type type = store->value.type();
        const int bytes = type.lanes() * type.bytes();
        const auto *ramp = store->index.as<Ramp>();
        if (store->name != buffer_ || ramp == nullptr || !is_const_one(ramp->stride) ||
            !ramp->base.type().is_scalar() || !is_const_one(store->predicate) || bytes % 16 != 0) {
            return store;
        }
        const Expr value = Variable::make(type, unique_name("stored"));
        Stmt plain = Store::make(store->name, value, store->index, store->param, store->predicate,
                                 store->alignment);
        // A prefetch of the output would read the very lines that need not be read.
        Expr computed = store->value;
        while (const Call *pair = Call::as_intrinsic(computed, {Call::return_second})) {
            if (!expr_uses_var(pair->args[0], buffer_)) {
                break;
            }
            plain = Block::make(Evaluate::make(pair->args[0]), plain);
            computed = pair->args[1];
        }
        const Expr address =
            Halide::reinterpret<int64_t>(Variable::make(Halide::Handle(), buffer_)) +
            Halide::cast<int64_t>(ramp->base) * type.bytes();
        Stmt chosen;
        if (target_.arch == Halide::Target::X86) {
            // LLVM cuts a store that is aligned to less than a register into pieces of 16 bytes.
            const int widest = std::min(target_.natural_vector_size<uint8_t>(), bytes & -bytes);
            Stmt streamed = streamed_store(value, address, 16);
            if (widest > 16) {
                streamed = IfThenElse::make((address & (widest - 1)) == 0,
                                            streamed_store(value, address, widest), streamed);
            }
            chosen = IfThenElse::make(condition_ && (address & 15) == 0, streamed, plain);
        } else {
            chosen = IfThenElse::make(condition_, streamed_store(value, address, 1), plain);
        }
        return LetStmt::make(value.as<Variable>()->name, computed, chosen);
    }

    // Without the side effects LLVM would merge this store with the plain one.
    static Stmt streamed_store(const Expr &value, const Expr &address, int alignment) {
        const Expr bits = reinterpret(value.type().with_code(halide_type_uint), value);
        const std::string body = algorithms::joined(
            "%to = inttoptr i64 %b to ptr\ncall void @llvm.sideeffect()\nstore ",
            algorithms::llvm_type(bits.type()), " %a, ptr %to, align ", alignment,
            ", !nontemporal !{i32 1}\ncall void @llvm.sideeffect()\nret i32 0");
        return Halide::Internal::Evaluate::make(
            algorithms::llvm_call(Halide::Int(32), {bits, address}, body));
    }

    std::string buffer_;
    Expr condition_;
    Halide::Target target_;
};

// Where `condition`, an expression of scalar parameters, holds, dense vector stores to `output`
// stream if their address is a multiple of 16. Whole lines of 64 bytes are fastest. Call it after
// prefetch_ahead. Without the LLVM stage it does nothing. A fence waits for memory, so kernels
// have none: their caller ends with finish_streaming().
inline void stream_stores(Halide::Pipeline pipeline, const Halide::Func &output,
                          const Halide::Expr &condition, const Halide::Target &target) {
    if (algorithms::has_llvm_stage(target)) {
        for (const Halide::OutputImageParam &buffer : output.output_buffers()) {
            pipeline.add_custom_lowering_pass(new StreamStores(buffer.name(), condition, target));
        }
    }
}

}  // namespace sylvite::schedules
