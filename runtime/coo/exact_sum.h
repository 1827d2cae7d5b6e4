// A sum of doubles that does not depend on their order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sylvite::internal::coo {

// Holds the sum as a fixed-point number that spans every finite double.
class ExactSum {
public:
    void add(double value);

    // The sum rounded once to 53 bits, to nearest even, and then divided; +0 if it is zero. Only
    // the quotient can overflow. Ends the sum.
    double quotient(double divisor) &&;

private:
    static constexpr int kLimbBits = 32;
    // 2098 bits for one double, and 64 more for any number of them.
    static constexpr size_t kLimbs = 69;

    void carry();
    double round_magnitude(int scale) const;

    // Limb i counts units of 2^(32 i - 1074). Carries wait in the upper half of each limb.
    std::array<int64_t, kLimbs> limbs_{};
    // Limbs outside [lowest_, highest_] are zero.
    size_t lowest_ = kLimbs - 1;
    size_t highest_ = 0;
    uint32_t adds_since_carry_ = 0;
    double non_finite_ = 0;
};

}  // namespace sylvite::internal::coo
