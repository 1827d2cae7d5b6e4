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

// The operation's parameter `index`, as an f32 or an f64.
inline Expr real_argument(Halide::Type type, int index) {
    const Expr low = argument(&device::Arguments::real, 2 * index);
    const Expr high = argument(&device::Arguments::real, 2 * index + 1);
    return Halide::reinterpret(type, type.bits() == 64 ? join_words(low, high) : low);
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

// n / d, given the multiplier and shift of d as in device::Divisor.
inline Expr divide(const Expr &n, const Expr &multiplier, const Expr &shift) {
    return instruction(kMultiplyHighName, {n + n, multiplier}) >> shift;
}

}  // namespace sylvite::algorithms::gpu
