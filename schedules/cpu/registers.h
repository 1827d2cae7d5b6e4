// Keeps what a schedule stores in registers really there.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

namespace sylvite::schedules {

// A lowering pass that gives each such Func a room of its own, for the whole kernel. Halide would
// hand a freed room to a Func of another width, and LLVM then take its vectors apart lane by lane.
class OwnRegisters : public Halide::Internal::IRMutator {
public:
    using IRMutator::mutate;
    Halide::Internal::Stmt mutate(const Halide::Internal::Stmt &statement) override {
        using namespace Halide::Internal;
        if (inside_) {
            return IRMutator::mutate(statement);
        }
        const ScopedValue<bool> inside(inside_, true);
        Stmt all = IRMutator::mutate(statement);
        for (const auto &[name, room] : std::exchange(rooms_, {})) {
            all = Allocate::make(name, room.type, Halide::MemoryType::Register, {room.size},
                                 const_true(), all);
        }
        return all;
    }

private:
    using IRMutator::visit;

    Halide::Internal::Stmt visit(const Halide::Internal::Allocate *allocation) override {
        const int size = allocation->constant_allocation_size();
        if (allocation->memory_type != Halide::MemoryType::Register || size == 0) {
            return IRMutator::visit(allocation);
        }
        Room &room = rooms_[allocation->name];
        room = {allocation->type, std::max(room.size, size)};
        return mutate(allocation->body);
    }

    Halide::Internal::Stmt visit(const Halide::Internal::Free *end) override {
        return rooms_.count(end->name) != 0 ? Halide::Internal::Evaluate::make(0)
                                            : Halide::Internal::Stmt(end);
    }

    struct Room {
        Halide::Type type;
        int size = 0;
    };
    std::map<std::string, Room> rooms_;
    bool inside_ = false;
};

}  // namespace sylvite::schedules
