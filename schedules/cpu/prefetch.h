// Software prefetch at a flat distance in memory. Halide's own prefetch() stays within the current
// row's bounds, which is no use on short rows or for reaching the next tile, and bypasses L2.
#pragma once

#include <Halide.h>

#include <map>
#include <string>
#include <utility>

namespace sylvite::schedules {

// For each buffer, by name, how many bytes ahead of its accesses to prefetch.
using PrefetchDistances = std::map<std::string, Halide::Expr>;

// A lowering pass that puts a prefetch beside every dense access of at least a cache line. A
// prefetch never faults and changes no memory, so it may point outside the buffer.
class PrefetchAhead : public Halide::Internal::IRMutator {
public:
    // If `only_in` names a Func, the loops that produce any other are left alone.
    PrefetchAhead(PrefetchDistances distances, std::string only_in)
        : distances_(std::move(distances)), only_in_(std::move(only_in)) {}

private:
    using Expr = Halide::Expr;
    using Call = Halide::Internal::Call;
    using IRMutator::visit;

    Halide::Internal::Stmt visit(const Halide::Internal::ProducerConsumer *use) override {
        const bool is_other = use->is_producer && !only_in_.empty() && use->name != only_in_;
        return is_other ? use : IRMutator::visit(use);
    }

    Expr visit(const Halide::Internal::Load *load) override {
        return after_prefetches(*load, load->type, IRMutator::visit(load));
    }

    Halide::Internal::Stmt visit(const Halide::Internal::Store *store) override {
        const Expr value = after_prefetches(*store, store->value.type(), mutate(store->value));
        return Halide::Internal::Store::make(store->name, value, store->index, store->param,
                                             store->predicate, store->alignment);
    }

    template <class Access>
    [[nodiscard]] Expr after_prefetches(const Access &access, Halide::Type type, Expr value) const {
        constexpr int kCacheLine = 64;
        const auto distance = distances_.find(access.name);
        const auto *ramp = access.index.template as<Halide::Internal::Ramp>();
        if (distance == distances_.end() || ramp == nullptr || !is_const_one(ramp->stride) ||
            !ramp->base.type().is_scalar() || !is_const_one(access.predicate)) {
            return value;
        }
        const Expr buffer = Halide::Internal::Variable::make(Halide::Handle(), access.name);
        const Expr start = Halide::reinterpret<int64_t>(buffer) + distance->second +
                           Halide::cast<int64_t>(ramp->base) * type.bytes();
        for (int offset = 0; offset + kCacheLine <= type.lanes() * type.bytes();
             offset += kCacheLine) {
            // To read, into every level of the cache, as data.
            const Expr request =
                Call::make(Halide::Int(32), "llvm.prefetch.p0",
                           {reinterpret(Halide::Handle(), start + offset), 0, 3, 1}, Call::Extern);
            value = Call::make(type, Call::return_second, {request, value}, Call::Intrinsic);
        }
        return value;
    }

    PrefetchDistances distances_;
    std::string only_in_;
};

inline void prefetch_ahead(Halide::Pipeline pipeline, PrefetchDistances distances,
                           std::string only_in = {}) {
    pipeline.add_custom_lowering_pass(new PrefetchAhead(std::move(distances), std::move(only_in)));
}

}  // namespace sylvite::schedules
