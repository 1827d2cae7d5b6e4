// The random bits of stochastic rounding, in 32-bit arithmetic. The manual states this function,
// and it never changes: a result must be repeatable from its seed in every release.
#pragma once

#include <Halide.h>

#include <cstdint>

namespace sylvite::algorithms {

using Halide::Expr;

// A 64-bit number as two uint32.
struct WordPair {
    Expr low;
    Expr high;
};

// The golden ratio's fraction, and the multipliers of Wellons' hash "lowbias32".
constexpr uint32_t kGolden = 0x9E3779B9;
constexpr uint32_t kFirstMultiplier = 0x7FEB352D;
constexpr uint32_t kSecondMultiplier = 0x846CA68B;

// A one-to-one hash of `x ^ key` whose top bits depend on every bit of both.
inline Expr scrambled(const Expr &x, const Expr &key) {
    const Expr once = (x ^ (x >> 16) ^ key) * Expr(kFirstMultiplier);
    return (once ^ (once >> 15)) * Expr(kSecondMultiplier);
}

// A uint32 whose top bits are uniform. Three multiplications depend on the index.
inline Expr random_bits(const WordPair &seed, const WordPair &index) {
    const auto hash = [](const Expr &x) {
        const Expr y = scrambled(x, Expr(kGolden));
        return y ^ (y >> 16);
    };
    // Feistel rounds: distinct seeds get distinct keys, and similar seeds unrelated ones.
    const Expr start = hash(seed.low + hash(seed.high));
    const Expr key = hash(seed.high + start) + index.high;
    return scrambled((index.low + start + key) * Expr(kGolden), key);
}

}  // namespace sylvite::algorithms
