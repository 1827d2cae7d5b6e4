#include "families/grid.h"

#include "core/arithmetic.h"
#include "core/blocks.h"
#include "families/staging.h"

namespace sylvite::internal {

Operands::Operands(const Call &call, const Problem &problem, const sylvitek_program &program)
    : problem_(problem) {
    origins.counter = problem.index_offset;
    for (int stage = 0; stage < program.stage_count; ++stage) {
        counts_index_ |= program.stages[stage].uses_index != 0;
    }
    for (int operand = 0; operand < problem.operation.operand_count; ++operand) {
        const sylvitek_operand &own = problem.operation.operands[operand];
        const Tensor *tensor = problem.tensors[operand];
        origins.types[operand] = tensor != nullptr ? tensor->dtype() : program.arithmetic;
        if (tensor == nullptr) {
            const auto single = static_cast<float>(own.if_absent);
            constants_[operand] = own.if_absent;
            if (program.arithmetic == SYLVITE_F32) {
                std::memcpy(&constants_[operand], &single, sizeof single);
            }
            origins.data[operand] = reinterpret_cast<char *>(&constants_[operand]);
            continue;
        }
        origins.data[operand] = tensor->data();
        if (own.shape != SYLVITEK_OVER_AXES && own.shape != SYLVITEK_ALONG_AXIS) {
            element_bytes_ += tensor->element_size();
        } else if (own.is_output == 0 && tensor->dtype() != program.types[operand] &&
                   tensor->is_row_major() && kernel_reaches(tensor->count(), sizeof(double))) {
            converted_ |= 1U << operand;
        }
    }
    if (converted_ != 0) {
        convert_vectors(call, program.arithmetic);
    }
}

void Operands::convert_vectors(const Call &call, sylvite_dtype type) {
    std::array<int64_t, kCounter + 1> offsets = {0};
    for (int operand = 0; operand < kCounter; ++operand) {
        const int64_t count =
            ((converted_ >> operand) & 1U) != 0 ? problem_.tensors[operand]->count() : 0;
        offsets[operand + 1] =
            offsets[operand] + round_up(count * dtype_info(type).size, Room::kAlignment);
    }
    char *room = vectors_.for_bytes(offsets.back());
    for (int operand = 0; operand < kCounter; ++operand) {
        if (((converted_ >> operand) & 1U) != 0) {
            const Tensor &tensor = *problem_.tensors[operand];
            origins.data[operand] = room + offsets[operand];
            origins.types[operand] = type;
            convert_panel(call, {origins.data[operand], 0}, type, {tensor.data(), 0},
                          tensor.dtype(), tensor.count(), 1);
        }
    }
}

bool Operands::lie_in_one_run(Loops &loops) const {
    const int64_t count = problem_.lead().count();
    Loop run = {count, {}};
    for (int operand = 0; operand < problem_.operation.operand_count; ++operand) {
        const Tensor *tensor = problem_.tensors[operand];
        if (tensor == nullptr) {
            continue;
        }
        if (!tensor->is_row_major() || tensor->count() != count ||
            problem_.operation.operands[operand].shape > SYLVITEK_BROADCASTS) {
            return false;
        }
        run.stride[operand] = tensor->element_size();
    }
    run.stride[kCounter] = 1;
    loops.push_back(run);
    return true;
}

Loop Operands::loop_over(int axis) const {
    Loop loop = {problem_.shape[axis], {}};
    for (int operand = 0; operand < problem_.operation.operand_count; ++operand) {
        loop.stride[operand] = problem_.byte_stride(operand, axis);
        if (((converted_ >> operand) & 1U) != 0) {
            loop.stride[operand] >>= __builtin_ctz(problem_.tensors[operand]->element_size());
            loop.stride[operand] *= dtype_info(origins.types[operand]).size;
        }
    }
    if (counts_index_) {
        loop.stride[kCounter] = problem_.index_stride(axis);
    }
    return loop;
}

}  // namespace sylvite::internal
