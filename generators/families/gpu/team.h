// How the threads of a workgroup share out rows, and add them in the order of sum_order.h.
#pragma once

#include "generators/families/gpu/operands.h"
#include "generators/math/elementary.h"
#include "runtime/families/sum_order.h"

namespace sylvite::families::gpu {

constexpr int kPartBlocks = internal::kPartTerms / internal::kBlockTerms;

// As the functions of sum_order.h; `a` and `b` are each a sum and what it lost.
inline Exprs join_parts(const Exprs &a, const Exprs &b) {
    const auto [sum, lost] = internal::join_parts<Expr>({a[0], a[1]}, {b[0], b[1]});
    return {sum, lost};
}
inline Expr total_of(const Exprs &parts) {
    const algorithms::Elementary math(target(), parts[0].type());
    return select(math.is_finite(parts[1]), parts[0] + parts[1], parts[0]);
}

// The elements that a workgroup holds are its tile. A thread's slots run through its pieces, the
// steps of a chain, its lanes, its blocks and its items, the first fastest. Positions along a row
// count pieces that lie along it as one.
class Tile {
public:
    struct Slot {
        Expr item, piece, step;
        Expr chain;        // Among the thread's.
        Expr lane, block;  // In the row.
        Expr row;          // In the tile.
        Expr position;
        Expr least, most;  // The positions that this slot has in any thread.
    };

    explicit Tile(const Expr &thread) {
        const Expr team_bits = lane_thread_bits_ + block_thread_bits_;
        team = select(columns_, low_bits(thread, teams_bits), thread >> team_bits);
        const Expr member = select(columns_, thread >> teams_bits, low_bits(thread, team_bits));
        own_lane_ = low_bits(member, lane_thread_bits_);
        own_block_ = member >> lane_thread_bits_;
    }

    [[nodiscard]] Expr chains() const {
        return (word(items()) * block_turns_) << (lane_turn_bits_ + piece_bits_);
    }
    [[nodiscard]] Expr slots() const { return chains() << step_bits_; }
    [[nodiscard]] Expr rows() const { return word(items()) << (teams_bits + row_piece_bits); }
    [[nodiscard]] Expr lanes() const {
        return power_of_two(lane_thread_bits_ + lane_turn_bits_ + lane_piece_bits_);
    }
    [[nodiscard]] Expr blocks() const { return block_turns_ << block_thread_bits_; }
    [[nodiscard]] Expr parts() const { return (blocks() + (kPartBlocks - 1)) / kPartBlocks; }

    [[nodiscard]] Slot slot(const Expr &number) const {
        Slot slot;
        slot.piece = low_bits(number, piece_bits_);
        slot.step = low_bits(number >> piece_bits_, step_bits_);
        const Expr turn = number >> (piece_bits_ + step_bits_);
        slot.chain = (turn << piece_bits_) + slot.piece;
        slot.item = quotient(turn >> lane_turn_bits_, block_turns_);
        const Expr first_lane = low_bits(turn, lane_turn_bits_) << lane_thread_bits_;
        const Expr first_block = ((turn >> lane_turn_bits_) - slot.item * block_turns_)
                                 << block_thread_bits_;
        slot.lane =
            ((first_lane + own_lane_) << lane_piece_bits_) + select(columns_, u32(0), slot.piece);
        slot.block = first_block + own_block_;
        slot.row = (((slot.item << teams_bits) + team) << row_piece_bits) +
                   select(columns_, slot.piece, u32(0));
        const auto position_of = [&](const Expr &block, const Expr &step, const Expr &lane) {
            return ((block * internal::kBlockTerms + step * internal::kLanes) >> lane_piece_bits_) +
                   lane;
        };
        slot.least = position_of(first_block, slot.step, first_lane);
        slot.position = slot.least + position_of(own_block_, u32(0), own_lane_);
        slot.most = slot.least + position_of(power_of_two(block_thread_bits_) - 1, u32(0),
                                             power_of_two(lane_thread_bits_) - 1);
        return slot;
    }

    [[nodiscard]] Slot first_slot_of(const Expr &chain) const {
        return slot((chain >> piece_bits_ << (piece_bits_ + step_bits_)) +
                    low_bits(chain, piece_bits_));
    }

private:
    const Expr columns_ = holds(device::kAreColumns);
    const Expr piece_bits_ = form(device::kPieceBits);
    const Expr lane_piece_bits_ = select(columns_, u32(0), piece_bits_);
    const Expr lane_thread_bits_ = form(device::kLaneThreadBits);
    const Expr lane_turn_bits_ = form(device::kLaneTurnBits);
    const Expr block_thread_bits_ = form(device::kBlockThreadBits);
    const Expr block_turns_ = form(device::kBlockTurns);
    const Expr step_bits_ = form(device::kStepBits);
    Expr own_lane_, own_block_;

public:
    const Expr teams_bits = form(device::kTeamsBits);
    const Expr row_piece_bits = piece_bits_ - lane_piece_bits_;
    Expr team;
};

// Takes one pass's sums from the chains that threads hold to the total of each row, which the
// thread whose number is that row, its leader, ends up with.
class Tree {
public:
    // It uses the shared memory from place `first` on.
    Tree(Workgroup &group, const Tile &tile, std::vector<Reduction> sums, Expr first)
        : group_(group), tile_(tile), sums_(std::move(sums)), first_(std::move(first)) {
        for (const Reduction &sum : sums_) {
            types_.push_back(sum.identity().type());
        }
    }

    // `terms` and `exists` are those of the slot Workgroup::turn().
    void add(const Expr &is_due, bool is_rolled, const Exprs &terms, const Expr &exists) {
        group_.only_if(is_due);
        const Tile::Slot slot = tile_.slot(Workgroup::turn());
        const Workgroup::Array chains =
            is_rolled ? group_.shared(types_, first_) : group_.own(types_, device::kMostSlots);
        const Expr chain = is_rolled ? entry(slot.row, slot.block, slot.lane) : slot.chain;
        Exprs values = group_.read(chains, chain);
        for (size_t n = 0; n < sums_.size(); ++n) {
            const Expr before = select(slot.step == u32(0), sums_[n].identity(), values[n]);
            values[n] = select(exists, sums_[n].joined(before, sums_[n].of_term(terms[n])), before);
        }
        group_.fill(chains, {{is_rolled ? rolled(tile_.slots()) : tile_.slots()}}, chain, values);

        const Workgroup::Array shown = is_rolled ? chains : group_.shared(types_, first_);
        if (!is_rolled) {
            const Tile::Slot first = tile_.first_slot_of(Workgroup::turn());
            group_.fill(shown, {{tile_.chains()}}, entry(first.row, first.block, first.lane),
                        group_.read(chains, Workgroup::turn()));
        }
        group_.only_if(is_due && tile_.blocks() > 1);
        const Workgroup::Array lanes = add_blocks(shown);
        group_.only_if(is_due);
        add_lanes([&](const Expr &part, const Expr &lane) {
            const Expr at = entry(group_.thread(), part * kPartBlocks, lane);
            return either(tile_.blocks() > 1, group_.read(lanes, at), group_.read(shown, at));
        });
    }

    // In a leader, as Reduction gathers it.
    [[nodiscard]] Expr total(size_t n) const {
        const Expr identity = sums_[n].identity();
        std::vector<Exprs> parts;
        for (int part = 0; part < device::kMostParts; ++part) {
            const Expr own = group_.read(halves_, u32(part * kHalf))[n];
            parts.push_back({select(tile_.parts() > part, own, identity), identity});
        }
        const auto join = [&](const Exprs &a, const Exprs &b) {
            return identity.type().is_float() ? join_parts(a, b) : Exprs{max(a[0], b[0])};
        };
        static_assert(device::kMostParts == 4);
        const Exprs all = join(join(parts[0], parts[1]), join(parts[2], parts[3]));
        return select(tile_.parts() == 1, parts[0][0], all.size() == 2 ? total_of(all) : all[0]);
    }

private:
    static constexpr int kHalf = internal::kLanes / 2;

    static Exprs either(const Expr &condition, Exprs a, const Exprs &b) {
        for (size_t n = 0; n < a.size(); ++n) {
            a[n] = select(condition, a[n], b[n]);
        }
        return a;
    }

    [[nodiscard]] Exprs joined(Exprs a, const Exprs &b) const {
        for (size_t n = 0; n < a.size(); ++n) {
            a[n] = sums_[n].joined(a[n], b[n]);
        }
        return a;
    }

    // An odd pitch spreads both the lanes of a row and the rows of a lane over the banks.
    [[nodiscard]] Expr entry(const Expr &row, const Expr &block, const Expr &lane) const {
        return (block * tile_.lanes() + lane) * (tile_.rows() | u32(1)) + row;
    }

    // A row with several blocks has every lane. Each total replaces the first chain of its part.
    Workgroup::Array add_blocks(const Workgroup::Array &chains) {
        const Expr count = tile_.rows() * tile_.parts() * internal::kLanes;
        const Expr turns = quotient(count + Workgroup::size() - 1, Workgroup::size());
        struct Lane {
            Expr exists, row, lane, first_block;
        };
        const auto lane_at = [&](const Expr &turn) {
            const Expr number = turn * Workgroup::size() + group_.thread();
            const Expr rest = quotient(number, tile_.rows());
            return Lane{number < count, number - rest * tile_.rows(), rest % internal::kLanes,
                        rest / internal::kLanes * kPartBlocks};
        };
        const Expr step = Workgroup::turn(0) + 1;
        const Lane own = lane_at(Workgroup::turn(1));
        const Expr exists = tile_.blocks() % kPartBlocks == 0 || tile_.parts() == 1 ||
                            own.first_block + step < tile_.blocks();
        const Expr first = entry(own.row, own.first_block, own.lane);
        Workgroup::Array totals = group_.shared(types_, first_);
        group_.fill(totals,
                    {{min(tile_.blocks(), u32(kPartBlocks)) - 1, turns}, own.exists && exists},
                    first,
                    joined(group_.read(totals, first),
                           group_.read(chains, entry(own.row, own.first_block + step, own.lane))));
        return totals;
    }

    // From the last lane down, each is added to the one that lacks the highest bit of its number.
    void add_lanes(const std::function<Exprs(const Expr &part, const Expr &lane)> &total_of_lane) {
        const Expr part = Workgroup::turn(1);
        const Expr upper = tile_.lanes() - 1 - Workgroup::turn(0);
        Expr width = u32(1);
        for (int wider = 2; wider <= kHalf; wider *= 2) {
            width = select(upper >= wider, u32(wider), width);
        }
        halves_ = group_.own(types_, device::kMostParts * kHalf);
        const auto so_far = [&](const Expr &lane) {
            return either(width * 2 == tile_.lanes(), total_of_lane(part, lane),
                          group_.read(halves_, part * kHalf + lane % kHalf));
        };
        group_.fill(halves_, {{tile_.lanes() - 1, tile_.parts()}, group_.thread() < tile_.rows()},
                    part * kHalf + (upper - width), joined(so_far(upper - width), so_far(upper)));
    }

    Workgroup &group_;
    const Tile &tile_;
    std::vector<Reduction> sums_;
    Expr first_;
    std::vector<Halide::Type> types_;
    Workgroup::Array halves_;
};

}  // namespace sylvite::families::gpu
