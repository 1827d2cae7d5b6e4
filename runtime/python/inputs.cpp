// An operation's inputs: arrays, and numbers that stand for arrays or for options.
#include <cstring>

#include "core/dtype.h"
#include "core/float_environment.h"
#include "families/alternatives.h"
#include "python/arguments.h"
#include "python/binding.h"
#include "python/numpy_arrays.h"
#include "python/promotion.h"

namespace sylvite::python {
namespace {

using internal::allows;
using nb::handle;

template <class Integer> void store_integer(const char *name, handle number, uint64_t &storage) {
    const auto value = integer<Integer>(name, number);
    std::memcpy(&storage, &value, sizeof value);
}

// An operand whose type the numbers beside it take. A Python number here is an f64.
Array typed_operand(const sylvitek_operand &operand, handle object) {
    const char *name = operand.name;
    Array array = is_real_number(object) && !is_numpy_float_scalar(object)
                      ? borrow(name, nb::float_(real(name, object)))
                      : borrow(name, object);
    // The library would name the number that took this type.
    if (!allows(operand, array.view.dtype) && allows(operand, SYLVITE_F32)) {
        raise(PyExc_TypeError, "%s has type %s, but must be %s", name,
              sylvite_dtype_name(array.view.dtype), internal::type_list(operand.types).c_str());
    }
    return array;
}

// Of the inputs that share the leading one's type: the first array, or else the first NumPy float.
int type_giver(const Binding &binding, PyObject *const *arguments) {
    const int lead = binding.operation.lead;
    const auto claim = [&](int input) {
        return !is_real_number(arguments[input])         ? 2
               : is_numpy_float_scalar(arguments[input]) ? 1
                                                         : 0;
    };
    int giver = lead;
    for (int input = 0; input < binding.inputs && claim(giver) < 2; ++input) {
        const sylvitek_operand &operand = binding.operation.operands[input];
        if (operand.shape == SYLVITEK_BROADCASTS && operand.type_of == lead &&
            arguments[input] != Py_None && claim(input) > claim(giver)) {
            giver = input;
        }
    }
    return giver;
}

// Inputs that broadcast together, any of which may be a number.
void read_broadcasting(const Binding &binding, PyObject *const *arguments, Operands &operands) {
    const sylvitek_operand *own = binding.operation.operands;
    const int giver = type_giver(binding, arguments);
    operands.kind = &operands.put(giver, typed_operand(own[giver], arguments[giver]));
    const sylvite_dtype type = operands.kind->view.dtype;
    for (int input = 0; input < binding.inputs; ++input) {
        const sylvitek_operand &operand = own[input];
        const handle object = arguments[input];
        if (input == giver || operand.shape != SYLVITEK_BROADCASTS ||
            binding.number_option[input] >= 0 || (operand.optional != 0 && object.is_none())) {
            continue;
        }
        if (is_real_number(object)) {
            const sylvite_dtype dtype = allows(operand, type) ? type : __builtin_ctz(operand.types);
            operands.put(input,
                         number_operand(operand.name, object, dtype, operands.numbers[input]));
        } else if (const Array &array = operands.put(input, borrow(operand.name, object));
                   operands.kind->kind == Kind::kNumpyScalar) {
            operands.kind = &array;
        }
    }
}

Array borrow_input(const sylvitek_operand &operand, handle object) {
    if (operand.shape == SYLVITEK_OVER_AXES || operand.shape == SYLVITEK_ALONG_AXIS) {
        return borrow_floats(operand.name, object);
    }
    return borrow(operand.name, object, Access::kRead,
                  internal::moves_bits(operand) ? Elements::kWords : Elements::kNumbers);
}

}  // namespace

Array number_operand(const char *name, handle number, sylvite_dtype dtype, uint64_t &storage) {
    if (dtype == SYLVITE_I32) {
        store_integer<int32_t>(name, number, storage);
    } else if (dtype == SYLVITE_I64) {
        store_integer<int64_t>(name, number, storage);
    } else if (internal::is_float(dtype)) {
        const double value = real(name, number);
        const internal::DefaultFloatEnvironment environment;
        internal::store_float(value, &storage, dtype);
    } else {
        return borrow(name, number);
    }
    Array array;
    array.view.data = &storage;
    array.view.dtype = dtype;
    return array;
}

void read_inputs(const Binding &binding, PyObject *const *arguments, Operands &operands,
                 OptionsStruct &options) {
    const sylvitek_operation &operation = binding.operation;
    if (binding.promotes && !(is_real_number(arguments[0]) && is_real_number(arguments[1]))) {
        read_promoting(binding, arguments, operands);
    } else if (binding.broadcasting > 1) {
        read_broadcasting(binding, arguments, operands);
    }
    for (int input = 0; input < binding.inputs; ++input) {
        const sylvitek_operand &operand = operation.operands[input];
        const handle object = arguments[input];
        if (object.is_none() && operand.optional != 0) {
            continue;
        }
        if (binding.number_option[input] >= 0 && !is_list(object)) {
            read_option(operation, binding.number_option[input], object, options);
        } else if (operands.views[input] == nullptr) {
            operands.put(input, borrow_input(operand, object));
        }
        if (operand.field != 0) {
            options.set(operand.field, operands.views[input]);
        }
    }
    if (operands.kind == nullptr) {
        operands.kind = &operands.arrays[operation.lead].value();
    }
}

}  // namespace sylvite::python
