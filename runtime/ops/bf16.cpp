#include "sylvite/bf16.h"

#include "core/call.h"
#include "core/elementwise.h"
#include "core/options.h"
#include "core/overlap.h"
#include "kernels/bf16.h"

namespace sylvite::internal {
namespace {

void convert_on_cpu(Call &call, const ToBf16Problem &problem) {
    const Tensor &x = problem.x;
    const auto &kernel = x.dtype() == SYLVITE_F32   ? kernels::to_bf16_f32
                         : x.dtype() == SYLVITE_F16 ? kernels::to_bf16_f16
                                                    : kernels::to_bf16_f64;
    auto *const convert = call.choose(kernel);
    map_elements(call, {&problem.out, &x}, x.element_size() + 2,
                 [&](int32_t count, const Pointers &at) {
                     convert(dense_buffer(at[1], count), problem.truncate, problem.flush,
                             dense_buffer(at[0], count));
                 });
}

void add_and_convert_on_cpu(Call &call, const ToBf16Problem &problem) {
    auto *const convert = call.choose(kernels::add_to_bf16);
    map_elements(call, {&problem.out, &problem.x, problem.add}, 10,
                 [&](int32_t count, const Pointers &at) {
                     convert(dense_buffer(at[1], count), dense_buffer(at[2], count),
                             problem.truncate, problem.flush, dense_buffer(at[0], count));
                 });
}

void widen_on_cpu(Call &call, const FromBf16Problem &problem) {
    auto *const widen = call.choose(kernels::from_bf16);
    map_elements(call, {&problem.out, &problem.x}, 6, [&](int32_t count, const Pointers &at) {
        widen(dense_buffer(at[1], count), dense_buffer(at[0], count));
    });
}

void check_output(const Tensor &out, sylvite_dtype dtype, const Tensor &x) {
    require_dtype(out, dtype);
    require_same_shape(out, x);
    require_distinct_elements(out);
    require_disjoint(out, x);
}

ToBf16Problem checked_problem(const Tensor &x, const Tensor *add, const Tensor &out,
                              const sylvite_to_bf16_options *given) {
    const auto options = read_options(given, sylvite_to_bf16_defaults());
    if (options.rounding != SYLVITE_ROUND_NEAREST && options.rounding != SYLVITE_ROUND_TRUNCATE) {
        refuse("rounding is %d, but must be nearest (0) or truncate (1)", options.rounding);
    }
    if (options.subnormals != SYLVITE_SUBNORMALS_KEEP &&
        options.subnormals != SYLVITE_SUBNORMALS_FLUSH) {
        refuse("subnormals is %d, but must be keep (0) or flush (1)", options.subnormals);
    }
    check_output(out, SYLVITE_BF16, x);
    return {x, add, out, options.rounding == SYLVITE_ROUND_TRUNCATE,
            options.subnormals == SYLVITE_SUBNORMALS_FLUSH};
}

}  // namespace
}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvite_to_bf16(sylvite_context *context, const sylvite_tensor *x,
                               const sylvite_tensor *out, const sylvite_to_bf16_options *options) {
    return run_operation("to_bf16", context, [&](Call &call) {
        const Tensor input = call.tensor("x", x);
        const Tensor output = call.tensor("out", out);
        if (!is_float(input.dtype()) || input.dtype() == SYLVITE_BF16) {
            fail(SYLVITE_INVALID_TYPE, "x has type %s, but must be f16, f32 or f64",
                 sylvite_dtype_name(input.dtype()));
        }
        dispatch(call, checked_problem(input, nullptr, output, options), convert_on_cpu,
                 {&sylvitek_to_bf16_grain});
    });
}

sylvite_status sylvite_add_to_bf16(sylvite_context *context, const sylvite_tensor *x,
                                   const sylvite_tensor *add, const sylvite_tensor *out,
                                   const sylvite_to_bf16_options *options) {
    return run_operation("add_to_bf16", context, [&](Call &call) {
        const Tensor input = call.tensor("x", x);
        const Tensor addend = call.tensor("add", add);
        const Tensor output = call.tensor("out", out);
        require_dtype(input, SYLVITE_F32);
        require_dtype(addend, SYLVITE_F32);
        require_same_shape(addend, input);
        require_disjoint(output, addend);
        dispatch(call, checked_problem(input, &addend, output, options), add_and_convert_on_cpu,
                 {&sylvitek_add_to_bf16_grain});
    });
}

sylvite_status sylvite_from_bf16(sylvite_context *context, const sylvite_tensor *x,
                                 const sylvite_tensor *out) {
    return run_operation("from_bf16", context, [&](Call &call) {
        const Tensor input = call.tensor("x", x);
        const Tensor output = call.tensor("out", out);
        require_dtype(input, SYLVITE_BF16);
        check_output(output, SYLVITE_F32, input);
        dispatch(call, FromBf16Problem{input, output}, widen_on_cpu, {&sylvitek_from_bf16_grain});
    });
}
