#include "sylvite/pow.h"

#include "core/call.h"
#include "core/elementwise.h"
#include "core/options.h"
#include "core/overlap.h"
#include "ops/pow_kernels.h"

namespace sylvite::internal {
namespace {

bool is_one_value(const Tensor &tensor) {
    return tensor.end_offset() - tensor.lowest_offset() == tensor.element_size();
}

void raise_to_one_exponent(Call &call, const PowProblem &problem) {
    // A copy, because the exponent may be the output.
    double storage = 0;
    const sylvite_dtype dtype = problem.out.dtype();
    store_float(load_float(problem.y.data(), dtype), &storage, dtype);
    const auto power = DensePower::with_scalar_exponent(call, dtype);
    map_elements(call, {&problem.out, &problem.x}, power.cost(),
                 [&](int32_t count, const Pointers &at) { power(at[1], &storage, at[0], count); });
}

void pow_on_cpu(Call &call, const PowProblem &problem) {
    const sylvite_dtype dtype = problem.out.dtype();
    if (problem.function == PowFunction::kPow && problem.accuracy == SYLVITE_ACCURACY_DEFAULT &&
        problem.out.element_size() > 2 && is_one_value(problem.y)) {
        raise_to_one_exponent(call, problem);
        return;
    }
    const DensePower power(call, problem.function, dtype, problem.accuracy);
    map_elements(call, {&problem.out, &problem.x, &problem.y}, power.cost(),
                 [&](int32_t count, const Pointers &at) { power(at[1], at[2], at[0], count); });
}

sylvite_accuracy checked_accuracy(PowFunction function, const sylvite_pow_options *given) {
    const auto options = read_options(given, sylvite_pow_defaults());
    require_reserved(options.reserved == 0);
    if (options.accuracy < SYLVITE_ACCURACY_DEFAULT || options.accuracy > SYLVITE_ACCURACY_HIGH) {
        refuse("accuracy is %d, but must be default (0), fast (1) or high (2)", options.accuracy);
    }
    if (function == PowFunction::kPow) {
        return options.accuracy;
    }
    if (options.accuracy == SYLVITE_ACCURACY_HIGH) {
        refuse("accuracy is high, but only pow offers that; use default or fast");
    }
    return SYLVITE_ACCURACY_DEFAULT;
}

bool has_integer_exponent(PowFunction function) {
    return function == PowFunction::kPown || function == PowFunction::kRootn;
}

void check_and_run(Call &call, PowFunction function, const Tensor &x, const Tensor &y,
                   const Tensor &out, const sylvite_pow_options *options) {
    require_float(x);
    require_dtype(y, has_integer_exponent(function) ? sylvite_dtype{SYLVITE_I32} : x.dtype());
    require_dtype(out, x.dtype());
    const sylvite_accuracy accuracy = checked_accuracy(function, options);
    require_broadcast_shape(out, x, y);
    require_distinct_elements(out);
    require_same_view_or_disjoint(out, x);
    require_same_view_or_disjoint(out, y);
    dispatch(call, PowProblem{x, y, out, function, accuracy}, pow_on_cpu);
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
