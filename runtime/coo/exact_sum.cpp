#include "coo/exact_sum.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace sylvite::internal::coo {
namespace {

constexpr int kFractionBits = 52;
constexpr int kLeastExponent = -1074;
constexpr int64_t kLimbMask = 0xFFFF'FFFF;
// An add changes a limb by less than 2^32, so this many cannot overflow one.
constexpr uint32_t kAddsBetweenCarries = uint32_t{1} << 16;

}  // namespace

void ExactSum::add(double value) {
    if (!std::isfinite(value)) {
        non_finite_ += value;
        return;
    }
    if (value == 0) {
        return;
    }
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    bits &= ~(uint64_t{1} << 63);
    const auto position = static_cast<size_t>(std::max<uint64_t>(bits >> kFractionBits, 1) - 1);
    const uint64_t significand = bits - (uint64_t{position} << kFractionBits);
    const size_t limb = position / kLimbBits;
    const size_t shift = position % kLimbBits;
    const auto upper = static_cast<int64_t>(significand >> (kLimbBits - shift));
    const int64_t sign = value < 0 ? -1 : 1;
    limbs_[limb] += sign * static_cast<int64_t>(significand << shift & kLimbMask);
    limbs_[limb + 1] += sign * (upper & kLimbMask);
    limbs_[limb + 2] += sign * (upper >> kLimbBits);
    lowest_ = std::min(lowest_, limb);
    highest_ = std::max(highest_, limb + 2);
    if (++adds_since_carry_ == kAddsBetweenCarries) {
        carry();
    }
}

// Leaves every limb below 2^32 in magnitude, and only the highest negative.
void ExactSum::carry() {
    for (size_t i = lowest_; i < highest_ || std::abs(limbs_[i]) > kLimbMask; ++i) {
        limbs_[i + 1] += limbs_[i] >> kLimbBits;
        limbs_[i] &= kLimbMask;
        highest_ = std::max(highest_, i + 1);
    }
    adds_since_carry_ = 0;
}

// Times 2^scale.
double ExactSum::round_magnitude(int scale) const {
    size_t top = highest_;
    while (top > lowest_ && limbs_[top] == 0) {
        --top;
    }
    if (limbs_[top] == 0) {
        return 0;
    }
    const auto limb_below = [&](size_t depth) {
        return depth <= top ? static_cast<uint64_t>(limbs_[top - depth]) : 0;
    };
    const int shift = __builtin_clz(static_cast<uint32_t>(limbs_[top]));
    const uint64_t third = limb_below(2) << shift;
    const uint64_t leading =
        (limb_below(0) << kLimbBits | limb_below(1)) << shift | third >> kLimbBits;
    bool more = (third & kLimbMask) != 0;
    for (size_t i = lowest_; i + 2 < top; ++i) {
        more |= limbs_[i] != 0;
    }
    // The conversion rounds, with the lowest bit standing for all that follow. The scaling is
    // exact: a subnormal sum has under 53 bits.
    return std::ldexp(static_cast<double>(leading | (more ? 1 : 0)),
                      (static_cast<int>(top) - 1) * kLimbBits - shift + kLeastExponent + scale);
}

double ExactSum::quotient(double divisor) && {
    if (non_finite_ != 0) {
        // Which NaN survives an addition depends on the order.
        return std::isnan(non_finite_) ? std::numeric_limits<double>::quiet_NaN() : non_finite_;
    }
    carry();
    const bool negative = limbs_[highest_] < 0;
    if (negative) {
        for (size_t i = lowest_; i <= highest_; ++i) {
            limbs_[i] = -limbs_[i];
        }
        carry();
    }
    constexpr int kCountBits = 64;
    double magnitude = round_magnitude(0) / divisor;
    if (std::isinf(magnitude)) {
        magnitude = std::ldexp(round_magnitude(-kCountBits) / divisor, kCountBits);
    }
    return negative ? -magnitude : magnitude;
}

}  // namespace sylvite::internal::coo
