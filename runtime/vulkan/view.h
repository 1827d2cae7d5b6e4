// A tensor as the kernels see it.
#pragma once

#include "core/tensor.h"
#include "vulkan/box.h"
#include "vulkan/memory.h"

namespace sylvite::internal::vulkan {

struct View {
    SharedBuffer buffer;     // Null if every element is `immediate`.
    int64_t origin = 0;      // In bytes from the start of the VkBuffer.
    uint64_t immediate = 0;  // An element's bits.
    sylvite_dtype dtype = 0;
    Shape shape;
    Shape strides;  // In bytes; zero along an axis of extent 1.

    [[nodiscard]] int rank() const { return shape.size(); }
    [[nodiscard]] int element_size() const { return dtype_info(dtype).size; }
};

// Without storage.
View layout_of(const Tensor &tensor);

// Gives `view` dense strides in the memory order of `model`, and returns its size in bytes.
int64_t lay_out_like(View &view, const View &model);

// One value for a whole tensor of the float type `dtype`.
View constant_view(double value, sylvite_dtype dtype);

// A dimension for each axis of the first view, in the axes' order. The others broadcast to it.
Box box_over(std::initializer_list<const View *> views);

}  // namespace sylvite::internal::vulkan
