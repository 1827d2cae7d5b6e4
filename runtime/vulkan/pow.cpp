#include "kernels/pow.h"
#include "vulkan/work.h"

namespace sylvite::internal::vulkan {
namespace {

// One shader for each float type, ordered as float_index.
ShaderRow &for_type(const std::array<ShaderRow *, 4> &shaders, const View &view) {
    return *shaders[float_index(view.dtype)];
}

ShaderRow &pow_shader(const PowProblem &problem, const View &out) {
    using namespace shaders;
    if (problem.accuracy == SYLVITE_ACCURACY_HIGH) {
        return for_type({&pow_f16_high, &pow_bf16_high, &pow_f32_high, &pow_f64_high}, out);
    }
    if (problem.accuracy == SYLVITE_ACCURACY_FAST && out.dtype == SYLVITE_F32) {
        return pow_f32_fast;
    }
    switch (problem.function) {
    case PowFunction::kPow: return for_type({&pow_f16, &pow_bf16, &pow_f32, &pow_f64}, out);
    case PowFunction::kPowr: return for_type({&powr_f16, &powr_bf16, &powr_f32, &powr_f64}, out);
    case PowFunction::kPown: return for_type({&pown_f16, &pown_bf16, &pown_f32, &pown_f64}, out);
    default: return for_type({&rootn_f16, &rootn_bf16, &rootn_f32, &rootn_f64}, out);
    }
}

int32_t pow_path(const PowProblem &problem) {
    const Tensor &y = problem.y;
    if (y.rank() != 0 || problem.accuracy != SYLVITE_ACCURACY_DEFAULT ||
        problem.out.dtype() == SYLVITE_F64) {
        return algorithms::kGeneralPath;
    }
    return y.on_device() ? algorithms::kPathByOperand
                         : path_for_scalar(problem.function, 8 * problem.out.element_size(),
                                           load_number(y.data(), y.dtype()));
}

}  // namespace

void record(Work &work, const PowProblem &problem) {
    const View &out = work.output(problem.out);
    ShaderRow &shader = pow_shader(problem, out);
    const View x = work.input_or_immediate(problem.x);
    const View y = work.input_or_immediate(problem.y);
    Launch launch = work.launch(shader, {&out, &x, &y});
    launch.constants.mode = pow_path(problem);
    launch.box.fold();
    launch.share_out();
    work.record(launch);
}

}  // namespace sylvite::internal::vulkan
