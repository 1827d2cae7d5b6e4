// All the sums of a nest, tile by tile and on threads, handed over while they are in the cache.
#pragma once

#include <cstdint>

#include "core/call.h"
#include "core/function_ref.h"
#include "core/loop_nest.h"
#include "window/sum_pass.h"
#include "window/window_nest.h"

namespace sylvite::internal {

// The operand of a tile's nest that holds the sums. The consumer has the ones before it.
inline constexpr int kSumOperand = kMaxOperands - 1;

struct SumTile {
    LoopNest nest;  // Not folded.
    int64_t sum_count;
    // The sums are dense. They and `spare` each have room for sum_count f64, or for kShortestRun if
    // that is more, and are the consumer's to overwrite.
    char *spare;
    int64_t next_source;     // The bytes from this tile's source to the next one's, or 0.
    bool on_calling_thread;  // If so, the consumer may use the call's threads.

    [[nodiscard]] char *sums() const { return nest.origin[kSumOperand]; }
};

struct SumConsumer {
    int64_t element_cost;  // As in Call::parallel_ranges.
    FunctionRef<void(SumTile &)> consume;
};

// Without a consumer the sums go straight to operand 0, which must have their type.
void sum_windows(Call &call, const WindowNest &nest, SumKind kind, const SumConsumer *consumer);

// Makes the tile's sum operand the dense f32 values in `spare`, in place of its f64 sums.
void point_at_f32_in_spare(SumTile &tile);

// The same, having rounded the sums into `spare`.
void round_sums_to_f32(SumTile &tile);

}  // namespace sylvite::internal
