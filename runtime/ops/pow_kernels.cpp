#include "ops/pow_kernels.h"

#include <array>
#include <cmath>

#include "kernels/pow.h"

namespace sylvite::internal {
namespace {

using Row = decltype(kernels::pow_f32);

struct Rows {
    Row *general;
    Row *ordinary = nullptr;
};

using RowsByType = std::array<Rows, 4>;

// In the order of PowFunction.
constexpr std::array<RowsByType, 4> kDefaultRows = {{
    {{{&kernels::pow_f16_general, &kernels::pow_f16},
      {&kernels::pow_bf16_general, &kernels::pow_bf16},
      {&kernels::pow_f32_general, &kernels::pow_f32},
      {&kernels::pow_f64_general, &kernels::pow_f64}}},
    {{{&kernels::powr_f16}, {&kernels::powr_bf16}, {&kernels::powr_f32}, {&kernels::powr_f64}}},
    {{{&kernels::pown_f16}, {&kernels::pown_bf16}, {&kernels::pown_f32}, {&kernels::pown_f64}}},
    {{{&kernels::rootn_f16}, {&kernels::rootn_bf16}, {&kernels::rootn_f32}, {&kernels::rootn_f64}}},
}};

constexpr RowsByType kHighRows = {{
    {&kernels::pow_f16_high_general, &kernels::pow_f16_high},
    {&kernels::pow_bf16_high_general, &kernels::pow_bf16_high},
    {&kernels::pow_f32_high_general, &kernels::pow_f32_high},
    {&kernels::pow_f64_high_general, &kernels::pow_f64_high},
}};

// As in generators/pow_magnitude.h.
constexpr double kModestExponent = 4;

Rows rows_for(PowFunction function, sylvite_dtype dtype, sylvite_accuracy accuracy) {
    switch (accuracy) {
    case SYLVITE_ACCURACY_FAST: return {&kernels::pow_f32_fast};
    case SYLVITE_ACCURACY_HIGH: return kHighRows[float_index(dtype)];
    default: return kDefaultRows[static_cast<int>(function)][float_index(dtype)];
    }
}

Rows scalar_rows_for(sylvite_dtype dtype, double exponent) {
    const bool modest = std::fabs(exponent) <= kModestExponent;
    if (dtype == SYLVITE_F32) {
        return modest ? Rows{&kernels::pow_f32_modest_general, &kernels::pow_f32_modest}
                      : Rows{&kernels::pow_f32_scalar_general, &kernels::pow_f32_scalar};
    }
    return modest ? Rows{&kernels::pow_f64_modest_general, &kernels::pow_f64_modest}
                  : Rows{&kernels::pow_f64_scalar_general, &kernels::pow_f64_scalar};
}

// The kernel that runs first is chosen last, so that it is the one reported.
PowKernels choose(Call &call, sylvite_dtype dtype, const Rows &rows, bool settles) {
    PowKernels chosen = {dtype};
    chosen.settle = settles ? call.choose(kernels::settle_pow) : nullptr;
    chosen.scan = call.choose(dtype_info(dtype).size == 2 ? kernels::column_maxima_u16
                                                          : kernels::column_maxima_u32);
    chosen.general = call.choose(*rows.general);
    chosen.ordinary = rows.ordinary != nullptr ? call.choose(*rows.ordinary) : nullptr;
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
