#include "sylvite/pow.h"

#include <array>

#include "core/call.h"
#include "core/elementwise.h"
#include "core/options.h"
#include "core/overlap.h"
#include "kernels/pow.h"
#include "ops/pow_kernels.h"

namespace sylvite::internal {
namespace {

bool is_one_value(const Tensor &tensor) {
    return tensor.end_offset() - tensor.lowest_offset() == tensor.element_size();
}

// The exponent is 2, 0.5, -1 or 1.
void raise_by_shortcut(Call &call, const PowProblem &problem, double exponent) {
    constexpr std::array kRows = {&kernels::pow_f16_shortcut, &kernels::pow_bf16_shortcut,
                                  &kernels::pow_f32_shortcut, &kernels::pow_f64_shortcut};
    auto *const raise = call.choose(*kRows[float_index(problem.out.dtype())]);
    map_elements(call, {&problem.out, &problem.x}, 4 * problem.out.element_size(),
                 [&](int32_t count, const Pointers &at) {
                     raise(dense_buffer(at[1], count), exponent == 2, exponent == 0.5,
                           exponent == -1, dense_buffer(at[0], count));
                 });
}

void raise_to_scalar(Call &call, const PowProblem &problem, double exponent) {
    // A copy, because the exponent's tensor may be the output.
    double stored = 0;
    store_float(exponent, &stored, problem.out.dtype());
    const auto power = DensePower::with_scalar_exponent(call, problem.out.dtype(), exponent);
    map_elements(call, {&problem.out, &problem.x}, power.cost(),
                 [&](int32_t count, const Pointers &at) { power(at[1], &stored, at[0], count); });
}

void pow_on_cpu(Call &call, const PowProblem &problem) {
    const sylvite_dtype dtype = problem.out.dtype();
    if (problem.function == PowFunction::kPow && is_one_value(problem.y)) {
        const double exponent = load_float(problem.y.data(), dtype);
        if (exponent == 2 || exponent == 0.5 || exponent == -1 || exponent == 1) {
            raise_by_shortcut(call, problem, exponent);
            return;
        }
        if (problem.accuracy == SYLVITE_ACCURACY_DEFAULT && problem.out.element_size() > 2) {
            raise_to_scalar(call, problem, exponent);
            return;
        }
    }
    const DensePower power(call, problem.function, dtype, problem.accuracy);
    map_elements(call, {&problem.out, &problem.x, &problem.y}, power.cost(),
                 [&](int32_t count, const Pointers &at) { power(at[1], at[2], at[0], count); });
}

sylvite_accuracy checked_accuracy(PowFunction function, sylvite_dtype dtype,
                                  const sylvite_pow_options *given) {
    const auto options = read_options(given, sylvite_pow_defaults());
    require_reserved(options.reserved == 0);
    if (options.accuracy < SYLVITE_ACCURACY_DEFAULT || options.accuracy > SYLVITE_ACCURACY_HIGH) {
        refuse("accuracy is %d, but must be default (0), fast (1) or high (2)", options.accuracy);
    }
    if (options.accuracy == SYLVITE_ACCURACY_HIGH && function != PowFunction::kPow) {
        refuse("accuracy is high, but only pow offers that; use default or fast");
    }
    // Only pow in f32 has a faster form.
    const bool has_fast = function == PowFunction::kPow && dtype == SYLVITE_F32;
    return options.accuracy == SYLVITE_ACCURACY_FAST && !has_fast ? SYLVITE_ACCURACY_DEFAULT
                                                                  : options.accuracy;
}

bool has_integer_exponent(PowFunction function) {
    return function == PowFunction::kPown || function == PowFunction::kRootn;
}

void check_and_run(Call &call, PowFunction function, const Tensor &x, const Tensor &y,
                   const Tensor &out, const sylvite_pow_options *options) {
    require_float(x);
    require_dtype(y, has_integer_exponent(function) ? sylvite_dtype{SYLVITE_I32} : x.dtype());
    require_dtype(out, x.dtype());
    const sylvite_accuracy accuracy = checked_accuracy(function, x.dtype(), options);
    require_broadcast_shape(out, x, y);
    require_distinct_elements(out);
    require_same_view_or_disjoint(out, x);
    require_same_view_or_disjoint(out, y);
    dispatch(call, PowProblem{x, y, out, function, accuracy}, pow_on_cpu, {&sylvitek_pow_grain});
}

sylvite_status run_on_tensors(const char *operation, PowFunction function, sylvite_context *context,
                              const sylvite_tensor *x, const sylvite_tensor *y,
                              const sylvite_tensor *out, const sylvite_pow_options *options) {
    return run_operation(operation, context, [&](Call &call) {
        const Tensor base = call.tensor("x", x);
        const Tensor exponent = call.tensor(has_integer_exponent(function) ? "n" : "y", y);
        check_and_run(call, function, base, exponent, call.tensor("out", out), options);
    });
}

// A number as a tensor of rank 0, rounded to the type of the other operand.
class Number {
public:
    Number(const char *name, double value, const Tensor &other) : name_(name) {
        require_float(other);
        store_float(value, &storage_, other.dtype());
        view_ = sylvite_view(&storage_, other.dtype(), 0, nullptr, nullptr);
    }
    Number(const Number &) = delete;
    Number &operator=(const Number &) = delete;

    [[nodiscard]] Tensor tensor() const { return {name_, &view_}; }

private:
    const char *name_;
    double storage_ = 0;
    sylvite_tensor view_{};
};

}  // namespace
}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvite_pow(sylvite_context *context, const sylvite_tensor *x,
                           const sylvite_tensor *y, const sylvite_tensor *out,
                           const sylvite_pow_options *options) {
    return run_on_tensors("pow", PowFunction::kPow, context, x, y, out, options);
}

sylvite_status sylvite_pow_scalar_exponent(sylvite_context *context, const sylvite_tensor *x,
                                           double y, const sylvite_tensor *out,
                                           const sylvite_pow_options *options) {
    return run_operation("pow", context, [&](Call &call) {
        const Tensor base = call.tensor("x", x);
        const Number exponent("y", y, base);
        check_and_run(call, PowFunction::kPow, base, exponent.tensor(), call.tensor("out", out),
                      options);
    });
}

sylvite_status sylvite_pow_scalar_base(sylvite_context *context, double x, const sylvite_tensor *y,
                                       const sylvite_tensor *out,
                                       const sylvite_pow_options *options) {
    return run_operation("pow", context, [&](Call &call) {
        const Tensor exponent = call.tensor("y", y);
        const Number base("x", x, exponent);
        check_and_run(call, PowFunction::kPow, base.tensor(), exponent, call.tensor("out", out),
                      options);
    });
}

sylvite_status sylvite_powr(sylvite_context *context, const sylvite_tensor *x,
                            const sylvite_tensor *y, const sylvite_tensor *out,
                            const sylvite_pow_options *options) {
    return run_on_tensors("powr", PowFunction::kPowr, context, x, y, out, options);
}

sylvite_status sylvite_pown(sylvite_context *context, const sylvite_tensor *x,
                            const sylvite_tensor *n, const sylvite_tensor *out,
                            const sylvite_pow_options *options) {
    return run_on_tensors("pown", PowFunction::kPown, context, x, n, out, options);
}

sylvite_status sylvite_rootn(sylvite_context *context, const sylvite_tensor *x,
                             const sylvite_tensor *n, const sylvite_tensor *out,
                             const sylvite_pow_options *options) {
    return run_on_tensors("rootn", PowFunction::kRootn, context, x, n, out, options);
}
