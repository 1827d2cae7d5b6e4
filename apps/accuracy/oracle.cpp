#include "accuracy/oracle.h"

#include <cmath>
#include <cstdint>
#include <limits>

// mpfr.h declares its intmax_t functions only after <cstdint>.
#include <mpfr.h>

namespace sylvite::accuracy {
namespace {

// Beyond the 170 or so bits that the hardest pair of f64 can be expected to need.
constexpr mpfr_prec_t kPrecision = 256;

bool is_ordinary(double value) { return std::isfinite(value) && value != 0; }

double exponent_of(const FloatType &type, Function function, const Operands &operands) {
    return takes_integer(function) ? static_cast<int32_t>(operands.y) : type.decode(operands.y);
}

// OpenCL C, section 7.5.1. Elsewhere powr agrees with pow of |x|.
bool powr_is_nan(double x, double y) {
    return std::isnan(x) || std::isnan(y) || x < 0 || (y == 0 && !is_ordinary(x)) ||
           (x == 1 && std::isinf(y));
}

void evaluate(mpfr_t result, Function function, double x, double y) {
    MPFR_DECL_INIT(base, 53);
    MPFR_DECL_INIT(exponent, 53);
    mpfr_set_d(base, function == Function::kPowr ? std::fabs(x) : x, MPFR_RNDN);
    mpfr_set_d(exponent, y, MPFR_RNDN);
    if (function == Function::kPowr && powr_is_nan(x, y)) {
        mpfr_set_nan(result);
    } else if (function == Function::kRootn) {
        mpfr_rootn_ui(result, base, static_cast<unsigned long>(std::fabs(y)), MPFR_RNDN);
        if (y < 0) {
            mpfr_ui_div(result, 1, result, MPFR_RNDN);
        }
    } else {
        mpfr_pow(result, base, exponent, MPFR_RNDN);
    }
}

Truth special(const FloatType &type, double value) { return {type.encode(value), true}; }

Truth rounded(const FloatType &type, bool negative, int exponent, uint64_t units, double excess) {
    const uint64_t sign = negative ? type.sign : 0;
    if (exponent > type.max_exponent) {
        return {sign | type.infinity, true};
    }
    const uint64_t origin = type.binade_origin(exponent);
    return {sign | (origin + units), false, origin, excess};
}

template <class Real> Truth estimated_pow(const FloatType &type, double x, double y) {
    const Real value = std::pow(static_cast<Real>(x), static_cast<Real>(y));
    if (!is_ordinary(x) || !is_ordinary(y) || !std::isfinite(value) || value == 0) {
        return special(type, static_cast<double>(value));
    }
    const int exponent = std::max(std::ilogb(value), type.min_exponent);
    const Real units = std::ldexp(std::fabs(value), type.fraction_bits - exponent);
    const long long whole = std::llrint(units);
    return rounded(type, value < 0, exponent, whole, static_cast<double>(units - whole));
}

}  // namespace

Truth exact_truth(const FloatType &type, Function function, const Operands &operands) {
    const double x = type.decode(operands.x);
    const double y = exponent_of(type, function, operands);
    MPFR_DECL_INIT(value, kPrecision);
    evaluate(value, function, x, y);
    if (!is_ordinary(x) || !is_ordinary(y) || !mpfr_regular_p(value)) {
        return special(type, mpfr_get_d(value, MPFR_RNDN));
    }
    const bool negative = mpfr_signbit(value);
    const int exponent = std::max(static_cast<int>(mpfr_get_exp(value)) - 1, type.min_exponent);
    mpfr_abs(value, value, MPFR_RNDN);
    mpfr_mul_2si(value, value, type.fraction_bits - exponent, MPFR_RNDN);
    const uint64_t whole = mpfr_get_uj(value, MPFR_RNDN);
    mpfr_sub_d(value, value, static_cast<double>(whole), MPFR_RNDN);
    return rounded(type, negative, exponent, whole, mpfr_get_d(value, MPFR_RNDN));
}

Truth quick_truth(const FloatType &type, Function function, const Operands &operands) {
    constexpr bool kHasWiderType = std::numeric_limits<long double>::digits >= 64;
    if (function != Function::kPow || (type.width == 64 && !kHasWiderType)) {
        return exact_truth(type, function, operands);
    }
    const double x = type.decode(operands.x);
    const double y = type.decode(operands.y);
    const Truth truth = type.width == 64 ? estimated_pow<long double>(type, x, y)
                                         : estimated_pow<double>(type, x, y);
    const double margin = type.width == 64 ? 0.002 : 0x1p-22;
    return std::fabs(truth.excess) > 0.5 - margin ? exact_truth(type, function, operands) : truth;
}

double error_of(const FloatType &type, const Truth &truth, uint64_t result) {
    constexpr double kWrong = std::numeric_limits<double>::infinity();
    if (result == truth.nearest) {
        // Nothing is nearer than infinity to a result that rounds to it.
        return type.is_finite(result) ? std::fabs(truth.excess) : 0;
    }
    if (type.is_nan(result) || type.is_nan(truth.nearest)) {
        return type.is_nan(result) && type.is_nan(truth.nearest) ? 0 : kWrong;
    }
    if (truth.is_special || ((result ^ truth.nearest) & type.sign) != 0) {
        return kWrong;
    }
    // Floats are twice as dense below the exact result's binade, and half as dense above it.
    const auto bits = static_cast<int64_t>(type.magnitude(result));
    const auto first = static_cast<int64_t>(truth.origin + type.smallest_normal);
    const auto last = static_cast<int64_t>(first + type.smallest_normal);
    const int64_t below = truth.origin > 0 ? std::max<int64_t>(first - bits, 0) : 0;
    const int64_t above = std::max<int64_t>(bits - last, 0);
    const auto steps =
        static_cast<double>(bits - static_cast<int64_t>(type.magnitude(truth.nearest)));
    return std::fabs(steps + (0.5 * below) + above - truth.excess);
}

}  // namespace sylvite::accuracy
