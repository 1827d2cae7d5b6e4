// The float formats as data. Everything that converts between them reads this table.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace sylvite::algorithms {

enum class Format : uint8_t { kF16, kBf16, kF32, kF64, kE4m3fn, kE5m2, kE2m1 };

// What the largest magnitudes mean.
enum class Specials : uint8_t {
    kInfinityAndNans,  // The top exponent, as in IEEE 754.
    kOneNan,           // All ones; there is no infinity.
    kNone
};

// A sign, an exponent and a fraction, with subnormals. The functions give bit patterns.
struct Encoding {
    int width;
    int fraction_bits;
    Specials specials = Specials::kInfinityAndNans;
    const char *name = "";

    [[nodiscard]] int exponent_bits() const { return width - fraction_bits - 1; }
    [[nodiscard]] int bias() const { return (1 << (exponent_bits() - 1)) - 1; }
    [[nodiscard]] uint64_t sign() const { return uint64_t{1} << (width - 1); }
    [[nodiscard]] uint64_t smallest_normal() const { return uint64_t{1} << fraction_bits; }
    [[nodiscard]] uint64_t one() const { return bias() * smallest_normal(); }
    [[nodiscard]] uint64_t all_ones() const { return sign() | (sign() - 1); }

    // In a format without infinities, only the mask of the exponent.
    [[nodiscard]] uint64_t infinity() const { return sign() - smallest_normal(); }

    [[nodiscard]] uint64_t quiet_nan() const {
        return specials == Specials::kInfinityAndNans ? infinity() | (smallest_normal() / 2)
                                                      : sign() - 1;
    }
    // What a number that is too large becomes.
    [[nodiscard]] uint64_t overflow() const {
        return specials == Specials::kInfinityAndNans ? infinity() : sign() - 1;
    }
    [[nodiscard]] uint64_t largest_finite() const {
        return overflow() - (specials == Specials::kNone ? 0 : 1);
    }
    // The floor of the largest finite value's binary logarithm.
    [[nodiscard]] int largest_exponent() const {
        return static_cast<int>(largest_finite() >> fraction_bits) - bias();
    }
    // The bits in `wider` of a magnitude of this format, read as a normal number.
    [[nodiscard]] uint64_t as_normal_in(const Encoding &wider, uint64_t magnitude) const {
        return (magnitude << (wider.fraction_bits - fraction_bits)) +
               ((wider.bias() - bias()) * wider.smallest_normal());
    }
};

// In the order of Format.
inline constexpr std::array<Encoding, 7> kEncodings = {{
    {16, 10, Specials::kInfinityAndNans, "f16"},
    {16, 7, Specials::kInfinityAndNans, "bf16"},
    {32, 23, Specials::kInfinityAndNans, "f32"},
    {64, 52, Specials::kInfinityAndNans, "f64"},
    {8, 3, Specials::kOneNan, "e4m3fn"},
    {8, 2, Specials::kInfinityAndNans, "e5m2"},
    {4, 1, Specials::kNone, "e2m1"},
}};

inline Encoding encoding_of(Format format) { return kEncodings.at(static_cast<size_t>(format)); }

inline std::map<std::string, Format> format_names() {
    std::map<std::string, Format> names;
    for (size_t i = 0; i < kEncodings.size(); ++i) {
        names[kEncodings[i].name] = static_cast<Format>(i);
    }
    return names;
}

}  // namespace sylvite::algorithms
