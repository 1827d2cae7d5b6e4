// A row goes through every stage before the next, on the CPU. It is then read from memory once, and
// the processor fetches the next row while this one is being written.
#pragma once

#include <Halide.h>

#include <string>
#include <utility>
#include <vector>

#include "generators/families/whole_rows.h"
#include "schedules/cpu/map.h"
#include "schedules/cpu/registers.h"
#include "schedules/cpu/sums.h"

namespace sylvite::schedules {

// A lowering pass that makes each term of a rare condition a branch of its own. LLVM would gather
// them all in a vector of masks, in three times the instructions.
class BranchOnEachTerm : public Halide::Internal::IRMutator {
    using Expr = Halide::Expr;
    using Call = Halide::Internal::Call;
    using IRMutator::visit;

    static Expr branch(const Expr &rare, const Expr &if_so, const Expr &otherwise) {
        const Expr expected = Call::make(Halide::Bool(), "llvm.expect.i1",
                                         {rare, Halide::Internal::const_false()}, Call::Extern);
        return Call::make(Halide::Bool(), Call::if_then_else, {expected, if_so, otherwise},
                          Call::Intrinsic);
    }

    Expr visit(const Halide::Internal::Or *either) override {
        return branch(mutate(either->a), Halide::Internal::const_true(), mutate(either->b));
    }
    Expr visit(const Halide::Internal::And *both) override {
        return branch(mutate(both->a), mutate(both->b), Halide::Internal::const_false());
    }
};

// A lowering pass that cuts the loop over rows in two at `handed_on`, a Func of the row whose last
// value is its doubt.
//
// The second half runs `lag` rows, 0 or 1, behind the first, so that writing one row hides the
// divisions of the next. It leaves a row in doubt as it is, since the output may be the input that
// the row must be done again from, and sets the row's byte of `doubts`. It writes no other there.
class RowLoop : public Halide::Internal::IRMutator {
public:
    RowLoop(Halide::Func handed_on, std::string doubts, Halide::Expr lag, Halide::Expr streams)
        : handed_on_(std::move(handed_on)), doubts_(std::move(doubts)), lag_(std::move(lag)),
          streams_(std::move(streams)) {}

private:
    using Expr = Halide::Expr;
    using Stmt = Halide::Internal::Stmt;
    using IRMutator::visit;
    enum class Half : uint8_t { kNeither, kFirst, kSecond };

    [[nodiscard]] std::string buffer_of(int value) const {
        return handed_on_.name() + (handed_on_.outputs() > 1 ? "." + std::to_string(value) : "");
    }
    [[nodiscard]] std::string ring_of(int value) const { return buffer_of(value) + ".ring"; }

    [[nodiscard]] Expr load(const std::string &buffer, int value, const Expr &index) const {
        using namespace Halide::Internal;
        return Load::make(handed_on_.types()[value], buffer, index, {}, {}, const_true(), {});
    }
    static Stmt store(const std::string &buffer, const Expr &value, const Expr &index) {
        return Halide::Internal::Store::make(buffer, value, index, {},
                                             Halide::Internal::const_true(), {});
    }

    [[nodiscard]] Stmt pass_through_ring(bool in) const {
        std::vector<Stmt> moves;
        moves.reserve(handed_on_.outputs());
        for (int value = 0; value < handed_on_.outputs(); ++value) {
            moves.push_back(in ? store(ring_of(value), load(buffer_of(value), value, 0), row_ & 1)
                               : store(buffer_of(value), load(ring_of(value), value, row_ & 1), 0));
        }
        return Halide::Internal::Block::make(moves);
    }

    Stmt visit(const Halide::Internal::For *loop) override {
        using namespace Halide::Internal;
        if (half_ != Half::kNeither) {
            return IRMutator::visit(loop);
        }
        const std::string name = loop->name + ".turn";
        const Expr turn = Variable::make(Halide::Int(32), name);
        row_ = Variable::make(Halide::Int(32), loop->name);
        const auto half = [&](Half which, const Expr &row) {
            const ScopedValue<Half> inside(half_, which);
            return LetStmt::make(loop->name, row, mutate(loop->body));
        };
        const Stmt halves =
            Block::make(IfThenElse::make(turn < loop->extent, half(Half::kFirst, turn)),
                        IfThenElse::make(turn >= lag_, half(Half::kSecond, turn - lag_)));
        Stmt all = For::make(name, 0, loop->extent + lag_, loop->for_type, loop->partition_policy,
                             loop->device_api, halves);
        for (int value = 0; value < handed_on_.outputs(); ++value) {
            all = Allocate::make(ring_of(value), handed_on_.types()[value],
                                 Halide::MemoryType::Stack, {2}, const_true(), all);
        }
        return all;
    }

    Stmt visit(const Halide::Internal::ProducerConsumer *use) override {
        using namespace Halide::Internal;
        const bool is_handed_on = use->name == handed_on_.name();
        if (half_ == Half::kNeither || (!is_handed_on && !use->is_producer)) {
            return IRMutator::visit(use);
        }
        if (half_ == Half::kFirst) {
            return !use->is_producer ? pass_through_ring(true)
                   : is_handed_on    ? BranchOnEachTerm().mutate(mutate(use->body))
                                     : IRMutator::visit(use);
        }
        if (use->is_producer) {
            return is_handed_on ? pass_through_ring(false) : Evaluate::make(0);
        }
        const int last = handed_on_.outputs() - 1;
        // In a copy of its own, the loop that does not stream has no test and keeps its constants.
        const Stmt write = mutate(use->body);
        return IfThenElse::make(load(buffer_of(last), last, 0) == 0,
                                IfThenElse::make(streams_, write, write),
                                store(doubts_, Expr(uint8_t{1}), row_));
    }

    Stmt visit(const Halide::Internal::Store *stored) override {
        return stored->name == doubts_ ? Halide::Internal::Evaluate::make(0) : Stmt(stored);
    }

    Halide::Func handed_on_;
    std::string doubts_;
    Expr lag_, streams_, row_;
    Half half_ = Half::kNeither;
};

// `out` is out(i, row), with the doubt as its last value.
inline void schedule_whole_rows(const Halide::Func &out, families::WholeRows &s,
                                const std::vector<Halide::Expr> &flags, bool masks_are_cheap,
                                const CpuKnobs &knobs, const Halide::Target &target) {
    const Halide::Var row = out.args()[1];
    const bool is_light = out.outputs() == 2;
    const int links = (target.has_feature(Halide::Target::AVX512) ? 2 : 1) * (is_light ? 4 : 1);
    for (families::TwoPartSum &sum : s.sums) {
        sum.total.compute_at(out, row).store_in(Halide::MemoryType::Register);
        sum.total.update(0).unscheduled();
        sum.total.update(1).unscheduled();
        place_row_sum(sum.whole_part, {sum.total, sum.is_long.x}, masks_are_cheap, links);
        place_row_sum(sum.last_part, {sum.total, sum.once.x}, masks_are_cheap, links);
    }
    for (Halide::Func &values : s.row_values) {
        values.compute_at(out, row).store_in(Halide::MemoryType::Register);
    }
    schedule_map(out, flags, Halide::Float(32), knobs, target);
}

// The pass for that schedule. The halves lag where two rows fit the first-level cache with room.
inline void cut_row_loop(Halide::Pipeline pipeline, const Halide::Func &out,
                         const families::WholeRows &s, const Halide::Expr &streams) {
    constexpr int kMostLaggingBytes = 8192;
    const int longest = kMostLaggingBytes / out.types()[0].bytes() / (out.outputs() - 1);
    const Halide::Expr length = Halide::Internal::Variable::make(
        Halide::Int(32), out.output_buffers()[0].name() + ".extent.0");
    pipeline.add_custom_lowering_pass(new OwnRegisters);
    pipeline.add_custom_lowering_pass(new RowLoop(s.row_values.back(),
                                                  out.output_buffers().back().name(),
                                                  select(length <= longest, 1, 0), streams));
}

}  // namespace sylvite::schedules
