#include "core/tensor.h"

#include <algorithm>
#include <cstdio>

#include "core/arithmetic.h"
#include "core/error.h"

namespace sylvite::internal {
namespace {

// Leaves room to add offsets and to multiply counts by element sizes without overflow.
constexpr int64_t kMaxCount = int64_t{1} << 56;
constexpr int64_t kMaxSpan = std::min<int64_t>(int64_t{1} << 60, PTRDIFF_MAX);
constexpr int64_t kLargestElement = dtype_info(SYLVITE_C128).size;

}  // namespace

ShapeText::ShapeText(const int64_t *extents, int rank) {
    size_t length = 0;
    text[length++] = '(';
    for (int axis = 0; axis < rank; ++axis) {
        length += std::snprintf(&text[length], text.size() - length, "%s%" PRId64,
                                axis == 0 ? "" : ", ", extents[axis]);
    }
    text[length] = ')';
}

Tensor::Tensor(const char *name, const sylvite_tensor *view)
    : name_(name), view_(&require_pointer(name, view)), element_size_(dtype_info(dtype()).size) {
    if (element_size_ == 0) {
        fail(SYLVITE_INVALID_TYPE, "%s.dtype is %d, which is not an element type", name, dtype());
    }
    if (rank() < 0 || rank() > SYLVITE_MAX_RANK) {
        refuse("%s has rank %d, but the rank must be from 0 to %d", name, rank(), SYLVITE_MAX_RANK);
    }
    row_major_ = measure_if_row_major();
    if (!row_major_) {
        measure();
    }
    if (empty()) {
        return;
    }
    if ((view->data == nullptr) == (view->buffer == nullptr)) {
        refuse("%s has %s data and %s buffer, but needs exactly one of them", name,
               on_device() ? "both" : "no", on_device() ? "a" : "no");
    }
    if (view->byte_offset < 0 || view->byte_offset > (on_device() ? int64_t{1} << 60 : kMaxSpan)) {
        refuse("%s.byte_offset is %" PRId64 ", but must lie inside its memory", name,
               view->byte_offset);
    }
    const int alignment = dtype_info(dtype()).alignment;
    const uint64_t address = reinterpret_cast<uintptr_t>(view->data) + view->byte_offset;
    if ((address & (alignment - 1)) != 0) {
        refuse("%s starts at 0x%" PRIx64 ", but %s elements must be aligned to %d bytes", name,
               address, sylvite_dtype_name(dtype()), alignment);
    }
}

// The commonest layout takes a third of the instructions, which matters in a tiny call.
bool Tensor::measure_if_row_major() {
    int64_t count = 1;
    for (int axis = rank() - 1; axis >= 0; --axis) {
        const int64_t length = extent(axis);
        if (length < 1 || (view_->strides[axis] != count && length > 1) ||
            __builtin_mul_overflow(count, length, &count)) {
            return false;
        }
    }
    if (count > std::min(kMaxCount, kMaxSpan / kLargestElement)) {
        return false;
    }
    count_ = count;
    end_offset_ = count * element_size_;
    return true;
}

void Tensor::measure() {
    bool too_large = false;
    bool has_no_elements = false;
    end_offset_ = element_size_;
    for (int axis = 0; axis < rank(); ++axis) {
        const int64_t length = extent(axis);
        if (length < 0) {
            refuse("%s has shape %s, but extents must not be negative", name_,
                   shape_text().c_str());
        }
        has_no_elements |= length == 0;
        if (length > 1) {
            int64_t reach = 0;
            too_large |= __builtin_mul_overflow(count_, length, &count_);
            too_large |= __builtin_mul_overflow(view_->strides[axis], length - 1, &reach);
            too_large |= __builtin_mul_overflow(reach, element_size_, &reach);
            int64_t &side = reach < 0 ? lowest_offset_ : end_offset_;
            too_large |= __builtin_add_overflow(side, reach, &side);
        }
    }
    if (has_no_elements) {
        count_ = 0;
    } else if (too_large || count_ > kMaxCount || end_offset_ > kMaxSpan ||
               lowest_offset_ < -kMaxSpan) {
        refuse("%s has shape %s and strides %s, which is more than memory can address", name_,
               shape_text().c_str(), ShapeText(view_->strides, rank()).c_str());
    }
}

void require_float(const Tensor &tensor) {
    if (!is_float(tensor.dtype())) {
        fail(SYLVITE_INVALID_TYPE, "%s has type %s, but must be f16, bf16, f32 or f64",
             tensor.name(), sylvite_dtype_name(tensor.dtype()));
    }
}

void require_dtype(const Tensor &tensor, sylvite_dtype dtype) {
    if (tensor.dtype() != dtype) {
        fail(SYLVITE_INVALID_TYPE, "%s has type %s, but must be %s", tensor.name(),
             sylvite_dtype_name(tensor.dtype()), sylvite_dtype_name(dtype));
    }
}

void require_shape(const Tensor &tensor, const int64_t *shape, int rank) {
    bool same = tensor.rank() == rank;
    for (int axis = 0; same && axis < rank; ++axis) {
        same = tensor.extent(axis) == shape[axis];
    }
    if (!same) {
        refuse("%s has shape %s, but must have shape %s", tensor.name(),
               tensor.shape_text().c_str(), ShapeText(shape, rank).c_str());
    }
}

void require_broadcast_shape(const Tensor &out, const Tensor &a, const Tensor &b) {
    const int rank = std::max(a.rank(), b.rank());
    const auto extent_of = [rank](const Tensor &tensor, int axis) -> int64_t {
        const int own_axis = axis - (rank - tensor.rank());
        return own_axis < 0 ? 1 : tensor.extent(own_axis);
    };
    Shape shape;
    for (int axis = 0; axis < rank; ++axis) {
        const int64_t in_a = extent_of(a, axis);
        const int64_t in_b = extent_of(b, axis);
        if (in_a != in_b && in_a != 1 && in_b != 1) {
            refuse("%s has shape %s and %s has shape %s, but they must broadcast together",
                   a.name(), a.shape_text().c_str(), b.name(), b.shape_text().c_str());
        }
        shape.push_back(in_a == 1 ? in_b : in_a);
    }
    require_shape(out, shape.begin(), rank);
}

sylvite_tensor dense_in_order(const Shape &shape, const Shape &strides, sylvite_dtype type) {
    const int rank = shape.size();
    sylvite_tensor out = sylvite_view(nullptr, type, rank, shape.begin(), nullptr);
    FixedVector<int, SYLVITE_MAX_RANK> strided;
    for (int axis = rank - 1; axis >= 0; --axis) {
        if (strides[axis] != 0) {
            strided.push_back(axis);
        }
    }
    strided.sort([&](int a, int b) { return std::abs(strides[a]) < std::abs(strides[b]); });
    int64_t stride = 1;
    for (int place = rank - 1, next = 0; place >= 0; --place) {
        const int axis = strides[place] != 0 ? strided[next++] : place;
        out.strides[axis] = stride;
        stride = saturating_product(stride, shape[axis]);
    }
    return out;
}

int checked_axis(const char *name, int32_t axis, const Tensor &tensor) {
    const int rank = tensor.rank();
    if (rank == 0) {
        refuse("%s is %d, but %s has rank 0 and so no axis", name, axis, tensor.name());
    }
    if (axis < -rank || axis >= rank) {
        refuse("%s is %d, but must be from %d to %d as %s has rank %d", name, axis, -rank, rank - 1,
               tensor.name(), rank);
    }
    return axis < 0 ? axis + rank : axis;
}

uint32_t checked_axes(const int32_t *axes, int32_t count, const Tensor &tensor) {
    if (count < 1 || count > SYLVITE_MAX_RANK) {
        refuse("axis lists %d axes, but must list from 1 to %d", count, SYLVITE_MAX_RANK);
    }
    uint32_t mask = 0;
    for (int i = 0; i < count; ++i) {
        const int axis = checked_axis("axis", axes[i], tensor);
        if (((mask >> axis) & 1U) != 0) {
            refuse("axis lists axis %d twice, but the axes must be distinct", axis);
        }
        mask |= 1U << axis;
    }
    return mask;
}

}  // namespace sylvite::internal

sylvite_tensor sylvite_view(const void *data, sylvite_dtype dtype, int32_t rank,
                            const int64_t *shape, const int64_t *strides) {
    sylvite_tensor view{};
    view.data = const_cast<void *>(data);
    view.dtype = dtype;
    view.rank = rank;
    // Unsigned, so that an absurd shape wraps here and is refused by the operation.
    uint64_t dense_stride = 1;
    for (int axis = std::clamp(rank, 0, SYLVITE_MAX_RANK) - 1; axis >= 0; --axis) {
        view.shape[axis] = shape != nullptr ? shape[axis] : -1;
        view.strides[axis] =
            strides != nullptr ? strides[axis] : static_cast<int64_t>(dense_stride);
        dense_stride *= static_cast<uint64_t>(view.shape[axis]);
    }
    return view;
}
