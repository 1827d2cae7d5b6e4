// What the shaders of the families are told besides addresses. Plain C++: both sides include it.
//
// One shader serves every type, layout and step of a recipe. The runtime chooses among them through
// the fields below, which it bakes into a pipeline for all but the smallest calls.
#pragma once

#include "generators/device/interface.h"

namespace sylvite::device {

// A recipe's operands are numbered from its first output on, and then come its inputs.
constexpr int kPlanes = 7;  // What one launch leaves for another, in the type of arithmetic.

constexpr int kMostLanes = 1024;
constexpr int kMostSlots = 64;  // The elements that a thread holds.
constexpr int kMostParts = 4;   // Of sum_order.h, in a row that one workgroup takes.
constexpr int kJoinedParts = 32;

// Bits of Arguments::form.
struct Field {
    int word, shift, bits;
};

constexpr Field type_field(int operand) { return {operand / 3, operand % 3 * 10, 5}; }
// An address counts units of 2^this bytes,
constexpr Field unit_field(int operand) { return {operand / 3, (operand % 3 * 10) + 5, 2}; }
// each of which holds 2^this elements.
constexpr Field packing_field(int operand) { return {operand / 3, (operand % 3 * 10) + 7, 2}; }

constexpr Field kLeadType = {2, 20, 5};   // As the recipe saw it.
constexpr Field kPieceBits = {2, 25, 2};  // A thread takes 2^this neighbours, its pieces, together.
constexpr Field kItemsFit = {2, 27, 1};   // A thread has all its items or none.
constexpr Field kNeedsFlag = {2, 28, 1};  // The launch does nothing unless the flag is set.
constexpr Field kIsMaximum = {2, 29, 1};  // Of the joining of parts.
constexpr Field kIsFirst = {2, 30, 1};
constexpr Field kIsLast = {2, 31, 1};

// A pass is the sums that can be taken together. The wide graph's come after the ordinary one's.
constexpr Field kPass = {3, 0, 6};

// ---- Elements and short windows ----

constexpr Field kSums = {3, 6, 1};      // It takes the sums of kPass; all others are in planes.
constexpr Field kFinishes = {3, 7, 1};  // It writes the results, rather than those sums.
constexpr Field kMends = {3, 8, 1};     // A thread in doubt goes on to the wide graph by itself.
constexpr Field kFirstPlane = {3, 9, 6};
// Of the first axis of a window and of the second, which is added first.
constexpr Field taps_field(int axis) { return {4, 13 * axis, 6}; }
constexpr Field centre_field(int axis) { return {4, (13 * axis) + 6, 6}; }
constexpr Field clips_field(int axis) { return {4, (13 * axis) + 12, 1}; }

// ---- Rows ----
//
// A team of threads takes a row. Its lanes and its blocks (sum_order.h) are each shared out among
// threads, which take several in turn.

constexpr Field kIsSplit = {3, 6, 1};   // A team takes one part, and a launch one pass.
constexpr Field kIsForced = {3, 7, 1};  // It leaves wide values of all rows in planes, and no more.
constexpr Field kAreColumns = {3, 8, 1};  // Neighbouring threads and pieces have different rows.
constexpr Field kHasTwoAxes = {3, 9, 1};
constexpr Field kLaneThreadBits = {3, 10, 3};
constexpr Field kLaneTurnBits = {3, 13, 3};
constexpr Field kBlockThreadBits = {3, 16, 3};
constexpr Field kBlockTurns = {3, 19, 7};
constexpr Field kStepBits = {3, 26, 2};  // Of a chain.
constexpr Field kTeamsBits = {3, 28, 4};
// Bounds on a row's length, which spare most elements a test.
constexpr Field kShortest = {4, 0, 15};
constexpr Field kLongest = {4, 15, 15};

inline void set(Arguments &arguments, Field field, int64_t value) {
    uint32_t &word = arguments.form[field.word];
    const uint32_t mask = ((1U << field.bits) - 1) << field.shift;
    word = (word & ~mask) | (static_cast<uint32_t>(value) << field.shift);
}

// A program's scalars follow Arguments, in two words each; the wide program's start here.
constexpr int kFirstWideScalar = 96;
constexpr int kScalarWords = 4 * kFirstWideScalar;

}  // namespace sylvite::device
