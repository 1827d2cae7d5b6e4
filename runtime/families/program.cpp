// Chooses the program for a call's types, and works out its scalars.
#include "families/scalar_steps.h"
#include "families/scalars.h"
#include "vulkan/shader_record.h"

namespace sylvite::internal {
namespace {

double option_as_number(const Problem &problem, int index) {
    switch (problem.operation.options[index].kind) {
    case SYLVITEK_REAL: return problem.option<double>(index);
    case SYLVITEK_INTEGER: return static_cast<double>(problem.option<int64_t>(index));
    case SYLVITEK_FLAG: return problem.option<int32_t>(index) != 0 ? 1 : 0;
    default: return problem.option<int32_t>(index);
    }
}

constexpr int kUnusable = 1 << 20;
constexpr int kNeedlessF64 = 1 << 10;  // Such a program serves if no other can.

// Converting the leading input counts most, as a recipe may round to its type. A vector is
// converted once a call.
int cost_of(const Problem &problem, const sylvitek_program &program) {
    const int lead = problem.operation.lead;
    if (program.types[lead] != problem.lead().dtype() && ((program.converts >> lead) & 1U) == 0) {
        return kUnusable;
    }
    for (int i = 0; i < program.fixed_count; ++i) {
        if (option_as_number(problem, program.fixed[i].option) != program.fixed[i].value) {
            return kUnusable;
        }
    }
    int cost = 0;
    for (int operand = 0; operand < problem.operation.operand_count; ++operand) {
        const Tensor *tensor = problem.tensors[operand];
        const int shape = problem.operation.operands[operand].shape;
        const bool is_vector = shape == SYLVITEK_OVER_AXES || shape == SYLVITEK_ALONG_AXIS;
        if (program.types[operand] == (tensor != nullptr ? tensor->dtype() : 0)) {
            continue;
        }
        if (((program.converts >> operand) & 1U) == 0) {
            return kUnusable;
        }
        cost += operand == lead ? SYLVITEK_MOST_OPERANDS : is_vector ? 0 : 1;
    }
    return cost;
}

}  // namespace

Scalars::Scalars(const Problem &problem, const sylvitek_scalar *steps, int count) {
    std::array<double, SYLVITEK_MOST_SCALARS> exact;
    exact[0] = 0;  // What a step reads for the inputs that it lacks.
    for (int i = 0; i < count; ++i) {
        const sylvitek_scalar &own = steps[i];
        const auto step = static_cast<Step>(own.step);
        double value = own.constant;
        if (step > Step::kCount) {
            value = take_step(step, exact[own.in[0]], exact[own.in[1]], exact[own.in[2]]);
        } else if (step == Step::kOption) {
            value = option_as_number(problem, own.in[0]);
        } else if (step == Step::kIsGiven) {
            value = problem.tensors[own.in[0]] != nullptr ? 1 : 0;
        } else if (step == Step::kCount) {
            value = problem.count;
        } else if (step != Step::kConstant) {
            const int shift = step == Step::kOptionHighWord ? 32 : 0;
            value = static_cast<uint32_t>(problem.option<uint64_t>(own.in[0]) >> shift);
        }
        exact[i] = value;
        switch (own.type) {
        case SYLVITE_F32: values_[i].f32 = static_cast<float>(value); break;
        case SYLVITE_F64: values_[i].f64 = value; break;
        case SYLVITE_U32: values_[i].word = static_cast<uint32_t>(value); break;
        default: values_[i].condition = value != 0;
        }
    }
}

const sylvitek_program &Problem::program(bool has_f64,
                                         const sylvitek_program_shaders *shaders) const {
    const int steps = has_f64 ? operation.f64_rule_length : 0;
    const bool in_f64 =
        lead().dtype() == SYLVITE_F64 ||
        (steps != 0 && Scalars(*this, operation.f64_rule, steps)[steps - 1].condition);
    const sylvitek_program *best = nullptr;
    int least = kUnusable;
    for (int i = 0; i < operation.program_count && least != 0; ++i) {
        if (shaders != nullptr && shaders[i].main == nullptr) {
            continue;
        }
        const sylvitek_program &candidate = operation.programs[i];
        const int extra = (candidate.arithmetic == SYLVITE_F64) == in_f64 ? 0
                          : in_f64                                        ? kUnusable
                                                                          : kNeedlessF64;
        const int cost = extra < least ? extra + cost_of(*this, candidate) : kUnusable;
        if (cost < least) {
            least = cost;
            best = &candidate;
        }
    }
    if (best == nullptr) {
        fail(SYLVITE_INVALID_TYPE,
             "%s has type %s, and %s has no kernel for that with the types of "
             "its other operands",
             lead().name(), sylvite_dtype_name(lead().dtype()), operation.name);
    }
    return *best;
}

}  // namespace sylvite::internal
