// A call of an operation whose arguments have passed every check, as the CPU and devices receive
// it.
#pragma once

#include <array>
#include <cstring>

#include "core/call.h"
#include "core/loop_nest.h"
#include "families/operation.h"
#include "families/sum_order.h"

namespace sylvite::internal {

inline constexpr Window kNoWindow = {1, 1, 0};

// One for each axis of the whole.
using Windows = FixedVector<Window, SYLVITE_MAX_RANK>;

// At least one output has elements, though the whole may have none.
class Problem {
public:
    // Refuses what the signature does not allow. Without a call, outputs are not looked at.
    Problem(Call *call, const sylvitek_operation &called, const sylvite_tensor *const *views,
            const void *options);
    Problem(const Problem &) = delete;
    Problem &operator=(const Problem &) = delete;

    [[nodiscard]] const Tensor &lead() const { return *tensors[operation.lead]; }
    [[nodiscard]] bool is_summed(int axis) const { return ((axes >> axis) & 1U) != 0; }

    // The shape that an operand must have, unless it broadcasts.
    [[nodiscard]] Shape shape_of(int operand) const;
    // Along an axis of the whole; for an output of strided windows, from one window to the next.
    [[nodiscard]] int64_t byte_stride(int operand, int axis) const;

    // What a step along an axis adds to an element's index.
    [[nodiscard]] int64_t index_stride(int axis) const;

    template <class Field> [[nodiscard]] Field option(int index, int entry = 0) const {
        return field<Field>(operation.options[index].field + (entry * sizeof(Field)));
    }

    // The program that needs the fewest conversions. The options may ask for f64. With
    // `shaders`, it must have one.
    [[nodiscard]] const sylvitek_program &
    program(bool has_f64, const sylvitek_program_shaders *shaders = nullptr) const;

    const sylvitek_operation &operation;
    std::array<const Tensor *, SYLVITEK_MOST_OPERANDS> tensors{};  // Null where absent.
    Shape shape;                                                   // Of the whole.
    uint32_t axes = 0;  // Bit i if rows, or sliding windows, run along axis i.
    Windows windows;    // In the window family.
    double count = 1;   // The elements of a row, or of a window that is not clipped.
    uint64_t index_offset = 0;
    const Shape *index_strides = nullptr;  // Where the whole is part of a larger tensor.

private:
    template <class Field> [[nodiscard]] Field field(size_t offset) const {
        Field value;
        // NOLINTNEXTLINE(bugprone-sizeof-expression)
        std::memcpy(static_cast<void *>(&value), options_ + offset, sizeof value);
        return value;
    }

    void read_options(const void *given);
    void take(Call *call, int operand, const sylvite_tensor *view);
    [[nodiscard]] bool is_default(int integer_option) const;
    void check_option(int index) const;
    void find_whole();
    void find_sliding_windows();
    void find_strided_windows();
    void check_operand(int operand);
    void check_overlap(int output) const;

    const char *options_ = nullptr;
    std::array<int8_t, SYLVITEK_MOST_OPERANDS> vector_axes_;
    // Tensors have no empty state, and clearing their room would show in a tiny call.
    alignas(Tensor) std::array<char, sizeof(Tensor) * SYLVITEK_MOST_OPERANDS> tensor_room_;
    alignas(double) std::array<char, SYLVITEK_LARGEST_OPTIONS> options_room_;
};

// The loops along a row, in the order of sum_order.h, or else those over the rows.
Loops row_loops(const Problem &problem, bool summed, FunctionRef<Loop(int axis)> loop_over);

// Refuses an operation that was generated for another runtime.
const sylvitek_operation &checked_operation(const sylvitek_operation *operation);

// Refuses a type that is not among the operand's own.
void require_type_of(const Tensor &tensor, const sylvitek_operand &operand);

// Without data: dense, with its axes in the order of the model's strides.
sylvite_tensor dense_like(const Tensor &model, const Shape &shape, sylvite_dtype type);

// On the call's device, or else on the CPU. Some output must have elements.
template <void RunOnCpu(Call &, const Problem &)>
void run_problem(Call &call, const Problem &problem) {
    if (call.device() != nullptr) {
        return call.device()->run(call, problem);
    }
    call.plan_by({problem.operation.grain, problem.operation.tiles, problem.operation.conversions});
    RunOnCpu(call, problem);
}

void run_along_axes(Call &call, const Problem &problem);

// The body of sylvitek_run_FAMILY.
template <void RunOnCpu(Call &, const Problem &)>
sylvite_status run_family(const sylvitek_operation *operation, sylvite_context *context,
                          const sylvite_tensor *const *views, const void *options) {
    const char *name = operation->layout == SYLVITEK_LAYOUT ? operation->name : "";
    return run_operation(name, context, [&](Call &call) {
        const Problem problem(&call, checked_operation(operation), views, options);
        bool has_work = false;
        for (int operand = 0; operand < operation->operand_count; ++operand) {
            const Tensor *tensor = problem.tensors[operand];
            has_work |= operation->operands[operand].is_output && tensor && !tensor->empty();
        }
        if (has_work) {
            run_problem<RunOnCpu>(call, problem);
        }
    });
}

}  // namespace sylvite::internal
