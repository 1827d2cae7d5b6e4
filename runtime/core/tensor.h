// A tensor argument whose description has been checked, and the checks that relate two of them.
#pragma once

#include <array>
#include <cstdint>

#include "core/dtype.h"
#include "core/fixed_vector.h"
#include "sylvite/core.h"

namespace sylvite::internal {

using Shape = FixedVector<int64_t, SYLVITE_MAX_RANK>;

// "(2, 3)", for messages.
struct ShapeText {
    ShapeText(const int64_t *extents, int rank);
    [[nodiscard]] const char *c_str() const { return text.data(); }
    std::array<char, (SYLVITE_MAX_RANK * 22) + 4> text{};
};

// Once constructed, its element count and every byte offset within it fit int64 with room to add
// two of them. It borrows `view`, and keeps `name` for messages.
class Tensor {
public:
    Tensor(const char *name, const sylvite_tensor *view);

    [[nodiscard]] const char *name() const { return name_; }
    [[nodiscard]] const sylvite_tensor &view() const { return *view_; }
    [[nodiscard]] sylvite_dtype dtype() const { return view_->dtype; }
    [[nodiscard]] int element_size() const { return element_size_; }
    [[nodiscard]] int rank() const { return view_->rank; }
    [[nodiscard]] int64_t extent(int axis) const { return view_->shape[axis]; }
    [[nodiscard]] int64_t count() const { return count_; }
    [[nodiscard]] bool empty() const { return count_ == 0; }
    [[nodiscard]] bool on_device() const { return view_->buffer != nullptr; }
    [[nodiscard]] ShapeText shape_text() const { return {view_->shape, rank()}; }

    // In elements. Zero where the stride is never used, as callers may leave anything there.
    [[nodiscard]] int64_t stride(int axis) const {
        return extent(axis) > 1 && !empty() ? view_->strides[axis] : 0;
    }
    [[nodiscard]] int64_t byte_stride(int axis) const { return stride(axis) * element_size_; }

    // Whether it has elements, and they follow one another in row-major order.
    [[nodiscard]] bool is_row_major() const { return row_major_; }

    // The origin of a host tensor.
    [[nodiscard]] char *data() const {
        return static_cast<char *>(view_->data) + view_->byte_offset;
    }

    // The bytes of a tensor that is not empty lie in [lowest_offset, end_offset) from its origin.
    [[nodiscard]] int64_t lowest_offset() const { return lowest_offset_; }
    [[nodiscard]] int64_t end_offset() const { return end_offset_; }

private:
    bool measure_if_row_major();
    void measure();

    const char *name_;
    const sylvite_tensor *view_;
    int element_size_ = 0;
    bool row_major_ = false;
    int64_t count_ = 1;
    int64_t lowest_offset_ = 0;
    int64_t end_offset_ = 0;
};

void require_float(const Tensor &tensor);
void require_dtype(const Tensor &tensor, sylvite_dtype dtype);
void require_shape(const Tensor &tensor, const int64_t *shape, int rank);

inline void require_same_shape(const Tensor &tensor, const Tensor &model) {
    require_shape(tensor, model.view().shape, model.rank());
}

// `out` must have the shape that `a` and `b` broadcast to under NumPy's rules.
void require_broadcast_shape(const Tensor &out, const Tensor &a, const Tensor &b);

// The byte stride of `tensor` along `axis` of the rank-`rank` shape that it broadcasts to.
inline int64_t broadcast_byte_stride(const Tensor &tensor, int axis, int rank) {
    const int own_axis = axis - (rank - tensor.rank());
    return own_axis < 0 ? 0 : tensor.byte_stride(own_axis);
}

// A description without data: dense, with its axes in the order of `strides`. One whose stride is 0
// keeps its row-major place.
sylvite_tensor dense_in_order(const Shape &shape, const Shape &strides, sylvite_dtype type);

// Maps a possibly negative axis into [0, rank).
int checked_axis(const char *name, int32_t axis, const Tensor &tensor);

// A list of distinct axes, as a mask with bit i for axis i.
uint32_t checked_axes(const int32_t *axes, int32_t count, const Tensor &tensor);

}  // namespace sylvite::internal
