#include "core/dtype.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace sylvite::internal {
namespace {

// A 16-bit IEEE-style format: a sign, 15 - fraction_bits of exponent, and the fraction.
class HalfFormat {
public:
    explicit HalfFormat(sylvite_dtype dtype)
        : fraction_bits_(dtype == SYLVITE_F16 ? 10 : 7), bias_((1 << (14 - fraction_bits_)) - 1),
          infinity_(((2 * bias_) + 1) << fraction_bits_) {}

    [[nodiscard]] double decode(uint16_t bits) const {
        const int magnitude = bits & 0x7FFF;
        double value = std::numeric_limits<double>::quiet_NaN();
        if (magnitude == infinity_) {
            value = std::numeric_limits<double>::infinity();
        } else if (magnitude < infinity_) {
            const int biased = std::max(magnitude >> fraction_bits_, 1);
            const int significand = magnitude - ((biased - 1) << fraction_bits_);
            value = std::ldexp(significand, biased - bias_ - fraction_bits_);
        }
        return (bits & 0x8000) != 0 ? -value : value;
    }

    [[nodiscard]] uint16_t encode(double value) const {
        int magnitude = infinity_;
        if (std::isnan(value)) {
            magnitude |= 1 << (fraction_bits_ - 1);
        } else if (std::isfinite(value)) {
            const int exponent = std::max(std::ilogb(value), 1 - bias_);
            const auto significand = static_cast<int>(
                std::nearbyint(std::ldexp(std::fabs(value), fraction_bits_ - exponent)));
            // The significand's leading bit, and a carry out of it, add to the exponent field.
            magnitude =
                std::min(((exponent + bias_ - 1) << fraction_bits_) + significand, infinity_);
        }
        return static_cast<uint16_t>(magnitude | (std::signbit(value) ? 0x8000 : 0));
    }

private:
    int fraction_bits_;
    int bias_;
    int infinity_;
};

template <class T> T load(const void *from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <class T> void store(T value, void *to) { std::memcpy(to, &value, sizeof value); }

}  // namespace

double load_float(const void *element, sylvite_dtype dtype) {
    switch (dtype) {
    case SYLVITE_F64: return load<double>(element);
    case SYLVITE_F32: return load<float>(element);
    default: return HalfFormat(dtype).decode(load<uint16_t>(element));
    }
}

void store_float(double value, void *element, sylvite_dtype dtype) {
    switch (dtype) {
    case SYLVITE_F64: store(value, element); break;
    case SYLVITE_F32: store(static_cast<float>(value), element); break;
    default: store(HalfFormat(dtype).encode(value), element);
    }
}

}  // namespace sylvite::internal

size_t sylvite_dtype_size(sylvite_dtype dtype) { return sylvite::internal::dtype_info(dtype).size; }

const char *sylvite_dtype_name(sylvite_dtype dtype) {
    return sylvite::internal::dtype_info(dtype).name;
}
