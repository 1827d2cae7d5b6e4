// The outputs that a call needs.
#include <cstdlib>

#include "core/arithmetic.h"
#include "families/problem.h"
#include "families/signatures.h"

namespace sylvite::internal {

// A broadcast axis keeps its row-major place.
sylvite_tensor dense_like(const Tensor &model, const Shape &shape, sylvite_dtype type) {
    const int rank = shape.size();
    const auto stride_of = [&](int axis) {
        return std::abs(broadcast_byte_stride(model, axis, rank));
    };
    sylvite_tensor out = sylvite_view(nullptr, type, rank, shape.begin(), nullptr);
    FixedVector<int, SYLVITE_MAX_RANK> strided;
    for (int axis = rank - 1; axis >= 0; --axis) {
        if (stride_of(axis) != 0) {
            strided.push_back(axis);
        }
    }
    strided.sort([&](int a, int b) { return stride_of(a) < stride_of(b); });
    int64_t stride = 1;
    for (int place = rank - 1, next = 0; place >= 0; --place) {
        const int axis = stride_of(place) != 0 ? strided[next++] : place;
        out.strides[axis] = stride;
        stride = saturating_product(stride, shape[axis]);
    }
    return out;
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
