// The fields of Arguments and Constants as Halide expressions, and the operations that only GPU
// kernels use.
#pragma once

#include <Halide.h>

#include <map>
#include <string>

#include "generators/device/interface.h"
#include "generators/math/float_formats.h"

namespace sylvite::algorithms::gpu {

constexpr const char *kArgumentPrefix = "argument_";
constexpr const char *kConstantPrefix = "constant_";
constexpr const char *kOperandPrefix = "operand_";

// A pipeline may hold only one parameter of each name.
template <typename T> Expr scalar_parameter(const char *prefix, size_t byte_offset) {
    static std::map<size_t, Halide::Param<T>> parameters;
    const std::string name = prefix + std::to_string(byte_offset / sizeof(T));
    return parameters.try_emplace(byte_offset, name).first->second;
}

// argument(&Arguments::field, i) is word i of the field, as a uint32.
template <typename Field> Expr argument(Field device::Arguments::*field, int index = 0) {
    const device::Arguments layout{};
    const auto offset =
        reinterpret_cast<const char *>(&(layout.*field)) - reinterpret_cast<const char *>(&layout);
    return scalar_parameter<uint32_t>(kArgumentPrefix, offset + index * sizeof(uint32_t));
}

// The words that a launch passes after its Arguments.
inline Expr word_after_arguments(int index) {
    return scalar_parameter<uint32_t>(kArgumentPrefix,
                                      (device::kArgumentWords + index) * sizeof(uint32_t));
}

// constant(&Constants::field) is the field as an int32.
inline Expr constant(int32_t device::Constants::*field) {
    const device::Constants layout{};
    const auto offset =
        reinterpret_cast<const char *>(&(layout.*field)) - reinterpret_cast<const char *>(&layout);
    return scalar_parameter<int32_t>(kConstantPrefix, offset);
}

inline Expr word(const Expr &value) { return Halide::cast<uint32_t>(value); }

inline Expr join_words(const Expr &low, const Expr &high) {
    return Halide::cast<uint64_t>(high) << 32 | Halide::cast<uint64_t>(low);
}

// Instructions that GPUs have and Halide has no word for; generators/vulkan supplies them.
constexpr const char *kMultiplyHighName = "sylvite_multiply_high";
constexpr const char *kWidenHalfName =
    "sylvite_widen_half";  // f16 bits, in the low half, to f32 bits.
constexpr const char *kNarrowHalfName =
    "sylvite_narrow_half";  // The reverse, rounded as the driver likes.

inline Expr instruction(const char *name, const std::vector<Expr> &words) {
    return Halide::Internal::Call::make(Halide::UInt(32), name, words,
                                        Halide::Internal::Call::PureExtern);
}

constexpr const char *kStoreName = "sylvite_store";

// Is `result`, and where `wanted` also writes `value` as element `address` of an operand other than
// 0. It must be the whole of what a stage or the output stores, or the `result` of another like it.
// Every argument is worked out before the first write.
inline Expr with_store(const Expr &result, int operand, const Expr &address, const Expr &value,
                       const Expr &wanted = Halide::Internal::const_true()) {
    return Halide::Internal::Call::make(
        result.type(), kStoreName, {result, operand, Halide::cast<int32_t>(address), value, wanted},
        Halide::Internal::Call::Extern);
}

// Likewise, but it always writes, and to the element `distance` after the one that gets `result`.
inline Expr with_next(const Expr &result, int distance, const Expr &value) {
    return with_store(result, -distance, 0, value);
}

// A flexible kernel is a sequence of stages, which generators/vulkan knows by these names.
constexpr const char *kNoOutputName = "no_output";
constexpr const char *kSharedPrefix = "shared";  // All lie in one memory, and a barrier follows.
constexpr const char *kGatePrefix = "gate";      // It decides whether those up to the next one run.
constexpr int kSharedPlaces = 65521;             // Stands for Constants::shared_places.

constexpr const char *kLoadName = "sylvite_load";
constexpr const char *kAfterName = "sylvite_after";

// Element `address` of an operand that is taken as an array of `type`.
inline Expr load(int operand, Halide::Type type, const Expr &address) {
    return Halide::Internal::Call::make(
        type, kLoadName, {device::view_of(operand, type.bytes()), Halide::cast<int32_t>(address)},
        Halide::Internal::Call::PureExtern);
}

// Is `value`, and has the stages that `earlier` read run first.
inline Expr after(const Expr &value, std::vector<Expr> earlier) {
    earlier.insert(earlier.begin(), value);
    return Halide::Internal::Call::make(value.type(), kAfterName, earlier,
                                        Halide::Internal::Call::PureExtern);
}

// n / d, given the multiplier and shift of d as in device::Divisor.
inline Expr divide(const Expr &n, const Expr &multiplier, const Expr &shift) {
    return instruction(kMultiplyHighName, {n + n, multiplier}) >> shift;
}

}  // namespace sylvite::algorithms::gpu
