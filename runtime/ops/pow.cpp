#include "ops/pow.h"

#include <array>

#include "core/arithmetic.h"
#include "core/call.h"
#include "core/options.h"
#include "core/overlap.h"
#include "core/scratch.h"
#include "kernels/pow.h"

namespace sylvite::internal {
namespace {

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

void run_in_type_of_out(Call &call, PowFunction function, const Tensor &x, const Tensor &y,
                        const Tensor &out, const sylvite_pow_options *options) {
    const sylvite_accuracy accuracy = checked_accuracy(function, out.dtype(), options);
    require_broadcast_shape(out, x, y);
    require_distinct_elements(out);
    require_same_view_or_disjoint(out, x);
    require_same_view_or_disjoint(out, y);
    dispatch(call, PowProblem{x, y, out, function, accuracy}, pow_on_cpu,
             {&sylvitek_pow_grain, nullptr, sylvitek_conversion});
}

void check_and_run(Call &call, PowFunction function, const Tensor &x, const Tensor &y,
                   const Tensor &out, const sylvite_pow_options *options) {
    require_float(x);
    require_dtype(y, takes_integer(function) ? sylvite_dtype{SYLVITE_I32} : x.dtype());
    require_dtype(out, x.dtype());
    run_in_type_of_out(call, function, x, y, out, options);
}

sylvite_status run_on_tensors(const char *operation, PowFunction function, sylvite_context *context,
                              const sylvite_tensor *x, const sylvite_tensor *y,
                              const sylvite_tensor *out, const sylvite_pow_options *options) {
    return run_operation(operation, context, [&](Call &call) {
        const Tensor base = call.tensor("x", x);
        const Tensor exponent = call.tensor(takes_integer(function) ? "n" : "y", y);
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

// Shaders take one type. An operand of another is converted on the host, if that is where it is.
class ForDevice {
public:
    ForDevice(Call &call, const Tensor &given, sylvite_dtype dtype) : given_(given) {
        if (given.dtype() == dtype || given.on_device()) {
            return;
        }
        std::array<int64_t, SYLVITE_MAX_RANK> shape{};
        for (int axis = 0; axis < given.rank(); ++axis) {
            shape[axis] = given.extent(axis);
        }
        const int64_t bytes = saturating_product(given.count(), dtype_info(dtype).size);
        view_ = sylvite_view(room_.for_bytes(bytes), dtype, given.rank(), shape.data(), nullptr);
        const Tensor copy = tensor();
        if (!copy.empty()) {
            const Number one("y", 1, copy);
            call.plan_by({&sylvitek_pow_grain, nullptr, sylvitek_conversion});
            pow_on_cpu(call, {given, one.tensor(), copy, PowFunction::kPow, {}});
        }
    }

    [[nodiscard]] Tensor tensor() const {
        return view_.dtype != 0 ? Tensor(given_.name(), &view_) : given_;
    }

private:
    const Tensor &given_;
    Room room_;
    sylvite_tensor view_{};
};

}  // namespace

sylvite_status promoting_power(PowFunction function, sylvite_context *context,
                               const sylvite_tensor *x, const sylvite_tensor *y,
                               const sylvite_tensor *out, const sylvite_pow_options *options) {
    return run_operation(function == PowFunction::kPow ? "pow" : "powr", context, [&](Call &call) {
        const Tensor base = call.tensor("x", x);
        const Tensor exponent = call.tensor("y", y);
        const Tensor result = call.tensor("out", out);
        require_float(result);
        if (call.device() == nullptr) {
            return run_in_type_of_out(call, function, base, exponent, result, options);
        }
        const ForDevice own_base(call, base, result.dtype());
        const ForDevice own_exponent(call, exponent, result.dtype());
        check_and_run(call, function, own_base.tensor(), own_exponent.tensor(), result, options);
    });
}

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
