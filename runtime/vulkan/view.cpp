#include "vulkan/view.h"

#include <cstdlib>

#include "core/arithmetic.h"

namespace sylvite::internal::vulkan {

View layout_of(const Tensor &tensor) {
    View view;
    view.dtype = tensor.dtype();
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        view.shape.push_back(tensor.extent(axis));
        view.strides.push_back(tensor.byte_stride(axis));
    }
    return view;
}

// Those with the smallest strides first, and broadcast ones last.
static FixedVector<int, SYLVITE_MAX_RANK> axes_by_stride(const View &view) {
    FixedVector<int, SYLVITE_MAX_RANK> axes;
    for (int axis = view.rank() - 1; axis >= 0; --axis) {
        axes.push_back(axis);
    }
    const auto distance = [&](int axis) {
        return view.strides[axis] == 0 ? INT64_MAX : std::abs(view.strides[axis]);
    };
    axes.sort([&](int a, int b) { return distance(a) < distance(b); });
    return axes;
}

int64_t lay_out_like(View &view, const View &model) {
    const auto order = axes_by_stride(model);
    view.strides = view.shape;
    int64_t size = view.element_size();
    for (const int axis : order) {
        view.strides[axis] = view.shape[axis] == 1 ? 0 : size;
        size = saturating_product(size, view.shape[axis]);
    }
    return size;
}

View constant_view(double value, sylvite_dtype dtype) {
    View view;
    view.dtype = dtype;
    store_float(value, &view.immediate, dtype);
    return view;
}

Box box_over(std::initializer_list<const View *> views) {
    Box box;
    for (const int64_t extent : (*views.begin())->shape) {
        box.dimensions.push_back({extent, {}, false});
    }
    int operand = 0;
    for (const View *view : views) {
        box.origin[operand] = view->origin;
        const int missing = box.dimensions.size() - view->rank();
        for (int axis = 0; axis < view->rank(); ++axis) {
            box.dimensions[missing + axis].step[operand] = view->strides[axis];
        }
        ++operand;
    }
    return box;
}

}  // namespace sylvite::internal::vulkan
