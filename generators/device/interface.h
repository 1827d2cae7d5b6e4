// What the GPU kernels and the runtime that dispatches them agree on. Plain C++: both include it.
//
// A kernel runs over a box of four dimensions, innermost first. A thread's index is its place in
// the box, and each operand's address is an affine function of that place, in 32-bit arithmetic
// that wraps (so a negative stride is its two's complement). Along one dimension, the item
// dimension, a thread takes several elements, which keeps several loads in flight.
#pragma once

#include <cstddef>
#include <cstdint>

#include "generators/device/traits.h"

namespace sylvite::device {

constexpr int kBoxRank = 4;
constexpr int kMaxOperands = 8;  // Operand 0 is written, and any of the others may be.
// Of the threads that share one sum. Their number decides the order of additions, so it never
// follows the workgroup's size, which is a knob.
constexpr int kMostTeamBits = 8;
constexpr int kMaxItems = 16;
constexpr int kMaxWindowTaps = 16;  // Of the window kernels' first axis.
constexpr int kMaxWindowRows = 8;   // Of their second axis.
constexpr int kMaxThreadRows = 32;  // That the windows of one thread's items cover together.
constexpr int kMaxHeldItems = 64;   // That a thread of the one-pass normalize keeps in registers.
constexpr int kMaxSharedItems = 8;  // That a thread shows to its neighbours.
constexpr int kHaloLanes = 8;       // That only load, in the lrn whose windows span lanes.
constexpr int kMaxPushWords = 32;   // The 128 bytes that every device offers.

// NOLINTBEGIN(modernize-avoid-c-arrays): fields are named by offsetof.

// n / d is the high word of 2n * multiplier, shifted right by shift, for n below 2^31.
struct Divisor {
    uint32_t value, multiplier, shift;
};

struct Affine {
    uint32_t offset;
    uint32_t stride[kBoxRank];
};

// Values that change from call to call. A kernel receives those it uses as push constants.
struct Arguments {
    uint32_t threads[kBoxRank];         // Along each dimension.
    uint32_t multiplier[kBoxRank - 1];  // As in Divisor, for threads[].
    uint32_t shifts;                    // Likewise, one in each byte.
    uint32_t item_extent;               // The item dimension's extent in elements.
    Affine operand[kMaxOperands];       // An immediate operand has its bits in stride[0] and [1].

    // The axis that a kernel gathers or sums along.
    Affine position;  // Where on it a thread's window starts, or which channel it writes.
    uint32_t axis_extent;
    uint32_t axis_stride[kMaxOperands];
    uint32_t window;  // Of a long sum.

    // The window kernels' second axis, which is the item dimension.
    uint32_t first_row, row_count;

    uint32_t pair_stride;  // Of normalize's scale, between the two elements of a packed word.

    Divisor groups;  // Of a shuffle.
    uint32_t group_size, block_stride;
    uint32_t busy_lanes;  // Of a workgroup that takes whole rows.

    uint32_t real[3]
                 [2];  // The operation's parameters: an f32 in word 0, or an f64, low word first.
};

// NOLINTEND(modernize-avoid-c-arrays)

// Bits of Constants::mode for the conversions to bf16.
constexpr int kTruncateMode = 1;
constexpr int kFlushMode = 2;

// Constants::mode for lrn. The last two need a normal positive base.
enum LrnPower : uint8_t { kAnyPower, kThreeQuarters, kFraction };
constexpr double kLargestFraction = 0.98;  // Of beta: 2^(-128 * beta) must be normal.

// Values that choose among a kernel's forms. They are specialisation constants: the driver folds
// them, and each combination is a pipeline of its own, so none may follow a tensor's size freely.
struct Constants {
    int32_t rank = kBoxRank;  // Dimensions from here on have extent 1.
    int32_t items = 1;
    int32_t item_dimension = 0;
    int32_t interleaved =
        0;  // A thread's items lie threads[item_dimension] apart, not side by side.
    int32_t immediates = 0;  // Bit i: operand i is one value, passed in Arguments.
    int32_t mode = 0;        // The operation's own: eps mode, rounding, whether to square.

    int32_t taps = 1;
    int32_t rows = 1, row_step = 1;
    int32_t centre_tap = 0, centre_row = 0;
    int32_t taps_follow_items = 0;

    int32_t slice_bits = 0;      // 2^slice_bits threads share one sum,
    int32_t slice_shift = 0;     // and differ in these bits of their index in the workgroup.
    int32_t axis_items = 1;      // How many elements of the axis each takes.
    int32_t team_fits_axis = 0;  // Exactly, so that no element needs a guard.
    int32_t pairs_along_axis = 0;
    int32_t block = 1;  // Channels in a block of a blocked layout.

    int32_t exact_halves = 0;  // As the probe found the driver's f16 conversions.
};

// The words that the probe kernel writes; each is 1 if the driver passed.
enum ProbeResult : uint8_t { kFuses, kConvertsHalvesExactly, kKeepsSubnormals, kProbeResults };

}  // namespace sylvite::device
