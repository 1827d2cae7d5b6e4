#include "vulkan/families/row_tile.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "families/sum_order.h"
#include "vulkan/box.h"

namespace sylvite::internal::vulkan {
namespace {

constexpr int kWarpBits = 5;
constexpr int kPartBlocks = kPartTerms / kBlockTerms;

class Planner {
public:
    Planner(const TileRequest &request, const Limits &limits)
        : request_(request), limits_(limits), lane_bits_(lane_bits_of(request.length)),
          step_bits_(ceil_log2(std::min<int64_t>(ceil_div(request.length, kLanes), kChainTerms))),
          blocks_(static_cast<int>(std::max<int64_t>(ceil_div(request.length, kBlockTerms), 1))),
          own_lane_bits_(lane_bits_ - (request.are_columns ? 0 : request.piece_bits)) {}

    // Fewer members, and then fewer columns, until a tile fits.
    [[nodiscard]] std::optional<RowTile> best() const {
        const int64_t slots_in_all = int64_t{blocks_}
                                     << (own_lane_bits_ + step_bits_ + request_.piece_bits);
        // A row's lanes are neighbours in memory; each piece of a column needs a leader.
        const int least_members = request_.are_columns ? request_.piece_bits : own_lane_bits_;
        int wanted_members =
            std::max(least_members, ceil_log2(ceil_div(slots_in_all, request_.wanted_slots)));
        // Idle threads cost more than a longer turn does, as when two would share three blocks.
        if (!request_.are_columns && wanted_members > least_members &&
            8 * blocks_ < 7 * blocks_of(arranged(wanted_members, 0)) &&
            slots_of(arranged(wanted_members - 1, 0)) <= device::kMostSlots) {
            --wanted_members;
        }
        if (request_.wants_two_warps &&
            (1 << (wanted_members + kWarpBits + 1)) >= request_.wanted_threads) {
            if (const auto tile = with_items(arranged(wanted_members, kWarpBits + 1))) {
                return tile;
            }
        }
        for (int teams = request_.are_columns ? kWarpBits : 0; teams >= request_.least_team_bits;
             --teams) {
            for (int members = wanted_members; members >= least_members; --members) {
                const int filling = std::max(teams, ceil_log2(request_.wanted_threads) - members);
                for (const int team_bits : {filling, teams}) {
                    if (const auto tile = with_items(arranged(members, team_bits))) {
                        return tile;
                    }
                }
            }
        }
        return std::nullopt;
    }

private:
    [[nodiscard]] RowTile arranged(int member_bits, int teams_bits) const {
        RowTile tile{};
        tile.lane_thread_bits = std::min(member_bits, own_lane_bits_);
        tile.lane_turn_bits = own_lane_bits_ - tile.lane_thread_bits;
        tile.block_thread_bits = std::min(member_bits - tile.lane_thread_bits, ceil_log2(blocks_));
        tile.block_turns = static_cast<int>(ceil_div(blocks_, 1 << tile.block_thread_bits));
        tile.step_bits = step_bits_;
        tile.teams_bits = teams_bits;
        return tile;
    }

    [[nodiscard]] int slots_of(const RowTile &tile) const {
        return tile.block_turns << (tile.lane_turn_bits + step_bits_ + request_.piece_bits);
    }

    static int blocks_of(const RowTile &tile) { return tile.block_turns << tile.block_thread_bits; }

    [[nodiscard]] std::optional<RowTile> with_items(RowTile tile) const {
        const int slots = slots_of(tile);
        const int blocks = blocks_of(tile);
        for (tile.items = request_.may_have_items ? device::kMaxItems : 1;; tile.items /= 2) {
            const int rows =
                tile.items << (tile.teams_bits + (request_.are_columns ? request_.piece_bits : 0));
            tile.shared_places = 1 + (rows * request_.shared_values) +
                                 (((blocks << lane_bits_) * (rows | 1)) * request_.sums);
            const int most_slots = tile.items == 1
                                       ? device::kMostSlots
                                       : std::min(request_.wanted_slots, device::kMostSlots);
            if (tile.items * slots <= most_slots && rows <= tile.threads() &&
                tile.threads() <= std::min<int64_t>(limits_.workgroup_size, device::kMostLanes) &&
                blocks <= device::kMostParts * kPartBlocks &&
                int64_t{tile.shared_places} * request_.real_size <= limits_.shared_bytes) {
                return tile;
            }
            if (tile.items == 1) {
                return std::nullopt;
            }
        }
    }

    const TileRequest &request_;
    const Limits &limits_;
    int lane_bits_, step_bits_, blocks_;
    int own_lane_bits_;  // Those that are not pieces.
};

}  // namespace

int lane_bits_of(int64_t length) { return ceil_log2(std::clamp<int64_t>(length, 2, kLanes)); }

void RowTile::describe(device::Arguments &arguments) const {
    set(arguments, device::kLaneThreadBits, lane_thread_bits);
    set(arguments, device::kLaneTurnBits, lane_turn_bits);
    set(arguments, device::kBlockThreadBits, block_thread_bits);
    set(arguments, device::kBlockTurns, block_turns);
    set(arguments, device::kStepBits, step_bits);
    set(arguments, device::kTeamsBits, teams_bits);
}

std::optional<RowTile> tile_for(const TileRequest &request, const Limits &limits) {
    if (request.length > int64_t{device::kMostParts} * kPartTerms) {
        return std::nullopt;
    }
    return Planner(request, limits).best();
}

}  // namespace sylvite::internal::vulkan
