// Arguments other than arrays. Only what the C interface cannot express is refused here.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <initializer_list>
#include <limits>

#include "python/array.h"
#include "python/errors.h"
#include "python/torch_records.h"
#include "python/torch_tensors.h"

namespace sylvite::python {

namespace nb = nanobind;

template <class Integer> Integer integer(const char *name, nb::handle value) {
    if (!PyLong_Check(value.ptr()) && PyIndex_Check(value.ptr()) == 0) {
        raise(PyExc_TypeError, "%s is %R, but must be an integer", name, value.ptr());
    }
    int overflow = 0;
    const long long wide = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (wide == -1 && PyErr_Occurred() != nullptr) {
        throw nb::python_error();
    }
    // The C interface reads the lowest value as "not given".
    if (overflow != 0 || wide <= std::numeric_limits<Integer>::min() ||
        wide > std::numeric_limits<Integer>::max()) {
        raise(PyExc_ValueError, "%s is %R, but its magnitude must be below 2**%d", name,
              value.ptr(), std::numeric_limits<Integer>::digits);
    }
    return static_cast<Integer>(wide);
}

// Reads a sequence, or one integer, into `values`. Returns how many there were.
template <class Integer, size_t Capacity>
int32_t integers(const char *name, nb::handle value, Integer (&values)[Capacity]) {
    if (!is_list(value)) {
        values[0] = integer<Integer>(name, value);
        return 1;
    }
    size_t count = 0;
    const bool iterable = PySequence_Check(value.ptr()) != 0;
    const nb::object items = iterable ? nb::borrow(value) : as_ndarray(name, value);
    for (const nb::handle item : items) {
        if (count == Capacity) {
            raise(PyExc_ValueError, "%s has %zu entries, but may have at most %zu", name,
                  nb::len(items), Capacity);
        }
        values[count++] = integer<Integer>(name, item);
    }
    return static_cast<int32_t>(count);
}

inline double real(const char *name, nb::handle value) {
    if (!PyFloat_Check(value.ptr()) && !PyLong_Check(value.ptr()) && is_torch_tensor(value)) {
        refuse_if_torch_records(name, value);
    }
    const double result = PyFloat_AsDouble(value.ptr());
    if (result == -1 && PyErr_Occurred() != nullptr) {
        const bool too_large = PyErr_ExceptionMatches(PyExc_OverflowError) != 0;
        PyErr_Clear();
        if (too_large) {
            raise(PyExc_ValueError, "%s is beyond 1.8e308, but must fit a float", name);
        }
        raise(PyExc_TypeError, "%s is %R, but must be a real number", name, value.ptr());
    }
    return result;
}

inline int32_t flag(nb::handle value) {
    const int truth = PyObject_IsTrue(value.ptr());
    if (truth < 0) {
        throw nb::python_error();
    }
    return truth;
}

// The position of `value` among `words`, which are listed in the order of the C constants.
inline int32_t choice(const char *name, nb::handle value, const char *const *words, int32_t count) {
    for (int32_t position = 0; position < count && PyUnicode_Check(value.ptr()); ++position) {
        if (PyUnicode_CompareWithASCIIString(value.ptr(), words[position]) == 0) {
            return position;
        }
    }
    nb::list known;
    std::for_each(words, words + count, [&](const char *word) { known.append(word); });
    raise(PyExc_ValueError, "%s is %R, but must be one of %R", name, value.ptr(), known.ptr());
}

inline int32_t choice(const char *name, nb::handle value,
                      std::initializer_list<const char *> words) {
    return choice(name, value, words.begin(), static_cast<int32_t>(words.size()));
}

}  // namespace sylvite::python
