// Frees an autoscheduled pipeline from Halide's runtime: its loops stay on the calling thread, and
// its intermediate results on the stack.
#pragma once

#include <Halide.h>

namespace sylvite::schedules {

class WithoutRuntime : public Halide::Internal::IRMutator {
public:
    // Half the stack of a thread under musl, the smallest in common use.
    static constexpr int64_t kMostStackBytes = 64 << 10;

    // A schedule that needs more is an error, unless `may_use_heap`.
    explicit WithoutRuntime(bool may_use_heap) : may_use_heap_(may_use_heap) {}

private:
    using Allocate = Halide::Internal::Allocate;
    using For = Halide::Internal::For;
    using ForType = Halide::Internal::ForType;
    using IRMutator::visit;

    Halide::Internal::Stmt visit(const For *loop) override {
        const ForType type = loop->for_type == ForType::Parallel ? ForType::Serial : loop->for_type;
        return For::make(loop->name, loop->min, loop->extent, type, loop->partition_policy,
                         loop->device_api, mutate(loop->body));
    }

    Halide::Internal::Stmt visit(const Allocate *op) override {
        // The size is 0 if it is not constant.
        const int64_t bytes = int64_t{op->constant_allocation_size()} * op->type.bytes();
        const bool fits = bytes > 0 && stack_bytes_ + bytes <= kMostStackBytes;
        _halide_user_assert(fits || may_use_heap_)
            << "the autoscheduler's schedule needs the heap for " << op->name
            << ", but a kernel has only 64 KB of stack; use another, or the hand schedule";
        if (!fits) {
            return IRMutator::visit(op);
        }
        const Halide::Internal::ScopedValue<int64_t> held(stack_bytes_, stack_bytes_ + bytes);
        return Allocate::make(op->name, op->type, Halide::MemoryType::Stack, op->extents,
                              op->condition, mutate(op->body), op->new_expr, op->free_function,
                              op->padding);
    }

    bool may_use_heap_;
    int64_t stack_bytes_ = 0;
};

}  // namespace sylvite::schedules
