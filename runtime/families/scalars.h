// What a program works out from the options, once a call.
#pragma once

#include <array>
#include <cstdint>

#include "families/problem.h"

namespace sylvite::internal {

class Scalars {
public:
    // Each is in the member that its sylvitek_scalar::type names.
    union Value {
        float f32;
        double f64;
        uint32_t word;
        bool condition;
    };

    Scalars() = default;
    Scalars(const Problem &problem, const sylvitek_scalar *steps, int count);
    Scalars(const Problem &problem, const sylvitek_program &program)
        : Scalars(problem, program.scalars, program.scalar_count) {}

    [[nodiscard]] const Value &operator[](int index) const { return values_[index]; }

private:
    std::array<Value, SYLVITEK_MOST_SCALARS> values_;
};

}  // namespace sylvite::internal
