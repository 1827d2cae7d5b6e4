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
constexpr int kMaxItems = 16;
constexpr int kMaxSharedItems = 8;  // That a thread shows to its neighbours.
constexpr int kMaxPushWords = 32;   // The 128 bytes that every device offers.

// What changes from place to place: each operand's address, and then these.
constexpr int kIndex = kMaxOperands;  // Of the element, in row-major order.
constexpr int kPosition = kIndex + 1;
constexpr int kSecondPosition = kPosition + 1;

// A kernel may reach one operand through buffers of 4, 2 and 1 bytes an element.
constexpr int view_of(int operand, int bytes) {
    return operand + (kMaxOperands * (bytes == 4 ? 0 : 3 - bytes));
}

// A flexible kernel, as those of the families are, has workgroups and shared memory of any size and
// may use any number of Arguments. Each of those is a specialisation constant, which is either the
// value itself or this plus the number of the push constant that has it.
constexpr uint32_t kPushedCode = 0xFFC5A500;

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
    Affine operand[kIndex + 1];         // An immediate operand has its bits in stride[0] and [1].

    // The axis that a kernel gathers or sums along.
    Affine position;  // Where on it a thread's window starts, or which channel it writes.
    uint32_t axis_extent;
    uint32_t axis_stride[kIndex + 1];

    // Of the families.
    Affine second_position;  // On a window's second axis; or else the number of a row's part.
    uint32_t second_extent;
    uint32_t second_stride[kIndex + 1];
    uint32_t piece_stride[kIndex + 1];
    uint32_t window;  // The most terms that a team takes.
    Divisor inner;    // The extent of the first of two axes that a row runs through.
    uint32_t plane_pitch;
    uint32_t index_high;  // The upper word of operand[kIndex].offset.
    uint32_t form[5];     // See form.h.
    uint32_t one;         // Which the driver cannot know.

    Divisor groups;  // Of a shuffle.
    uint32_t group_size, block_stride;
    uint32_t busy_lanes;  // Of a workgroup that takes whole rows.

    uint32_t zero;  // Likewise.
};

// NOLINTEND(modernize-avoid-c-arrays)

// Values that choose among a kernel's forms. They are specialisation constants: the driver folds
// them, and each combination is a pipeline of its own, so none may follow a tensor's size freely.
struct Constants {
    int32_t rank = kBoxRank;  // Dimensions from here on have extent 1.
    int32_t items = 1;
    int32_t item_dimension = 0;
    int32_t interleaved =
        0;  // A thread's items lie threads[item_dimension] apart, not side by side.
    int32_t immediates = 0;  // Bit i: operand i is one value, passed in Arguments.
    int32_t mode = 0;        // The path of pow.
    int32_t block = 1;       // Channels in a block of a blocked layout.

    // Of a flexible kernel.
    int32_t lanes = 0;
    int32_t shared_places = 1;

    int32_t exact_halves = 0;  // As the probe found the driver's f16 conversions.
};

constexpr int kArgumentWords = sizeof(Arguments) / sizeof(uint32_t);
constexpr int kConstantWords = sizeof(Constants) / sizeof(uint32_t);

// The words that the probe kernel writes; each is 1 if the driver passed.
enum ProbeResult : uint8_t { kFuses, kConvertsHalvesExactly, kKeepsSubnormals, kProbeResults };

}  // namespace sylvite::device
