// The runtime's own kernels. The probes find out what Vulkan leaves to the driver. Their inputs are
// made from an argument that is zero at run time, so that no compiler can answer in the hardware's
// place.
#pragma once

#include "generators/device/kernel.h"
#include "generators/math/fma.h"

namespace sylvite::algorithms::gpu {

inline Expr opaque(uint32_t bits) { return u32(bits) + argument(&Arguments::zero); }

inline Kernel report(Kernel kernel, const std::vector<Expr> &answers) {
    kernel.store(select(mux(kernel.lane, answers), u32(1), u32(0)), word(kernel.lane),
                 kernel.thread() < static_cast<int>(answers.size()), 1);
    return kernel;
}

// (1 + e)^2 - (1 + 2e) is e^2 if the product is not rounded, and 0 if it is.
inline Expr fuses(const Target &target, const Expr &one_and_ulp, const Expr &one_and_two_ulps) {
    return fma(target, one_and_ulp, one_and_ulp, -one_and_two_ulps) > 0;
}

// In the order of device::ProbeResult.
inline Kernel probe_f32(const Kernel &blank, const Target &target) {
    const auto value = [](uint32_t bits) { return f32_from_bits(opaque(bits)); };
    Expr exact_halves = Halide::Internal::const_true();
    // Ties each way, above a tie, subnormal results, the edge of overflow, -0 and infinity.
    for (const auto &[single, half] : std::map<uint32_t, uint32_t>{{0x3F801000, 0x3C00},
                                                                   {0x3F803000, 0x3C02},
                                                                   {0x3F801001, 0x3C01},
                                                                   {0x33C00000, 0x0002},
                                                                   {0x33000001, 0x0001},
                                                                   {0x477FEFFF, 0x7BFF},
                                                                   {0x477FF000, 0x7C00},
                                                                   {0x80000000, 0x8000}}) {
        exact_halves = exact_halves && instruction(kNarrowHalfName, {opaque(single)}) == u32(half);
    }
    exact_halves = exact_halves && instruction(kWidenHalfName, {opaque(1)}) == u32(0x33800000) &&
                   instruction(kWidenHalfName, {opaque(0xFC00)}) == u32(0xFF800000);
    // NVIDIA's driver keeps them in a product and flushes them in an FMA.
    const Expr keeps_subnormals = f32_bits(value(2) * value(0x3FC00000)) == u32(3) &&
                                  f32_bits(fma(target, value(0), value(0), value(1))) == u32(1);
    return report(blank, {fuses(target, value(0x3F800001), value(0x3F800002)), exact_halves,
                          keeps_subnormals});
}

inline Kernel probe_f64(const Kernel &blank, const Target &target) {
    const auto near_one = [](uint32_t ulps) {
        return Halide::reinterpret<double>(join_words(opaque(ulps), u32(0x3FF00000)));
    };
    return report(blank, {fuses(target, near_one(1), near_one(2))});
}

// Of operand 1 to operand 0; Arguments::item_extent has their number.
inline Kernel copy_words(Kernel kernel) {
    const Input x(1, Halide::UInt(32));
    const Expr count = argument(&Arguments::item_extent);
    const Expr at =
        word((((kernel.group * device::kCopiedWords) + kernel.item) * kernel.lanes) + kernel.lane);
    kernel.store(x(min(at, count - 1)), at, at < count, device::kCopiedWords);
    return kernel;
}

// What tests hold every driver's scalar arithmetic and storage to, on Arguments::item_extent
// elements. Operands 3 to 5 are the f32 a, b and c, 6 is the i16 m and 7 the u8 n. Operand 0 gets
// fma(a, b, c), a / b and sqrt(a) in turn, operand 1 an i16 and operand 2 a u8.
inline Kernel probe_scalars(Kernel kernel, const Target &target) {
    const Expr count = argument(&Arguments::item_extent);
    const Expr at = min(kernel.thread(), count - 1);
    const Expr a = Input(3, Halide::Float(32))(at);
    const Expr b = Input(4, Halide::Float(32))(at);
    const Expr c = Input(5, Halide::Float(32))(at);
    const Expr m = Input(6, Halide::Int(16))(at);
    const Expr n = Input(7, Halide::UInt(8))(at);
    const Func real = kernel.stage({fma(target, a, b, c), a / b, sqrt(a)}, Stage::kNextStep, 1);
    const Expr chosen = mux(kernel.item, kernel.own(real, 0).as_vector());
    const Expr is_first = kernel.item == 0;
    const Expr shorts = min((m * 3) >> 2, Halide::cast<int16_t>(Halide::cast<int8_t>(n)));
    const Expr bytes = (~n + Halide::cast<uint8_t>(m)) >> 1;
    kernel.store(with_store(with_store(chosen, 1, at, shorts, is_first), 2, at, bytes, is_first),
                 (at * 3) + word(kernel.item), kernel.thread() < count, 3);
    return kernel;
}

}  // namespace sylvite::algorithms::gpu
