#include "ops/pow_kernels.h"

#include <algorithm>
#include <cstring>

#include "core/dtype.h"
#include "kernels/pow.h"

namespace sylvite::internal {
namespace {

using namespace algorithms;

// The tiers of one computation, quickest first; then nulls.
using Tiers = std::array<const sylvitek_kernel *, 3>;

#define SYLVITE_TIERS(name) \
    Tiers { &sylvitek_##name, &sylvitek_##name##_common, &sylvitek_##name##_all }

struct RowsOfType {
    std::array<Tiers, 4> by_function;  // In the order of PowFunction.
    Tiers high;
    const sylvitek_kernel *exact_shortcuts;
    const sylvitek_kernel *short_sequences;
};

#define SYLVITE_ROWS(type)                                                                      \
    RowsOfType {                                                                                \
        {SYLVITE_TIERS(pow_##type), Tiers{&sylvitek_powr_##type}, Tiers{&sylvitek_pown_##type}, \
         Tiers{&sylvitek_rootn_##type}},                                                        \
            SYLVITE_TIERS(pow_##type##_high), &sylvitek_pow_##type##_shortcut,                  \
            &sylvitek_pow_##type##_sequence                                                     \
    }

constexpr std::array kRows = {SYLVITE_ROWS(f16), SYLVITE_ROWS(bf16), SYLVITE_ROWS(f32),
                              SYLVITE_ROWS(f64)};

Tiers tiers_for(const PowRequest &request) {
    const RowsOfType &rows = kRows[float_index(request.dtype)];
    if (request.accuracy == SYLVITE_ACCURACY_FAST) {
        return {&sylvitek_pow_f32_fast, &sylvitek_pow_f32_fast_all};
    }
    if (request.accuracy == SYLVITE_ACCURACY_HIGH) {
        return rows.high;
    }
    if (request.function == PowFunction::kPow && request.exponent_is_scalar &&
        is_small_exponent(8 * dtype_info(request.dtype).size, request.exponent.value_or(0))) {
        return SYLVITE_TIERS(pow_f32_small_exponent);
    }
    return rows.by_function[static_cast<int>(request.function)];
}

bool holds_exactly(sylvite_dtype dtype, double value) {
    double stored = 0;
    store_float(value, &stored, dtype);
    return load_float(&stored, dtype) == value;
}

void repeat(double value, sylvite_dtype dtype, char *elements, int64_t count) {
    if (dtype == SYLVITE_I32) {
        const auto integer = static_cast<int32_t>(value);
        std::memcpy(elements, &integer, sizeof integer);
    } else {
        store_float(value, elements, dtype);
    }
    const int64_t bytes = count * dtype_info(dtype).size;
    for (int64_t filled = dtype_info(dtype).size; filled < bytes; filled *= 2) {
        std::memcpy(elements + filled, elements, std::min(filled, bytes - filled));
    }
}

}  // namespace

DensePower::DensePower(Call &call, PowRequest request)
    : dtype_(request.dtype), rounds_correctly_(request.accuracy == SYLVITE_ACCURACY_HIGH),
      has_one_base_(request.base.has_value()), has_one_exponent_(request.exponent.has_value()) {
    const int64_t repeats = std::clamp<int64_t>(request.count, kPowTile, block_length());
    if (request.base) {
        repeat(*request.base, dtype_, repeated_base_.data(), repeats);
    }
    if (!request.exponent) {
        integer_exponent_ = takes_integer(request.function);
        choose_tiers(call, request);
        return;
    }

    // Under an exponent that the type holds, pown has pow's bits.
    const double y = *request.exponent;
    if (request.function == PowFunction::kPown && holds_exactly(dtype_, y)) {
        request.function = PowFunction::kPow;
    }
    integer_exponent_ = takes_integer(request.function);
    const RowsOfType &rows = kRows[float_index(dtype_)];
    if (request.exponent_is_scalar || rounds_correctly_) {
        which_shortcut_ = find_shortcut(kExactShortcuts, request.function, y);
        if (which_shortcut_ >= 0) {
            shortcut_ = call.choose(*rows.exact_shortcuts);
            return;
        }
    }
    if (request.exponent_is_scalar && !rounds_correctly_) {
        which_shortcut_ = find_shortcut(kShortSequences, request.function, y);
    }
    if (which_shortcut_ >= 0) {
        request.accuracy = SYLVITE_ACCURACY_DEFAULT;
        request.exponent_is_scalar = false;
    }
    choose_tiers(call, request);
    shortcut_ = which_shortcut_ >= 0 ? call.choose(*rows.short_sequences) : nullptr;
    repeat(y, integer_exponent_ ? sylvite_dtype{SYLVITE_I32} : dtype_, repeated_exponent_.data(),
           shortcut_ != nullptr ? kPowTile : repeats);
}

void DensePower::choose_tiers(Call &call, const PowRequest &request) {
    const Tiers tiers = tiers_for(request);
    for (const sylvitek_kernel *row : tiers) {
        if (row != nullptr) {
            tiers_.push_back(call.choose(*row));
        }
    }
    call.choose(*tiers[0]);  // The one to report.
}

int DensePower::block_length() const { return kBlockBytes / std::max(dtype_info(dtype_).size, 4); }

int64_t DensePower::cost() const {
    const int size = dtype_info(dtype_).size;
    return shortcut_ != nullptr ? (tiers_.empty() ? 4 : 6) * size : size == 8 ? 160 : 80;
}

}  // namespace sylvite::internal
