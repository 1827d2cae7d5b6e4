// With y = n / 2^k, x^y is above a midpoint m exactly if x^n is above m^(2^k). Both sides come from
// multiplications alone, so there is no series and no constant to trust, and the error is a count
// of truncations. Ties are found first, in integers; any other pair is told apart at some width.
#include "ops/pow_rounding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

namespace sylvite::internal {
namespace {

#ifdef __SIZEOF_INT128__
using Limb = uint64_t;
using TwoLimbs = __uint128_t;
#else
using Limb = uint32_t;
using TwoLimbs = uint64_t;
#endif
constexpr int kLimbBits = std::numeric_limits<Limb>::digits;

int bit_length(uint64_t value) { return 64 - __builtin_clzll(value); }

// odd * 2^exponent.
struct Dyadic {
    uint64_t odd;
    int exponent;

    [[nodiscard]] Dyadic reduced() const {
        const int zeros = __builtin_ctzll(odd);
        return {odd >> zeros, exponent + zeros};
    }
};

struct Layout {
    int width;
    int fraction_bits;

    [[nodiscard]] bool is_negative(uint64_t bits) const { return (bits >> (width - 1)) != 0; }

    // The magnitude as a count of its ULP, which need not be odd.
    [[nodiscard]] Dyadic units(uint64_t bits) const {
        const int field_bits = width - fraction_bits - 1;
        const int field = static_cast<int>(bits >> fraction_bits) & ((1 << field_bits) - 1);
        const uint64_t leading = uint64_t{1} << fraction_bits;
        return {(bits & (leading - 1)) | (field != 0 ? leading : 0),
                std::max(field, 1) - ((1 << (field_bits - 1)) - 1) - fraction_bits};
    }
};

Layout layout_of(sylvite_dtype dtype) {
    switch (dtype) {
    case SYLVITE_F16: return {16, 10};
    case SYLVITE_BF16: return {16, 7};
    case SYLVITE_F32: return {32, 23};
    default: return {64, 52};
    }
}

struct Question {
    Dyadic x;
    Dyadic y;  // Its magnitude.
    bool y_is_negative;
    Dyadic midpoint;
};

// The powers of two must agree, and so must the odd parts. No exponent reaches 2^11, so neither y
// nor its denominator does.
bool is_tie(const Question &question) {
    constexpr int kMostBits = 11;
    const auto &[x, y, y_is_negative, midpoint] = question;
    if (y.exponent < -kMostBits || bit_length(y.odd) + y.exponent > kMostBits) {
        return false;
    }
    const int roots = std::max(-y.exponent, 0);
    const auto n = static_cast<int64_t>(y.odd << std::max(y.exponent, 0));
    if (x.exponent * (y_is_negative ? -n : n) != midpoint.exponent * (int64_t{1} << roots)) {
        return false;
    }
    if (x.odd == 1 || y_is_negative) {
        return x.odd == 1 && midpoint.odd == 1;
    }
    uint64_t base = x.odd;
    for (int step = 0; step < roots; ++step) {
        const auto root = static_cast<uint64_t>(std::sqrt(static_cast<double>(base)));
        if (root * root != base) {
            return false;
        }
        base = root;
    }
    uint64_t power = 1;
    for (int64_t step = 0; step < n; ++step) {
        if (__builtin_mul_overflow(power, base, &power)) {
            return false;
        }
    }
    return power == midpoint.odd;
}

// A fraction in [1/2, 1) times a power of two. Exponents wrap around: only differences are read,
// and those are small because the two sides are close.
template <int Bits> class Wide {
public:
    explicit Wide(const Dyadic &value) : exponent_(value.exponent + bit_length(value.odd)) {
        const uint64_t top = value.odd << (64 - bit_length(value.odd));
        for (int i = 1; i <= 64 / kLimbBits; ++i) {
            limbs_[kLimbs - i] = static_cast<Limb>(top >> (64 - (i * kLimbBits)));
        }
    }

    // Truncated: low by less than 2^(1 - Bits), relatively.
    [[gnu::always_inline]] void operator*=(const Wide &other) {
        std::array<Limb, kProductLimbs> product{};
#pragma GCC unroll 4
        for (int i = 0; i < kLimbs; ++i) {
            TwoLimbs sum = 0;
#pragma GCC unroll 4
            for (int j = 0; j < kLimbs; ++j) {
                sum = (TwoLimbs{limbs_[i]} * other.limbs_[j]) + product[i + j] + (sum >> kLimbBits);
                product[i + j] = static_cast<Limb>(sum);
            }
            product[i + kLimbs] = static_cast<Limb>(sum >> kLimbBits);
        }
        // Doubling a product below 1/2 takes no branch, which would be mispredicted.
        const Limb doubles = ~product.back() >> (kLimbBits - 1);
#pragma GCC unroll 4
        for (int i = 0; i < kLimbs; ++i) {
            limbs_[i] = (product[kLimbs + i] << doubles) |
                        ((product[kLimbs + i - 1] >> (kLimbBits - 1)) & doubles);
        }
        exponent_ += other.exponent_ - doubles;
    }

    // At least 2^(bit - Bits) more, relatively.
    [[nodiscard]] Wide raised(int bit) const {
        Wide more = *this;
        const Limb step = Limb{1} << (bit % kLimbBits);
        Limb carry = step;
        for (int i = bit / kLimbBits; i < kLimbs; ++i) {
            carry = __builtin_add_overflow(limbs_[i], carry, &more.limbs_[i]) ? 1 : 0;
        }
        more.limbs_.back() |= carry << (kLimbBits - 1);
        more.exponent_ += carry;
        return more;
    }

    bool operator<(const Wide &other) const {
        return exponent_ != other.exponent_
                   ? static_cast<int64_t>(exponent_ - other.exponent_) < 0
                   : std::lexicographical_compare(limbs_.rbegin(), limbs_.rend(),
                                                  other.limbs_.rbegin(), other.limbs_.rend());
    }

private:
    static constexpr int kLimbs = Bits / kLimbBits;
    static constexpr int kProductLimbs = 2 * kLimbs;

    std::array<Limb, kLimbs> limbs_{};  // Lowest first.
    uint64_t exponent_;
};

// Whether x^y is above the midpoint, or nothing if so few bits cannot tell.
template <int Bits> std::optional<bool> is_above_at(const Question &question) {
    const auto &[x, y, y_is_negative, midpoint] = question;
    // A p-th power is low by fewer than p truncations, so both sides together by under 2^lost
    // units.
    int roots = std::max(-y.exponent, 0);
    const int lost = std::max(bit_length(y.odd) + std::max(y.exponent, 0), roots) + 3;
    constexpr int kBitsKnown = 20;  // About so many past the midpoint's last already agree.
    if (lost > Bits - 3 || Bits - (lost - roots) < bit_length(midpoint.odd) + kBitsKnown) {
        return std::nullopt;
    }

    const Wide<Bits> one({1, 0});
    std::array<Wide<Bits>, 4> powers = {one, Wide<Bits>(x), Wide<Bits>(x), Wide<Bits>(x)};
    powers[2] *= powers[1];
    powers[3] *= powers[2];
    int place = (bit_length(y.odd) - 1) & ~1;
    Wide<Bits> left = powers[y.odd >> place];
    Wide<Bits> right(midpoint);
    // Each side is one chain of multiplications; taking turns lets the processor overlap them.
    for (int squarings = place + std::max(y.exponent, 0); squarings > 0 || roots > 0;) {
        if (roots-- > 0) {
            right *= right;
        }
        if (squarings-- > 0) {
            left *= left;
            --place;
            if (place >= 0 && place % 2 == 0) {
                left *= powers[(y.odd >> place) & 3];
            }
        }
    }
    if (y_is_negative) {
        right *= left;
        left = one;
    }
    if (right.raised(lost) < left) {
        return true;
    }
    return left.raised(lost) < right ? std::optional(false) : std::nullopt;
}

// The hardest of the 2^120 or so pairs that matter should need about 240 bits.
bool is_above(const Question &question) {
    for (const auto attempt : {is_above_at<64>, is_above_at<128>, is_above_at<192>}) {
        if (const std::optional<bool> answer = attempt(question)) {
            return *answer;
        }
    }
    return is_above_at<1024>(question).value_or(false);
}

}  // namespace

uint64_t settled_power(sylvite_dtype dtype, uint64_t x, uint64_t y, uint64_t below) {
    const Layout layout = layout_of(dtype);
    const Dyadic lower = layout.units(below);
    const Question question = {layout.units(x).reduced(),
                               layout.units(y).reduced(),
                               layout.is_negative(y),
                               {(2 * lower.odd) + 1, lower.exponent - 1}};
    if (is_tie(question)) {
        return below + (below & 1);
    }
    return below + (is_above(question) ? 1 : 0);
}

}  // namespace sylvite::internal
