#include "python/numpy_arrays.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <array>

#include "core/dtype.h"
#include "families/signatures.h"
#include "python/errors.h"

namespace sylvite::python {
namespace {

std::array<PyArray_Descr *, internal::kNumpyNames.size()> descriptors{};

PyArrayObject *as_array(nb::handle ndarray) {
    return reinterpret_cast<PyArrayObject *>(ndarray.ptr());
}

// Whatever the byte order; 0 if Sylvite has no such type.
sylvite_dtype dtype_of(const PyArray_Descr *type) {
    switch (type->type_num) {
    case NPY_BOOL: return SYLVITE_BOOL;
    case NPY_HALF: return SYLVITE_F16;
    case NPY_FLOAT: return SYLVITE_F32;
    case NPY_DOUBLE: return SYLVITE_F64;
    case NPY_CFLOAT: return SYLVITE_C64;
    case NPY_CDOUBLE: return SYLVITE_C128;
    default: break;
    }
    if (PyTypeNum_ISINTEGER(type->type_num)) {
        // Each signed type precedes the unsigned one of its size.
        return word_of_size(PyDataType_ELSIZE(type)) - (PyTypeNum_ISSIGNED(type->type_num) ? 1 : 0);
    }
    for (const sylvite_dtype added : {SYLVITE_BF16, SYLVITE_F8_E4M3FN, SYLVITE_F8_E5M2}) {
        if (type->type_num == descriptors[added]->type_num) {
            return added;
        }
    }
    return 0;
}

// Returns a new reference.
PyArray_Descr *descriptor_of(const Array &like, sylvite_dtype dtype) {
    PyArray_Descr *type =
        dtype == like.view.dtype ? PyArray_DESCR(as_array(like.owner)) : descriptors[dtype];
    Py_INCREF(reinterpret_cast<PyObject *>(type));
    return type;
}

// Every power of two that divides the result divides each stride that is ever applied.
uint64_t stride_bits(PyArrayObject *array) {
    uint64_t bits = 0;
    for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
        if (PyArray_DIM(array, axis) == 0) {
            return 0;
        }
        bits |= PyArray_DIM(array, axis) > 1 ? PyArray_STRIDE(array, axis) : 0;
    }
    return bits;
}

bool is_viewable_as(PyArrayObject *array, sylvite_dtype dtype) {
    const internal::DtypeInfo &type = internal::dtype_info(dtype);
    const auto address = reinterpret_cast<uintptr_t>(PyArray_DATA(array));
    return (stride_bits(array) & (type.size - 1)) == 0 &&
           ((address & (type.alignment - 1)) == 0 || PyArray_SIZE(array) == 0);
}

// The widest word into which every element divides.
sylvite_dtype widest_piece(PyArrayObject *array) {
    const uint64_t bits = stride_bits(array) | reinterpret_cast<uintptr_t>(PyArray_DATA(array)) |
                          PyArray_ITEMSIZE(array) | 8;
    return word_of_size(static_cast<int64_t>(bits & -bits));
}

// Sets the view's type, and `opaque` if that is only a stand-in.
void choose_dtype(const char *name, PyArrayObject *array, Elements elements, Array &result) {
    PyArray_Descr *type = PyArray_DESCR(array);
    const sylvite_dtype known = dtype_of(type);
    if (elements == Elements::kNumbers) {
        if (known == 0) {
            raise(PyExc_TypeError, "%s has type %S, which this operation does not compute with",
                  name, type);
        }
        result.view.dtype = known;
        return;
    }
    if (PyDataType_REFCHK(type)) {
        raise(PyExc_TypeError, "%s has type %S, but must hold plain data, not references", name,
              type);
    }
    result.opaque = known == 0 || PyArray_ISBYTESWAPPED(array);
    result.view.dtype = elements == Elements::kBytes ? widest_piece(array)
                        : known != 0                 ? known
                                                     : word_of_size(PyArray_ITEMSIZE(array));
    if (result.view.dtype == 0) {
        raise(PyExc_TypeError, "%s has type %S of %zd bytes, but elements must have 1, 2, 4 or 8",
              name, type, static_cast<Py_ssize_t>(PyArray_ITEMSIZE(array)));
    }
}

// Aligned, in the same memory order, and in this machine's byte order if `swap`.
nb::object plain_copy(PyArrayObject *array, bool swap) {
    if (!swap) {
        return checked(PyArray_NewCopy(array, NPY_KEEPORDER));
    }
    nb::object copy = checked(PyArray_NewLikeArray(
        array, NPY_KEEPORDER, PyArray_DescrFromType(PyArray_TYPE(array)), /*subok=*/0));
    if (PyArray_CopyInto(as_array(copy), array) != 0) {
        throw nb::python_error();
    }
    return copy;
}

void describe(const char *name, PyArrayObject *array, sylvite_tensor &view) {
    const int size = internal::dtype_info(view.dtype).size;
    const bool in_pieces = size != PyArray_ITEMSIZE(array) && PyArray_NDIM(array) > 0;
    view.data = PyArray_DATA(array);
    view.rank = PyArray_NDIM(array);
    require_supported_rank(name, view.rank + (in_pieces ? 1 : 0));
    for (int axis = 0; axis < view.rank; ++axis) {
        view.shape[axis] = PyArray_DIM(array, axis);
        view.strides[axis] = PyArray_STRIDE(array, axis) >> __builtin_ctz(size);
    }
    if (in_pieces) {
        view.shape[view.rank] = PyArray_ITEMSIZE(array) / size;
        view.strides[view.rank++] = 1;
    }
}

// Takes over the reference to `type`. Allocates if `data` is null.
nb::object new_ndarray(PyArray_Descr *type, const sylvite_tensor &layout, void *data, int flags) {
    const npy_uintp size = PyDataType_ELSIZE(type);
    std::array<npy_intp, SYLVITE_MAX_RANK> shape{};
    std::array<npy_intp, SYLVITE_MAX_RANK> strides{};
    for (int axis = 0; axis < layout.rank; ++axis) {
        shape[axis] = layout.shape[axis];
        strides[axis] = static_cast<npy_intp>(layout.strides[axis] * size);
    }
    return checked(PyArray_NewFromDescr(&PyArray_Type, type, layout.rank, shape.data(),
                                        strides.data(), data, flags, nullptr));
}

}  // namespace

void import_numpy() {
    if (PyArray_ImportNumPyAPI() != 0) {
        throw nb::python_error();
    }
    nb::module_::import_("ml_dtypes");
    for (size_t dtype = SYLVITE_I8; dtype < internal::kNumpyNames.size(); ++dtype) {
        if (PyArray_DescrConverter(nb::str(internal::kNumpyNames[dtype]).ptr(),
                                   &descriptors[dtype]) != NPY_SUCCEED) {
            throw nb::python_error();
        }
    }
}

sylvite_dtype numpy_element_type(nb::handle type) {
    PyArray_Descr *descriptor = nullptr;
    // NumPy reads None as float64.
    if (type.is_none() || PyArray_DescrConverter(type.ptr(), &descriptor) != NPY_SUCCEED) {
        PyErr_Clear();
        return 0;
    }
    const nb::object owner = nb::steal(reinterpret_cast<PyObject *>(descriptor));
    return dtype_of(descriptor);
}

bool is_ndarray(nb::handle object) { return PyArray_Check(object.ptr()); }

bool is_numpy_float_scalar(nb::handle object) {
    return PyArray_IsScalar(object.ptr(), Floating) ||
           Py_TYPE(object.ptr()) == descriptors[SYLVITE_BF16]->typeobj;
}

bool is_real_number(nb::handle object) {
    PyObject *value = object.ptr();
    return !PyArray_CheckExact(value) &&
           (PyLong_Check(value) || PyFloat_Check(value) || is_numpy_float_scalar(object) ||
            PyArray_IsScalar(value, Integer));
}

nb::object to_ndarray(nb::handle object) {
    return checked(PyArray_FromAny(object.ptr(), nullptr, 0, 0, 0, nullptr));
}

bool exposes_memory(nb::handle object) {
    return PyObject_CheckBuffer(object.ptr()) != 0 && !PyArray_CheckAnyScalar(object.ptr());
}

nb::object ndarray_over(const sylvite_tensor &view, nb::handle type, nb::handle owner,
                        Access access) {
    PyArray_Descr *descriptor = nullptr;
    if (PyArray_DescrConverter(type.ptr(), &descriptor) != NPY_SUCCEED) {
        throw nb::python_error();
    }
    nb::object ndarray = new_ndarray(descriptor, view, view.data,
                                     access == Access::kWrite ? NPY_ARRAY_WRITEABLE : 0);
    if (PyArray_SetBaseObject(as_array(ndarray), owner.inc_ref().ptr()) != 0) {
        throw nb::python_error();
    }
    return ndarray;
}

nb::object to_float64_ndarray(nb::handle object) {
    return checked(PyArray_FROM_OT(object.ptr(), NPY_DOUBLE));
}

Array borrow_ndarray(const char *name, nb::handle ndarray, Access access, Elements elements) {
    Array result;
    result.owner = nb::borrow(ndarray);
    PyArrayObject *array = as_array(ndarray);
    choose_dtype(name, array, elements, result);
    if (access == Access::kWrite && !PyArray_ISWRITEABLE(array)) {
        raise(PyExc_ValueError, "%s is read-only, but must be writable", name);
    }
    const bool swapped = elements == Elements::kNumbers && PyArray_ISBYTESWAPPED(array);
    if (swapped || !is_viewable_as(array, result.view.dtype)) {
        if (access == Access::kWrite && swapped) {
            raise(PyExc_TypeError,
                  "%s has type %S, but is written in place and so must have native byte order",
                  name, PyArray_DESCR(array));
        }
        if (access == Access::kWrite) {
            raise(PyExc_ValueError,
                  "%s is not aligned to its elements, but is written in place and so must be",
                  name);
        }
        result.owner = plain_copy(array, swapped);
    }
    describe(name, as_array(result.owner), result.view);
    return result;
}

Array allocate_ndarray(const Array &like, const sylvite_tensor &description) {
    Array result{description,
                 new_ndarray(descriptor_of(like, description.dtype), description, nullptr, 0),
                 like.kind, like.opaque};
    result.view.data = PyArray_DATA(as_array(result.owner));
    return result;
}

nb::object unwrap_scalar(nb::object ndarray) {
    return checked(PyArray_Return(as_array(ndarray.release())));
}

}  // namespace sylvite::python
