// Rounding an f32 or an f64 to any narrower row of the table of formats, and the way back. Only an
// f64 operand brings in 64-bit arithmetic, and no result depends on a subnormal intermediate.
#pragma once

#include <Halide.h>

#include <cmath>
#include <cstdint>

#include "generators/math/encodings.h"

namespace sylvite::algorithms {

using Halide::Expr;

// How many of the top bits of Rounding::random decide.
constexpr int kRandomBits = 20;

struct Rounding {
    enum class Mode : uint8_t {
        kNearest,    // Ties to even.
        kTruncate,   // Toward zero, so a finite value stays finite.
        kStochastic  // Away from zero if the fraction lost and the random fraction add up to 1.
    };
    Mode mode = Mode::kNearest;
    // Whether what is too large, infinities included, becomes the largest finite value.
    Expr saturate = Halide::Internal::const_false();
    Expr random{};           // A uint32, for kStochastic.
    bool meets_nans = true;  // If not, the general way spares itself their test.
};

class Rounder {
public:
    Rounder(Format to, const Expr &value)
        : from_(encoding_of(value.type().bits() == 64 ? Format::kF64 : Format::kF32)),
          to_(encoding_of(to)), dropped_(from_.fraction_bits - to_.fraction_bits),
          bits_(reinterpret(Halide::UInt(from_.width), value)),
          magnitude_(bits_ & word(from_.sign() - 1)) {}

    // The bits of the result, in the low end of a uint32 whose other bits mean nothing. A NaN turns
    // quiet, and keeps the top of its payload in 16 bits or more.
    [[nodiscard]] Expr rounded(const Rounding &rounding) const {
        const Expr level = as_signed(magnitude_);
        const Expr bounded = as_unsigned(min(level, as_signed(limit(rounding))));
        // Below the narrow format's smallest normal its spacing stays the same.
        const Expr binade =
            as_unsigned(max(as_signed(bounded & word(from_.infinity())), as_signed(lowest())));
        Expr code = rounding.mode == Rounding::Mode::kNearest ? nearest(bounded, binade)
                                                              : directed(bounded, binade, rounding);
        if (to_.specials != Specials::kNone && rounding.meets_nans) {
            const Expr payload =
                to_.width < 16 ? word(0) : (magnitude_ >> dropped_) & word(to_.sign() - 1);
            code = select(level > as_signed(word(from_.infinity())),
                          low_word(payload | word(to_.quiet_nan())), code);
        }
        const auto sign = static_cast<uint32_t>(to_.sign());
        return (code & Expr(sign - 1)) |
               (low_word(bits_ >> (from_.width - to_.width)) & Expr(~(sign - 1)));
    }

private:
    [[nodiscard]] Expr word(uint64_t value) const {
        return Halide::Internal::make_const(Halide::UInt(from_.width), value);
    }
    // SSE2 and AVX2 order only signed words. All that are compared have a clear top bit.
    [[nodiscard]] Expr as_signed(const Expr &bits) const {
        return reinterpret(Halide::Int(from_.width), bits);
    }
    [[nodiscard]] Expr as_unsigned(const Expr &value) const {
        return reinterpret(Halide::UInt(from_.width), value);
    }
    [[nodiscard]] Expr as_real(const Expr &bits) const {
        return reinterpret(Halide::Float(from_.width), bits);
    }
    static Expr low_word(const Expr &bits) { return Halide::cast<uint32_t>(bits); }

    [[nodiscard]] Expr lowest() const {
        return word(to_.as_normal_in(from_, to_.smallest_normal()));
    }

    // The code after the largest finite one is the infinity or the NaN, so a bound on the input
    // settles overflow.
    [[nodiscard]] Expr limit(const Rounding &rounding) const {
        Expr stays_finite = rounding.saturate;
        if (rounding.mode == Rounding::Mode::kTruncate) {
            stays_finite = stays_finite || magnitude_ != word(from_.infinity());
        }
        return select(stays_finite, word(to_.as_normal_in(from_, to_.largest_finite())),
                      word(to_.as_normal_in(from_, to_.overflow())));
    }

    // Adds the power of two whose last place is the result's, so that the hardware rounds. The
    // sum's low bits are then the significand, whose leading bit and carry add to the exponent.
    [[nodiscard]] Expr nearest(const Expr &bounded, const Expr &binade) const {
        const uint64_t lift = dropped_ * from_.smallest_normal();
        const uint64_t first = (to_.as_normal_in(from_, to_.smallest_normal()) + lift) >> dropped_;
        // Where it fits below the bits that the shift brings down, the correction rides along.
        const uint64_t correction = (0 - first) & (to_.sign() - 1);
        const bool rides = to_.width <= dropped_;
        const Expr sum =
            as_unsigned(as_real(bounded) + as_real(binade + word(lift + (rides ? correction : 0))));
        return low_word(sum + (sum >> dropped_) + word(rides ? 0 : correction));
    }

    // Scales to a fixed-point significand with kRandomBits below the result's last place.
    [[nodiscard]] Expr directed(const Expr &bounded, const Expr &binade,
                                const Rounding &rounding) const {
        const int places = to_.fraction_bits + kRandomBits;
        const int width = places < 31 ? 32 : 64;
        const Expr scale = word(2 * from_.one() + places * from_.smallest_normal()) - binade;
        Expr fixed = reinterpret(Halide::UInt(width),
                                 cast(Halide::Int(width), as_real(bounded) * as_real(scale)));
        if (rounding.mode == Rounding::Mode::kStochastic) {
            fixed += cast(fixed.type(), rounding.random >> (32 - kRandomBits));
        }
        return low_word(fixed >> kRandomBits) + low_word((binade - lowest()) >> dropped_);
    }

    Encoding from_;
    Encoding to_;
    int dropped_;  // Bits of the fraction.
    Expr bits_;
    Expr magnitude_;
};

// The f32 with the value of `code`, a uint32, in a format with fewer exponent bits than f32. A NaN
// turns quiet, as by the instructions for f16.
inline Expr decoded(Format format, const Expr &code) {
    using Halide::reinterpret;
    const Encoding from = encoding_of(format);
    const Encoding to = encoding_of(Format::kF32);
    const auto word = [](uint64_t value) { return Expr(static_cast<uint32_t>(value)); };
    const Expr magnitude = code & word(from.sign() - 1);
    const Expr level = reinterpret<int32_t>(magnitude);
    const Expr normal =
        (magnitude << (to.fraction_bits - from.fraction_bits)) + word(from.as_normal_in(to, 0));
    const float smallest = std::ldexp(1.0F, 1 - from.bias() - from.fraction_bits);
    Expr bits = select(level < static_cast<int>(from.smallest_normal()),
                       reinterpret<uint32_t>(Halide::cast<float>(level) * smallest), normal);
    if (from.specials != Specials::kNone) {
        bits = select(level < static_cast<int>(from.overflow()), bits,
                      normal | select(level > static_cast<int>(from.overflow()),
                                      word(to.quiet_nan()), word(to.infinity())));
    }
    return reinterpret<float>(bits | ((code << (32 - from.width)) & word(to.sign())));
}

}  // namespace sylvite::algorithms
