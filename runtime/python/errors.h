#pragma once

#include <nanobind/nanobind.h>

#include "sylvite/core.h"

namespace sylvite::python {

// `format` is PyUnicode_FromFormat's: %S and %R take a PyObject.
template <class... Values>
[[noreturn]] void raise(PyObject *type, const char *format, Values... values) {
    PyErr_Format(type, format, values...);
    throw nanobind::python_error();
}

inline void check(sylvite_status status) {
    if (status != SYLVITE_OK) {
        raise(status == SYLVITE_INVALID_ARGUMENT ? PyExc_ValueError
              : status == SYLVITE_INVALID_TYPE   ? PyExc_TypeError
              : status == SYLVITE_OUT_OF_MEMORY  ? PyExc_MemoryError
                                                 : PyExc_RuntimeError,
              "%s", sylvite_last_error());
    }
}

// Owns the result of a C API call, which is null after an error.
inline nanobind::object checked(PyObject *result) {
    if (result == nullptr) {
        throw nanobind::python_error();
    }
    return nanobind::steal(result);
}

}  // namespace sylvite::python
