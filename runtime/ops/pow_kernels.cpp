#include "ops/pow_kernels.h"

#include <array>
#include <cmath>

#include "kernels/pow.h"

namespace sylvite::internal {
namespace {

using Row = decltype(kernels::pow_f32);

// The tiers of one computation, quickest first; then nulls.
using Rows = std::array<Row *, 3>;
using RowsByType = std::array<Rows, 4>;

#define SYLVITE_TIERS(name) \
    Rows { &kernels::name, &kernels::name##_common, &kernels::name##_all }

// In the order of PowFunction.
constexpr std::array<RowsByType, 4> kDefaultRows = {{
    {SYLVITE_TIERS(pow_f16), SYLVITE_TIERS(pow_bf16), SYLVITE_TIERS(pow_f32),
     SYLVITE_TIERS(pow_f64)},
    {{{&kernels::powr_f16}, {&kernels::powr_bf16}, {&kernels::powr_f32}, {&kernels::powr_f64}}},
    {{{&kernels::pown_f16}, {&kernels::pown_bf16}, {&kernels::pown_f32}, {&kernels::pown_f64}}},
    {{{&kernels::rootn_f16}, {&kernels::rootn_bf16}, {&kernels::rootn_f32}, {&kernels::rootn_f64}}},
}};

constexpr RowsByType kHighRows = {SYLVITE_TIERS(pow_f16_high), SYLVITE_TIERS(pow_bf16_high),
                                  SYLVITE_TIERS(pow_f32_high), SYLVITE_TIERS(pow_f64_high)};

Rows rows_for(PowFunction function, sylvite_dtype dtype, sylvite_accuracy accuracy) {
    switch (accuracy) {
    case SYLVITE_ACCURACY_FAST: return {&kernels::pow_f32_fast, &kernels::pow_f32_fast_all};
    case SYLVITE_ACCURACY_HIGH: return kHighRows[float_index(dtype)];
    default: return kDefaultRows[static_cast<int>(function)][float_index(dtype)];
    }
}

Rows scalar_rows_for(sylvite_dtype dtype, double exponent) {
    // What modest_power() in generators/pow_magnitude.h relies on.
    const bool modest = std::fabs(exponent) >= 0.5 && std::fabs(exponent) <= 4;
    if (dtype == SYLVITE_F32) {
        return modest ? SYLVITE_TIERS(pow_f32_modest) : SYLVITE_TIERS(pow_f32_scalar);
    }
    return modest ? SYLVITE_TIERS(pow_f64_modest) : SYLVITE_TIERS(pow_f64_scalar);
}

PowKernels choose(Call &call, sylvite_dtype dtype, const Rows &rows, bool settles) {
    PowKernels chosen = {dtype};
    chosen.settle = settles ? call.choose(kernels::settle_pow) : nullptr;
    chosen.scan = call.choose(dtype_info(dtype).size == 2 ? kernels::column_maxima_u16
                                                          : kernels::column_maxima_u32);
    for (Row *row : rows) {
        if (row != nullptr) {
            chosen.tiers.push_back(call.choose(*row));
        }
    }
    call.choose(*rows[0]);  // The one to report.
    return chosen;
}

}  // namespace

DensePower::DensePower(Call &call, PowFunction function, sylvite_dtype dtype,
                       sylvite_accuracy accuracy)
    : kernels_(choose(call, dtype, rows_for(function, dtype, accuracy),
                      accuracy == SYLVITE_ACCURACY_HIGH && dtype != SYLVITE_F64)) {}

DensePower DensePower::with_scalar_exponent(Call &call, sylvite_dtype dtype, double exponent) {
    PowKernels chosen = choose(call, dtype, scalar_rows_for(dtype, exponent), false);
    chosen.scalar_exponent = true;
    return DensePower(chosen);
}

}  // namespace sylvite::internal
