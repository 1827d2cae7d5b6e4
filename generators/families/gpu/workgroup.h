// A shader of the families as a sequence of steps. Each is a Func that all threads of a workgroup
// fill in together, and whose entries are a thread's own or else shared.
#pragma once

#include <vector>

#include "generators/device/form.h"
#include "generators/device/kernel.h"

namespace sylvite::families::gpu {

using namespace algorithms::gpu;
using algorithms::u32;
using Halide::Expr;
using Halide::Func;
using Halide::Var;
using Exprs = std::vector<Expr>;

inline Expr always() { return Halide::Internal::const_true(); }
inline Expr power_of_two(const Expr &bits) { return u32(1) << bits; }
inline Expr low_bits(const Expr &value, const Expr &bits) {
    return value & (power_of_two(bits) - 1);
}
inline Expr quotient(const Expr &a, const Expr &b) { return Halide::div_round_to_zero(a, b); }

inline Expr form(device::Field field) {
    return (argument(&Arguments::form, field.word) >> field.shift) & u32((1U << field.bits) - 1);
}
inline Expr holds(device::Field field) { return form(field) != u32(0); }

// Any value in an unsigned integer of `type`, which is no narrower, and back.
inline Expr as_bits(Halide::Type type, const Expr &value) {
    return cast(type, value.type().is_bool()
                          ? select(value, u32(1), u32(0))
                          : reinterpret(Halide::UInt(value.type().bits()), value));
}
inline Expr from_bits(Halide::Type type, const Expr &bits) {
    return type.is_bool() ? word(bits) != u32(0)
                          : reinterpret(type, cast(Halide::UInt(type.bits()), bits));
}

// A write to an operand, in units of the width of `bits`.
struct Store {
    int operand;
    Expr address, bits, wanted;
};
using Stores = std::vector<Store>;

class Workgroup {
public:
    struct Step {
        Func func;
        bool is_shared;
        int size;
        std::vector<Halide::RVar> lanes;  // Of each update.
    };

    // Entries of several values each, which lie side by side.
    struct Array {
        size_t step = 0;
        std::vector<Halide::Type> types;
        Expr first;
    };

    // What a thread repeats: turn(i) runs up to counts[i], the first fastest.
    struct Turns {
        Exprs counts;
        Expr where = always();
    };

    explicit Workgroup(Halide::Type real) : bits_(Halide::UInt(real.bits())) {}

    static Expr turn(int loop = 0) { return word(Var("turn" + std::to_string(loop))); }
    static Expr size() { return word(constant(&Constants::lanes)); }
    [[nodiscard]] Expr thread() const { return word(lane); }

    static std::vector<Halide::Type> types_of(const Exprs &values) {
        std::vector<Halide::Type> types;
        for (const Expr &value : values) {
            types.push_back(value.type());
        }
        return types;
    }

    // An array must be filled before the next is made.
    Array own(const std::vector<Halide::Type> &types, int entries, const char *name = "own") {
        steps.push_back({Func(name), false, entries * static_cast<int>(types.size()), {}});
        steps.back().func(item, lane, group) = Halide::undef(bits_);
        return {steps.size() - 1, types, u32(0)};
    }

    // It lies in the workgroup's memory from place `first` on, over whatever was there.
    Array shared(const std::vector<Halide::Type> &types, const Expr &first) {
        steps.push_back({Func(kSharedPrefix), true, kSharedPlaces, {}});
        steps.back().func(item, group) = Halide::undef(bits_);
        return {steps.size() - 1, types, first};
    }

    [[nodiscard]] Exprs read(const Array &array, const Expr &entry) const {
        Exprs values;
        for (const Halide::Type &type : array.types) {
            const Exprs at = place(array, entry, static_cast<int>(values.size()));
            values.push_back(from_bits(type, steps[array.step].func(at)));
        }
        return values;
    }

    void fill(const Array &array, const Turns &turns, const Expr &entry, const Exprs &values,
              const Stores &stores = {}) {
        using namespace Halide::Internal;
        Expr value = as_bits(bits_, values[0]);
        if (array.step > 0) {
            value = after(value, {any_of(steps[array.step - 1])});
        }
        for (size_t next = 1; next < values.size(); ++next) {
            value = with_next(value, static_cast<int>(next), as_bits(bits_, values[next]));
        }
        for (const auto &[operand, address, bits, wanted] : stores) {
            value = with_store(value, device::view_of(operand, bits.type().bytes()), address, bits,
                               wanted);
        }
        Halide::Region loops;
        for (const Expr &count : turns.counts) {
            loops.emplace_back(0, Halide::cast<int32_t>(count));
        }
        loops.emplace_back(0, device::kMostLanes);
        Halide::RDom domain(loops);
        const int last = domain.dimensions() - 1;
        const auto in_domain = [&](Expr expression) {
            for (int loop = 0; loop < last; ++loop) {
                expression =
                    graph_substitute("turn" + std::to_string(loop), domain[loop], expression);
            }
            return common_subexpression_elimination(
                graph_substitute(lane.name(), domain[last], expression));
        };
        if (!is_const_one(turns.where)) {
            domain.where(in_domain(turns.where));
        }
        Exprs at = place(array, entry, 0);
        std::transform(at.begin(), at.end(), at.begin(), in_domain);
        steps[array.step].func(at) = in_domain(value);
        steps[array.step].lanes.push_back(domain[last]);
    }

    // An entry for each turn.
    Array keep(const Turns &turns, const Exprs &values) {
        if (values.empty()) {
            return {};
        }
        const bool is_once = turns.counts.empty();
        Array array = own(types_of(values), is_once ? 1 : device::kMostSlots);
        fill(array, turns, is_once ? u32(0) : turn(), values);
        return array;
    }

    Exprs once(const Exprs &values, const Expr &where = always()) {
        return read(keep({{}, where}, values), u32(0));
    }

    void write(const Turns &turns, const Stores &stores) {
        if (!stores.empty()) {
            fill(own({bits_}, 1), turns, u32(0), {u32(0)}, stores);
        }
    }

    // Threads take the steps up to the next call only where this holds. If any of those steps is
    // shared, it must be the same throughout the workgroup.
    void only_if(const Expr &condition) {
        fill(own({Halide::Bool()}, 1, kGatePrefix), {}, u32(0), {condition});
    }

    // Defines `output`, which needs every step and holds nothing.
    void finish() {
        static const Halide::Param<int32_t> groups("groups");
        work = Halide::RDom(0, device::kMostLanes, 0, groups, "work");
        Exprs all;
        for (const Step &step : steps) {
            all.push_back(step.is_shared ? step.func(0, work.y) : step.func(0, work.x, work.y));
        }
        output(item) = Halide::undef<uint32_t>();
        output(0) = after(u32(0), all);
    }

    Var item{"item"}, lane{"lane"}, group{"group"};
    std::vector<Step> steps;
    Func output{kNoOutputName};
    Halide::RDom work;  // Over lanes and groups.

private:
    [[nodiscard]] Expr any_of(const Step &step) const {
        return step.is_shared ? step.func(0, group) : step.func(0, lane, group);
    }

    [[nodiscard]] Exprs place(const Array &array, const Expr &entry, int value) const {
        const Step &step = steps[array.step];
        const Expr index = array.first + entry * static_cast<int>(array.types.size()) + value;
        const Expr within =
            Halide::unsafe_promise_clamped(Halide::cast<int32_t>(index), 0, step.size - 1);
        return step.is_shared ? Exprs{within, group} : Exprs{within, lane, group};
    }

    Halide::Type bits_;
};

// Where a thread lies in the box, and with that its items, for some of the box's tracks.
class Places {
public:
    Places(Workgroup &group, const Expr &thread, const std::vector<int> &tracks) {
        const BoxPlace place(thread);
        const Expr interleaved = is_set(&Constants::interleaved);
        const Expr last = argument(&Arguments::item_extent) - 1;
        const Expr wanted =
            along_items(place.coordinates) * select(interleaved, u32(1), word(items()));
        const Expr first = select(holds(device::kItemsFit), wanted, min(wanted, last));
        Exprs values = {place.is_inside && first == wanted, last - first};
        for (const int track : tracks) {
            const AffineMap map = map_of(track);
            Expr sum = map.offset;
            for (int d = 0; d < device::kBoxRank; ++d) {
                sum += select(is_item_dimension(d), first, place.coordinates[d]) * map.stride[d];
            }
            values.push_back(sum);
        }
        values = group.once(values);
        is_inside_ = values[0];
        room_ = values[1];
        for (size_t i = 0; i < tracks.size(); ++i) {
            bases_[tracks[i]] = values[2 + i];
        }
        item_step_ = select(interleaved, along_items(place.threads), u32(1));
    }

    [[nodiscard]] Expr exists(const Expr &item) const {
        return is_inside_ && (holds(device::kItemsFit) || item * item_step_ <= room_);
    }

    // An item that does not exist is moved back to one that does, unless it `may_leave` the box.
    [[nodiscard]] Expr at(int track, const Expr &item, const Expr &may_leave = !always()) const {
        const Expr steps = item * item_step_;
        return bases_.at(track) +
               select(holds(device::kItemsFit) || may_leave, steps, min(steps, room_)) *
                   along_items(map_of(track).stride);
    }

private:
    static AffineMap map_of(int track) {
        return track == device::kPosition         ? position_map()
               : track == device::kSecondPosition ? AffineMap(&Arguments::second_position, 0)
                                                  : operand_map(track);
    }

    Expr is_inside_, room_, item_step_;
    std::map<int, Expr> bases_;
};

inline Expr second_stride(int track) { return argument(&Arguments::second_stride, track); }

// A count that the driver cannot know, so that it leaves a loop that rarely runs as it is. Such a
// loop must not index a thread's own array: NVIDIA's driver then moves all of them out of
// registers.
inline Expr rolled(const Expr &count) { return count * argument(&Arguments::one); }

}  // namespace sylvite::families::gpu
