// What pow and its relatives should give, and how far a result is from that.
#pragma once

#include <cstdint>

#include "accuracy/float_type.h"

namespace sylvite::accuracy {

enum class Function : uint8_t { kPow, kPowr, kPown, kRootn };

inline bool takes_integer(Function function) {
    return function == Function::kPown || function == Function::kRootn;
}

// As bits; y is an int32 for pown and rootn.
struct Operands {
    uint64_t x;
    uint64_t y;
};

struct Truth {
    uint64_t nearest;     // The correctly rounded result.
    bool is_special;      // Nothing else will do, except another NaN for a NaN.
    uint64_t origin = 0;  // FloatType::binade_origin of the exact result.
    double excess = 0;    // |exact| - |nearest|, in ULP.
};

// From MPFR.
Truth exact_truth(const FloatType &type, Function function, const Operands &operands);

// For pow, from the C library's pow in a wider type, and from MPFR only near a midpoint. `excess`
// is good to 0.002.
Truth quick_truth(const FloatType &type, Function function, const Operands &operands);

// In ULP of the exact result. Infinite for a wrong sign or a wrong special case.
double error_of(const FloatType &type, const Truth &truth, uint64_t result);

}  // namespace sylvite::accuracy
