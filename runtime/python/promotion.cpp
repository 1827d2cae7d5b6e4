#include "python/promotion.h"

#include <algorithm>
#include <string_view>

#include "core/dtype.h"
#include "ops/pow.h"
#include "python/arguments.h"
#include "python/numpy_arrays.h"
#include "python/torch_tensors.h"

namespace sylvite::python {
namespace {

using internal::dtype_info;
using internal::is_float;

// The narrowest float that holds both.
sylvite_dtype wider_float(sylvite_dtype a, sylvite_dtype b) {
    return a == b ? a : std::max<sylvite_dtype>({a, b, SYLVITE_F32});
}

// As numpy.power. An integer asks for a float of twice its size; any float holds a byte.
sylvite_dtype numpy_type(sylvite_dtype real, sylvite_dtype other) {
    if (is_float(other)) {
        return wider_float(real, other);
    }
    const int size = dtype_info(other).size;
    return size == 1 ? real : wider_float(real, size == 2 ? SYLVITE_F32 : SYLVITE_F64);
}

// As torch.pow. Integers widen nothing, and nor does a float of rank 0 beside a float tensor.
sylvite_dtype torch_type(const sylvite_tensor &real, const sylvite_tensor &other) {
    if (!is_float(other.dtype)) {
        return real.dtype;
    }
    if ((real.rank == 0) != (other.rank == 0)) {
        return real.rank != 0 ? real.dtype : other.dtype;
    }
    return wider_float(real.dtype, other.dtype);
}

const Array &read_array(const Binding &binding, int input, nb::handle object, Operands &operands) {
    const char *name = binding.operation.operands[input].name;
    const Array &array = operands.put(input, borrow(name, object));
    const sylvite_dtype type = array.view.dtype;
    if (!is_float(type) && !internal::is_integer(type) && type != SYLVITE_BOOL) {
        raise(PyExc_TypeError, "%s has type %s, but must be f16, bf16, f32, f64 or an integer",
              name, sylvite_dtype_name(type));
    }
    return array;
}

[[noreturn]] void refuse_integers(const char *x, const char *y) {
    raise(PyExc_TypeError, "x has type %s and y has type %s, but one must be a float", x, y);
}

// A number takes the type of a float array, even a NumPy scalar that NumPy would let widen it.
sylvite_dtype type_beside_number(const Array &array, nb::handle number, bool number_is_x) {
    const sylvite_dtype own = array.view.dtype;
    if (is_float(own)) {
        return own;
    }
    if (!PyFloat_Check(number.ptr()) && !is_numpy_float_scalar(number)) {
        const char *name = sylvite_dtype_name(own);
        refuse_integers(number_is_x ? "int" : name, number_is_x ? name : "int");
    }
    if (array.kind == Kind::kTorch) {
        return torch_element_type(nb::module_::import_("torch").attr("get_default_dtype")());
    }
    return numpy_type(borrow("number", number).view.dtype, own);
}

sylvite_dtype type_of_arrays(const Array &x, const Array &y) {
    const sylvite_tensor &real = is_float(x.view.dtype) ? x.view : y.view;
    const sylvite_tensor &other = is_float(x.view.dtype) ? y.view : x.view;
    if (!is_float(real.dtype)) {
        refuse_integers(sylvite_dtype_name(x.view.dtype), sylvite_dtype_name(y.view.dtype));
    }
    return x.kind == Kind::kTorch ? torch_type(real, other) : numpy_type(real.dtype, other.dtype);
}

sylvite_status run_promoting(const sylvitek_operation *operation, sylvite_context *context,
                             const sylvite_tensor *const *tensors, const void *options) {
    using internal::PowFunction;
    const bool is_pow = std::string_view(operation->name) == "pow";
    return internal::promoting_power(is_pow ? PowFunction::kPow : PowFunction::kPowr, context,
                                     tensors[0], tensors[1], tensors[2],
                                     static_cast<const sylvite_pow_options *>(options));
}

}  // namespace

bool promotes(const sylvitek_operation &operation) {
    const std::string_view name = operation.name;
    return operation.family == SYLVITEK_SPECIAL && (name == "pow" || name == "powr");
}

void read_promoting(const Binding &binding, PyObject *const *arguments, Operands &operands) {
    const int first_array = is_real_number(arguments[0]) ? 1 : 0;
    const int second = 1 - first_array;
    const Array &array = read_array(binding, first_array, arguments[first_array], operands);
    operands.kind = &array;
    sylvite_dtype type = 0;
    if (is_real_number(arguments[second])) {
        type = type_beside_number(array, arguments[second], second == 0);
        operands.put(second, number_operand(binding.operation.operands[second].name,
                                            arguments[second], type, operands.numbers[second]));
    } else {
        type = type_of_arrays(array, read_array(binding, second, arguments[second], operands));
    }
    if (operands.views[0]->dtype != type || operands.views[1]->dtype != type) {
        operands.result_type = type;
        operands.run = run_promoting;
    }
}

}  // namespace sylvite::python
