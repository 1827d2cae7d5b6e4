// GPU kernels in which an output element depends on one element of each input.
#pragma once

#include "generators/bf16.h"
#include "generators/device/kernel.h"

namespace sylvite::algorithms::gpu {

using ElementFunction = std::function<Expr(const std::vector<Expr> &inputs)>;

// All of a thread's loads come before its first store, which puts them in flight together and
// makes the kernel safe in place.
inline Kernel map_elements(Kernel kernel, const std::vector<Type> &types,
                           const ElementFunction &function) {
    Place place(kernel, kernel.thread());
    std::vector<Expr> loads;
    for (const Type &type : types) {
        const int operand = static_cast<int>(loads.size()) + 1;
        loads.push_back(
            Input(operand, type).or_immediate(place.at(operand_map(operand), kernel.item)));
    }
    const Func loaded = kernel.stage(loads, Stage::kNextStep, device::kMaxItems);
    const Func results = kernel.stage({function(kernel.own(loaded).as_vector())}, Stage::kNextStep,
                                      device::kMaxItems);
    kernel.store(kernel.own(results)[0], place.at(operand_map(0), kernel.item),
                 place.exists(kernel.item), items());
    return kernel;
}

inline Kernel copy(const Kernel &blank, Type type) {
    return map_elements(blank, {type}, [](const auto &in) { return in[0]; });
}

// GPUs may flush f32 subnormals, so the conversions to bf16, which must give the CPU's bits, reach
// them through integers. This is a magnitude below 2^-100, in units of the smallest subnormal.
constexpr uint32_t kTinyLimitBits = 27U << 23;
constexpr uint32_t kSubnormalUnitBits = 149U << 23;

// a + b in IEEE arithmetic. Beside a term of 2^-100 or more a subnormal changes nothing, and the
// sum is not subnormal.
inline Expr add_with_subnormals(const Expr &a, const Expr &b) {
    const auto magnitude = [](const Expr &value) { return f32_bits(value) & u32(0x7FFFFFFF); };
    const auto with_sign_of = [](const Expr &value, const Expr &bits) {
        return f32_from_bits(bits | (f32_bits(value) & u32(0x80000000)));
    };
    const auto in_units = [&](const Expr &value) {
        const Expr bits = magnitude(value);
        return with_sign_of(value, select(bits < u32(1U << 23), f32_bits(Halide::cast<float>(bits)),
                                          bits + u32(kSubnormalUnitBits)));
    };
    const Expr units = in_units(a) + in_units(b);
    const Expr tiny_sum =
        select(abs(units) < 0x1p23F, word(abs(units)), magnitude(units) - u32(kSubnormalUnitBits));
    return select(max(magnitude(a), magnitude(b)) < u32(kTinyLimitBits),
                  with_sign_of(units, tiny_sum), a + b);
}

// f64_to_f32_odd, keeping subnormal results and the top of a NaN's payload.
inline Expr f64_to_f32_odd_with_subnormals(const Expr &value) {
    const Expr high = word(Halide::reinterpret<uint64_t>(value) >> 32);
    const Expr low = word(Halide::reinterpret<uint64_t>(value));
    const Expr magnitude = high & u32(0x7FFFFFFF);
    const Expr is_zero = (magnitude | low) == u32(0);
    const Expr is_nan = magnitude + min(low, u32(1)) > u32(0x7FF00000);
    const Expr units = abs(value) * Expr(0x1p149);
    const Expr whole = word(units);
    const Expr inexact = !is_zero && (whole == u32(0) || Halide::cast<double>(whole) != units);
    const Expr sign = high & u32(0x80000000);
    return f32_from_bits(select(is_nan, sign | u32(0x7FC00000) | ((high << 3) & u32(0x007FFFFF)),
                                magnitude < u32(0x38100000),
                                sign | whole | select(inexact, u32(1), u32(0)),
                                f32_bits(f64_to_f32_odd(value))));
}

inline Bf16Modes bf16_modes() {
    const Expr mode = constant(&Constants::mode);
    return {(mode & device::kTruncateMode) != 0, (mode & device::kFlushMode) != 0};
}

inline Kernel convert_to_bf16(const Kernel &blank, const Target &target, Format source) {
    const auto convert = [&](const std::vector<Expr> &in) {
        return source == Format::kF64 ? to_bf16(target, Format::kF32,
                                                f64_to_f32_odd_with_subnormals(in[0]), bf16_modes())
                                      : to_bf16(target, source, in[0], bf16_modes());
    };
    return map_elements(blank, {storage_type(source)}, convert);
}

inline Kernel add_and_convert_to_bf16(const Kernel &blank, const Target &target) {
    const auto convert = [&](const std::vector<Expr> &in) {
        return to_bf16(target, Format::kF32, add_with_subnormals(in[0], in[1]), bf16_modes());
    };
    return map_elements(blank, {Halide::Float(32), Halide::Float(32)}, convert);
}

inline Kernel convert_from_bf16(const Kernel &blank) {
    return map_elements(blank, {Halide::UInt(16)},
                        [](const auto &in) { return bf16_to_f32(in[0]); });
}

}  // namespace sylvite::algorithms::gpu
