// How one embedded shader serves every device. Plain C++: the generators and the runtime include
// it.
//
// A shader's instructions are each kept or dropped, as it is loaded, by what the device offers. An
// OpNop with one operand starts a run of instructions and holds the condition for keeping it.
#pragma once

#include <cstdint>

namespace sylvite::device {

enum Trait : uint32_t {
    kStores8Bits = 1U << 0,  // Otherwise narrow elements are reached through their words.
    kStores16Bits = 1U << 1,
    kBindsAllOperands = 1U << 2,  // Otherwise it binds kFewBindings buffers.
    kFusesF32 = 1U << 3,          // Its Fma rounds once.
    kFusesF64 = 1U << 4,
    // The float controls that it can be asked for.
    kKeepsSubnormalsF32 = 1U << 5,
    kKeepsSpecialsF32 = 1U << 6,  // Signed zeros, infinities and NaN.
    kRoundsToNearestF32 = 1U << 7,
    kKeepsSubnormalsF64 = 1U << 8,
    kKeepsSpecialsF64 = 1U << 9,
    kRoundsToNearestF64 = 1U << 10,
};

// Holds if the device has `any` of the traits, or else none of them. The default always holds.
struct Condition {
    uint32_t traits = 0;
    bool any = false;

    [[nodiscard]] bool holds(uint32_t offered) const { return ((offered & traits) != 0) == any; }
    [[nodiscard]] uint32_t word() const { return traits << 1 | static_cast<uint32_t>(any); }
    static Condition of_word(uint32_t word) { return {word >> 1, (word & 1U) != 0}; }
};

// What Vulkan and the Android Baseline profile promise.
constexpr int kPortableWorkgroup = 128;
constexpr int kPortableSharedBytes = 16384;
// A shader with more buffers than this finds the last ones, which it only reads, side by side in
// its last binding, in slots of equal size.
constexpr int kFewBindings = 4;

constexpr int kCopiedWords = 4;  // By each thread of the kernel that fills those slots.

}  // namespace sylvite::device
