#include "coo/float_sum.h"

#include <algorithm>
#include <array>

#include "coo/exact_sum.h"
#include "coo/vectorized.h"

namespace sylvite::internal::coo {
namespace {

template <class To, class From> To same_bits(From value) {
    static_assert(sizeof(To) == sizeof(From));
    return load<To>(reinterpret_cast<const std::byte *>(&value));
}

template <class Float> struct Native {
    using Stored = Float;

    static double widen(Float value) { return value; }
    static Float narrow(double value) { return static_cast<Float>(value); }
};

// f16 and bf16, without branches so that loops vectorize.
template <int FractionBits> struct Half {
    using Stored = uint16_t;
    static constexpr int32_t kBias = (1 << (14 - FractionBits)) - 1;

    static double widen(uint16_t bits) {
        if constexpr (kBias == 127) {
            return same_bits<float>(uint32_t{bits} << 16);
        }
        const int32_t magnitude = bits & 0x7FFF;
        const int32_t exponent = std::max(magnitude >> FractionBits, 1);
        const auto significand = static_cast<float>(magnitude - ((exponent - 1) << FractionBits));
        const auto unit = same_bits<float>((exponent - kBias - FractionBits + 127) << 23);
        const uint32_t non_finite = exponent > 2 * kBias ? 0x7F80'0000 : 0;
        return same_bits<float>(same_bits<uint32_t>(significand * unit) | non_finite |
                                (uint32_t{bits} & 0x8000) << 16);
    }

    // Adding a power of two whose last place is the result's rounds to nearest even, and leaves the
    // significand in the low bits. Its leading bit, and a carry out of it, add to the exponent.
    static uint16_t narrow(double value) {
        constexpr int kDropped = 52 - FractionBits;
        constexpr int64_t kInfinity = int64_t{0x7FF} << 52;
        constexpr int64_t kLeastNormal = int64_t{1023 + 1 - kBias} << 52;
        constexpr int64_t kOverflow = int64_t{1023 + 1 + kBias} << 52;
        const auto bits = same_bits<uint64_t>(value);
        const auto magnitude = static_cast<int64_t>(bits << 1 >> 1);
        const int64_t clamped = magnitude < kOverflow ? magnitude : kOverflow;
        const int64_t binade = clamped < kLeastNormal ? kLeastNormal : clamped & kInfinity;
        const int64_t power = binade + (int64_t{kDropped} << 52);
        const auto rounded =
            same_bits<int64_t>(same_bits<double>(clamped) + same_bits<double>(power));
        const uint64_t quiet = magnitude > kInfinity ? 1 << (FractionBits - 1) : 0;
        return static_cast<uint16_t>((distance(kLeastNormal, binade) >> kDropped) +
                                     distance(power, rounded) + quiet + (bits >> 63 << 15));
    }
};

// Knuth's two-sum: adds `term` to `sum`, and returns exactly what the rounding lost.
[[gnu::always_inline]] inline double add_with_error(double &sum, double term) {
    const double before = sum;
    sum = before + term;
    const double taken = sum - before;
    return (before - (sum - taken)) + (term - taken);
}

// A sum is held as high + low. That is exact for terms within some 2^50 of one another, and any
// bit but the sign in what this returns says that it no longer is, or that it is not finite.
[[gnu::always_inline]] inline uint64_t accumulate(double &high, double &low, double term) {
    return same_bits<uint64_t>(add_with_error(low, add_with_error(high, term)));
}

// Rounds high + low into `high`, keeping the sign of a zero. Returns whether ExactSum is needed.
[[gnu::always_inline]] inline uint64_t round_sum(double &high, double low, uint64_t lost) {
    high -= 0.0 - low;
    return (lost | same_bits<uint64_t>(high * 0.0)) << 1;
}

template <class Format> double element(const std::byte *cell, size_t i) {
    return Format::widen(load<typename Format::Stored>(cell + i * sizeof(typename Format::Stored)));
}

double divisor_of(const Reducer &reducer, Range run) {
    return reducer.reduce == SYLVITE_REDUCE_MEAN ? static_cast<double>(run.count) : 1;
}

template <class Format>
[[gnu::noinline]] double exact_quotient(const Terms &terms, Range run, size_t i, double divisor) {
    ExactSum sum;
    for (size_t entry = run.begin; entry < run.end(); ++entry) {
        sum.add(element<Format>(terms.fetch(entry), i));
    }
    return std::move(sum).quotient(divisor);
}

// An element at a time, in registers.
template <class Format>
void sum_narrow(const Reducer &reducer, const Terms &given, Range run, std::byte *to) {
    constexpr size_t kBytes = sizeof(typename Format::Stored);
    const Terms terms = given;
    const double divisor = divisor_of(reducer, run);
    for (size_t i = 0; i < terms.cells.width / kBytes; ++i) {
        double high = element<Format>(terms.fetch(run.begin), i);
        double low = 0;
        uint64_t lost = 0;
        for (size_t entry = run.begin + 1; entry < run.end(); ++entry) {
            lost |= accumulate(high, low, element<Format>(terms.fetch(entry), i));
        }
        if (round_sum(high, low, lost) != 0) {
            high = exact_quotient<Format>(given, run, i, divisor);
        } else if (divisor != 1) {
            high /= divisor;
        }
        store(Format::narrow(high), to + i * kBytes);
    }
}

// The sums of up to kSize elements side by side.
struct alignas(64) Tile {
    static constexpr size_t kSize = 512;
    std::array<double, kSize> high;
    std::array<double, kSize> low;
    std::array<uint64_t, kSize> lost;
};

template <class Format>
[[gnu::always_inline]] inline void pair_loop(Tile *__restrict tile, size_t count,
                                             const std::byte *__restrict first,
                                             const std::byte *__restrict second) {
    for (size_t i = 0; i < count; ++i) {
        tile->high[i] = element<Format>(first, i);
        tile->low[i] = add_with_error(tile->high[i], element<Format>(second, i));
        tile->lost[i] = 0;
    }
}

template <class Format>
[[gnu::always_inline]] inline void add_loop(Tile *__restrict tile, size_t count,
                                            const std::byte *__restrict cell) {
    for (size_t i = 0; i < count; ++i) {
        tile->lost[i] |= accumulate(tile->high[i], tile->low[i], element<Format>(cell, i));
    }
}

// Returns whether any element needs ExactSum.
[[gnu::always_inline]] inline bool round_loop(Tile *tile, size_t count) {
    uint64_t any_lost = 0;
    for (size_t i = 0; i < count; ++i) {
        any_lost |= tile->lost[i] = round_sum(tile->high[i], tile->low[i], tile->lost[i]);
    }
    return any_lost != 0;
}

template <class Format>
[[gnu::always_inline]] inline void write_loop(const Tile *__restrict tile, size_t count,
                                              std::byte *__restrict to) {
    for (size_t i = 0; i < count; ++i) {
        store(Format::narrow(tile->high[i]), to + i * sizeof(typename Format::Stored));
    }
}

template <class Format>
void sum_wide(const Reducer &reducer, const Terms &terms, Range run, std::byte *to) {
    constexpr size_t kBytes = sizeof(typename Format::Stored);
    const auto add = Vectorized<add_loop<Format>>::for_variant(reducer.isa);
    const double divisor = divisor_of(reducer, run);
    Tile tile;
    for (size_t offset = 0; offset < terms.cells.width; offset += Tile::kSize * kBytes) {
        const Terms slice = terms.slice(offset, Tile::kSize * kBytes);
        const size_t count = slice.cells.width / kBytes;
        const std::byte *const first = slice.fetch(run.begin);
        Vectorized<pair_loop<Format>>::for_variant(reducer.isa)(&tile, count, first,
                                                                slice.fetch(run.begin + 1));
        for (size_t entry = run.begin + 2; entry < run.end(); ++entry) {
            add(&tile, count, slice.fetch(entry));
        }
        const bool any_lost = Vectorized<round_loop>::for_variant(reducer.isa)(&tile, count);
        for (size_t i = 0; i < count && divisor != 1; ++i) {
            tile.high[i] /= divisor;
        }
        for (size_t i = 0; i < count && any_lost; ++i) {
            if (tile.lost[i] != 0) {
                tile.high[i] = exact_quotient<Format>(slice, run, i, divisor);
            }
        }
        Vectorized<write_loop<Format>>::for_variant(reducer.isa)(&tile, count, to + offset);
    }
}

template <class Format> Reducer::Function choose(size_t width) {
    constexpr size_t kMostNarrowElements = 7;
    return width <= kMostNarrowElements * sizeof(typename Format::Stored) ? sum_narrow<Format>
                                                                          : sum_wide<Format>;
}

}  // namespace

Reducer::Function choose_float_sum(sylvite_dtype dtype, size_t width) {
    switch (dtype) {
    case SYLVITE_F16: return choose<Half<10>>(width);
    case SYLVITE_BF16: return choose<Half<7>>(width);
    case SYLVITE_F32:
    case SYLVITE_C64: return choose<Native<float>>(width);
    default: return choose<Native<double>>(width);
    }
}

}  // namespace sylvite::internal::coo
