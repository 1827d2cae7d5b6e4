// The outputs that a call needs.
#include <cstdlib>

#include "core/arithmetic.h"
#include "families/problem.h"
#include "families/signatures.h"

namespace sylvite::internal {

// A broadcast axis keeps its row-major place.
sylvite_tensor dense_like(const Tensor &model, const Shape &shape, sylvite_dtype type) {
    Shape strides;
    for (int axis = 0; axis < shape.size(); ++axis) {
        strides.push_back(broadcast_byte_stride(model, axis, shape.size()));
    }
    return dense_in_order(shape, strides, type);
}

}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvitek_describe(const sylvitek_operation *operation,
                                 const sylvite_tensor *const *tensors, const void *options,
                                 sylvite_tensor *outputs) {
    if (operation->layout == SYLVITEK_LAYOUT && operation->describe != nullptr) {
        return operation->describe(tensors, options, outputs);
    }
    return guarded([&] {
        const Problem problem(nullptr, checked_operation(operation), tensors, options);
        sylvite_tensor *next = &require_pointer("out", outputs);
        for (int operand = 0; operand < operation->operand_count; ++operand) {
            const sylvitek_operand &own = operation->operands[operand];
            if (own.is_output == 0) {
                continue;
            }
            const Tensor *model = problem.tensors[model_of(*operation, own)];
            *next++ = model == nullptr ? sylvite_tensor{}
                                       : dense_like(*model, problem.shape_of(operand),
                                                    default_type(own, model->dtype()));
        }
    });
}
