#include "python/array.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "python/devices.h"
#include "python/dlpack.h"
#include "python/errors.h"
#include "python/numpy_arrays.h"
#include "python/torch_tensors.h"

namespace sylvite::python {
namespace {

// DLPack comes first because __array__ may copy, or lack bf16. It may also reach what DLPack
// cannot, such as an array on a GPU.
nb::object foreign_ndarray(const char *name, nb::handle object, Access access) {
    if (exports_dlpack(object)) {
        try {
            return ndarray_from_dlpack(name, object);
        } catch (const nb::python_error &error) {
            if (access == Access::kWrite || !error.matches(PyExc_Exception) ||
                !nb::hasattr(object, "__array__")) {
                throw;
            }
        }
    }
    if (access == Access::kWrite && !exposes_memory(object)) {
        raise(PyExc_TypeError,
              "%s is a %S, but is written in place and so must be an array that shares its memory",
              name, object.type().attr("__name__").ptr());
    }
    return to_ndarray(object);
}

}  // namespace

Array borrow(const char *name, nb::handle object, Access access, Elements elements) {
    if (is_ndarray(object)) {
        return borrow_ndarray(name, object, access, elements);
    }
    if (is_torch_tensor(object)) {
        return borrow_torch_tensor(name, object, access, elements);
    }
    if (is_vulkan_array(object)) {
        return borrow_vulkan_array(name, object, access, elements);
    }
    Array array = borrow_ndarray(name, foreign_ndarray(name, object, access), access, elements);
    if (is_real_number(object)) {
        array.kind = Kind::kNumpyScalar;
    }
    return array;
}

nb::object as_ndarray(const char *name, nb::handle object) {
    if (is_torch_tensor(object)) {
        const Array tensor = borrow_torch_tensor(name, object, Access::kRead, Elements::kWords);
        return ndarray_from_dlpack(name, tensor.owner.attr("detach")());
    }
    return is_ndarray(object) ? nb::borrow(object) : foreign_ndarray(name, object, Access::kRead);
}

bool is_list(nb::handle value) {
    if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr())) {
        return false;
    }
    if (is_torch_tensor(value)) {
        return nb::cast<int64_t>(value.attr("numel")()) != 1;
    }
    if (PySequence_Check(value.ptr()) != 0) {
        // An array of rank 0 claims to be a sequence, but has no length.
        const bool has_length = PySequence_Size(value.ptr()) >= 0;
        PyErr_Clear();
        return has_length;
    }
    return (exports_dlpack(value) || nb::hasattr(value, "__array__")) &&
           nb::cast<int>(as_ndarray("an argument", value).attr("ndim")) > 0;
}

Array borrow_floats(const char *name, nb::handle object) {
    const bool has_type = is_ndarray(object) || is_torch_tensor(object) ||
                          nb::hasattr(object, "dtype") || exports_dlpack(object);
    return borrow(name, has_type ? nb::borrow(object) : to_float64_ndarray(object));
}

sylvite_dtype element_type(const char *name, nb::handle type) {
    sylvite_dtype found = torch_element_type(type);
    found = found != 0 ? found : numpy_element_type(type);
    if (found == 0) {
        raise(
            PyExc_TypeError,
            "%s is %R, but must be an element type of NumPy, ml_dtypes or PyTorch that Sylvite has",
            name, type.ptr());
    }
    return found;
}

Array allocate(const Array &like, const sylvite_tensor &description) {
    if (like.kind == Kind::kVulkan) {
        return allocate_vulkan_array(like, description);
    }
    return like.kind == Kind::kTorch ? allocate_torch_tensor(like, description)
                                     : allocate_ndarray(like, description);
}

void lay_out_like(const sylvite_tensor &model, sylvite_tensor &description) {
    const int added = description.rank - model.rank;
    const auto step = [&](int axis) -> int64_t {
        return axis < added || model.shape[axis - added] == 1
                   ? 0
                   : std::abs(model.strides[axis - added]);
    };
    // Unit and broadcast axes say nothing about memory order, so they keep their places.
    std::array<int, SYLVITE_MAX_RANK> outermost_first{};
    std::iota(outermost_first.begin(), outermost_first.end(), 0);
    for (int outer = 0; outer < description.rank; ++outer) {
        for (int inner = outer + 1; inner < description.rank && step(outer) != 0; ++inner) {
            if (step(outermost_first[inner]) > step(outermost_first[outer])) {
                std::swap(outermost_first[inner], outermost_first[outer]);
            }
        }
    }
    // Unsigned, so that an absurd shape wraps here and is refused by the allocator.
    uint64_t stride = 1;
    for (int place = description.rank - 1; place >= 0; --place) {
        const int axis = outermost_first[place];
        description.strides[axis] = static_cast<int64_t>(stride);
        stride *= std::max<uint64_t>(description.shape[axis], 1);
    }
}

void mark_written(const Array &array) {
    if (array.kind == Kind::kTorch) {
        increment_torch_version(array.owner);
    } else if (array.kind == Kind::kVulkan) {
        mark_vulkan_array_written(array.owner);
    }
}

sylvite_dtype word_of_size(int64_t bytes) {
    switch (bytes) {
    case 1: return SYLVITE_U8;
    case 2: return SYLVITE_U16;
    case 4: return SYLVITE_U32;
    case 8: return SYLVITE_U64;
    default: return 0;
    }
}

void require_same_opaque_type(const char *name, const Array &model, const Array &other) {
    if (model.opaque || other.opaque) {
        const nb::object wanted = model.owner.attr("dtype");
        const nb::object found = other.owner.attr("dtype");
        if ((model.kind == Kind::kTorch) != (other.kind == Kind::kTorch) || !found.equal(wanted)) {
            raise(PyExc_TypeError, "%s has type %S, but must be %S", name, found.ptr(),
                  wanted.ptr());
        }
    }
}

void require_supported_rank(const char *name, int rank) {
    if (rank > SYLVITE_MAX_RANK) {
        raise(PyExc_ValueError, "%s has rank %d, but the rank must be from 0 to %d", name, rank,
              SYLVITE_MAX_RANK);
    }
}

}  // namespace sylvite::python
