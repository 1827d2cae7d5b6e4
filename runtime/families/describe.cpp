// The outputs that a call needs.
#include <cstdlib>

#include "core/arithmetic.h"
#include "families/problem.h"

namespace sylvite::internal {
namespace {

sylvite_dtype default_type(const Problem &problem, const sylvitek_operand &output) {
    const sylvite_dtype lead = problem.lead().dtype();
    if (output.type_of == SYLVITEK_ARITHMETIC_TYPE) {
        return lead == SYLVITE_F64 ? SYLVITE_F64 : SYLVITE_F32;
    }
    if (output.type_of == SYLVITEK_OWN_TYPE) {
        return ((output.types >> lead) & 1U) != 0 ? lead : __builtin_ctz(output.types);
    }
    const Tensor *model = problem.tensors[output.type_of];
    return model != nullptr ? model->dtype() : 0;
}

// Dense, with its axes in the order of the model's strides. A broadcast axis keeps its row-major
// place.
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

}  // namespace
}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvitek_describe(const sylvitek_operation *operation,
                                 const sylvite_tensor *const *tensors, const void *options,
                                 sylvite_tensor *outputs) {
    return guarded([&] {
        const Problem problem(nullptr, checked_operation(operation), tensors, options);
        sylvite_tensor *next = &require_pointer("out", outputs);
        for (int operand = 0; operand < operation->operand_count; ++operand) {
            const sylvitek_operand &own = operation->operands[operand];
            if (own.is_output == 0) {
                continue;
            }
            const sylvite_dtype type = default_type(problem, own);
            const int model = own.type_of >= 0 ? own.type_of : operation->lead;
            *next++ = type == 0
                          ? sylvite_tensor{}
                          : dense_like(*problem.tensors[model], problem.shape_of(operand), type);
        }
    });
}
