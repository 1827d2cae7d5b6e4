// How a workgroup's threads share out rows: the numbers of "Rows" in generators/device/form.h. Pure
// arithmetic, and no choice here changes a result.
#pragma once

#include <optional>

#include "generators/device/form.h"
#include "vulkan/gpu.h"

namespace sylvite::internal::vulkan {

struct TileRequest {
    int64_t length;  // Of a row, in elements.
    bool are_columns;
    int piece_bits;
    int least_team_bits;   // With fewer columns side by side, it would rather split the rows.
    bool wants_two_warps;  // Of columns side by side, if that gives no thread more slots.
    int wanted_threads, wanted_slots;
    bool may_have_items;
    int real_size, shared_values, sums;  // The most sums of one pass.
};

struct RowTile {
    int lane_thread_bits, lane_turn_bits, block_thread_bits, block_turns, step_bits, teams_bits;
    int items;
    int shared_places;

    [[nodiscard]] int threads() const {
        return 1 << (lane_thread_bits + block_thread_bits + teams_bits);
    }
    void describe(device::Arguments &arguments) const;
};

// Nothing if no workgroup of the device holds a row.
std::optional<RowTile> tile_for(const TileRequest &request, const Limits &limits);

// The lanes of sum_order.h that a row fills, rounded up to a power of two from 2 on.
int lane_bits_of(int64_t length);

}  // namespace sylvite::internal::vulkan
