// Runs any dense operation from its signature.
#include <algorithm>
#include <new>

#include "families/alternatives.h"
#include "python/binding.h"
#include "python/call.h"
#include "python/devices.h"
#include "python/numpy_arrays.h"
#include "python/promotion.h"

namespace sylvite::python {
namespace {

using nb::handle;

// The shape that the inputs broadcast to, in the memory order of the largest. Shapes that do not
// broadcast give an empty result, which costs nothing until the library refuses them.
sylvite_tensor describe_whole(const Binding &binding, const Operands &operands) {
    const Array *largest = &*operands.arrays[binding.operation.lead];
    sylvite_tensor whole = largest->view;
    for (int input = 0; input < binding.inputs && binding.broadcasting > 1; ++input) {
        const std::optional<Array> &array = operands.arrays[input];
        if (!array || array->view.rank == 0 || &*array == largest ||
            binding.operation.operands[input].shape != SYLVITEK_BROADCASTS) {
            continue;
        }
        const sylvite_tensor &view = array->view;
        if (const int added = view.rank - whole.rank; added > 0) {
            std::copy_backward(whole.shape, whole.shape + whole.rank, whole.shape + view.rank);
            std::fill_n(whole.shape, added, 1);
            whole.rank = view.rank;
        }
        for (int axis = 0; axis < view.rank; ++axis) {
            int64_t &extent = whole.shape[whole.rank - view.rank + axis];
            const int64_t own = view.shape[axis];
            extent = extent == 1 ? own : own == 1 || own == extent ? extent : 0;
        }
        largest = array->count() > largest->count() ? &*array : largest;
    }
    whole.buffer = nullptr;
    whole.byte_offset = 0;
    lay_out_like(largest->view, whole);
    return whole;
}

// The library is asked only where it must be, as it checks all the arguments once more.
sylvite_tensor describe(const Binding &binding, int output, const Operands &operands,
                        const OptionsStruct &options) {
    const sylvitek_operation &operation = binding.operation;
    if (operation.operands[output].shape == SYLVITEK_WHOLE && operation.describe == nullptr) {
        return describe_whole(binding, operands);
    }
    std::array<sylvite_tensor, SYLVITEK_MOST_OPERANDS> all;
    check(sylvitek_describe(&operation, operands.views.data(), options.pointer(), all.data()));
    return all[output - binding.inputs];
}

sylvite_dtype result_type(const sylvitek_operand &output, handle asked, const Array &model,
                          const Operands &operands) {
    if (asked.is_none() && output.type_positional == 0) {
        return operands.result_type != 0 ? operands.result_type
                                         : internal::default_type(output, model.view.dtype);
    }
    const sylvite_dtype type = element_type("dtype", asked);
    if (!internal::allows(output, type)) {
        raise(PyExc_TypeError, "dtype is %s, but must be %s", sylvite_dtype_name(type),
              internal::type_list(output.types).c_str());
    }
    return type;
}

// The caller's array, or else a new one; or nothing, if the output is absent.
void read_output(const Binding &binding, int output, handle given, handle type_asked,
                 Operands &operands, const OptionsStruct &options) {
    const sylvitek_operand &own = binding.operation.operands[output];
    const std::optional<Array> &model = operands.arrays[internal::model_of(binding.operation, own)];
    const sylvite_dtype type = model ? result_type(own, type_asked, *model, operands) : 0;
    if (given.is_none()) {
        if (model) {
            sylvite_tensor description = describe(binding, output, operands, options);
            description.dtype = type;
            operands.put(output, allocate(*operands.kind, description));
        }
        return;
    }
    const char *name = binding.outputs == 1 ? "out" : own.name;
    const bool moves_bits = internal::moves_bits(own);
    const Array &out =
        operands.put(output, borrow(name, given, Access::kWrite,
                                    moves_bits ? Elements::kWords : Elements::kNumbers));
    if (moves_bits) {
        require_same_opaque_type("out", *operands.kind, out);
    } else if (out.view.dtype != type &&
               (internal::caller_chooses_type(own) || operands.result_type != 0)) {
        raise(PyExc_TypeError, "%s has type %s, but must be %s", name,
              sylvite_dtype_name(out.view.dtype), sylvite_dtype_name(type));
    }
}

// `out` for several results, as a tuple: the caller's list could change during the call.
nb::object checked_outs(const Binding &binding, handle out) {
    const bool is_sequence = PyTuple_Check(out.ptr()) || PyList_Check(out.ptr());
    if (!is_sequence) {
        raise(PyExc_TypeError, "out is a %S, but must be a tuple of %d arrays",
              nb::getattr(out.type(), "__name__").ptr(), binding.outputs);
    }
    nb::object outs = checked(PySequence_Tuple(out.ptr()));
    if (nb::len(outs) != static_cast<size_t>(binding.outputs)) {
        raise(PyExc_ValueError, "out has %zu entries, but must have %d", nb::len(outs),
              binding.outputs);
    }
    return outs;
}

nb::object result(std::optional<Array> &array, handle given) {
    if (!array) {
        return nb::none();
    }
    if (!given.is_none()) {
        mark_written(*array);
        return nb::borrow(given);
    }
    return array->kind == Kind::kNumpyScalar ? unwrap_scalar(std::move(array->owner))
                                             : std::move(array->owner);
}

sylvite_status run_on(sylvite_context *context, const sylvitek_operation *operation,
                      const Operands *operands, const void *options) {
    return operands->run(operation, context, operands->views.data(), options);
}

nb::object run(const Binding &binding, PyObject *const *arguments) {
    const sylvitek_operation &operation = binding.operation;
    PyObject *const *values = arguments + binding.inputs;
    PyObject *const *types = values + operation.option_count;
    const handle out = types[binding.outputs];
    const handle device = types[binding.outputs + 1];

    OptionsStruct options(operation);
    for (int index = 0; index < operation.option_count; ++index) {
        if (((binding.number_options >> index) & 1U) == 0) {
            read_option(operation, index, values[index], options);
        }
    }
    Operands operands;
    read_inputs(binding, arguments, operands, options);

    const bool is_tuple = binding.outputs > 1 && !out.is_none();
    const nb::object outs = is_tuple ? checked_outs(binding, out) : nb::object();
    const auto given = [&](int place) -> handle {
        return is_tuple ? PyTuple_GetItem(outs.ptr(), place) : out;
    };
    for (int place = 0; place < binding.outputs; ++place) {
        read_output(binding, binding.inputs + place, given(place), types[place], operands, options);
    }

    std::optional<Array> *results = &operands.arrays[binding.inputs];
    const Array &largest = binding.broadcasting > 1 && results[0] ? *results[0] : *operands.kind;
    call(largest, run_on, context_for(device), &operation, &operands, options.pointer());

    if (binding.outputs == 1) {
        return result(results[0], out);
    }
    nb::object all = checked(PyTuple_New(binding.outputs));
    for (int place = 0; place < binding.outputs; ++place) {
        PyTuple_SetItem(all.ptr(), place, result(results[place], given(place)).release().ptr());
    }
    return all;
}

// nanobind would pack a variable number of arguments into a tuple, which shows in a tiny call.
PyObject *enter(PyObject *capsule, PyObject *const *arguments, Py_ssize_t count) noexcept {
    const auto &binding = *static_cast<const Binding *>(PyCapsule_GetPointer(capsule, nullptr));
    const int wanted = binding.operation.operand_count + binding.operation.option_count + 2;
    if (count != wanted) {
        return PyErr_Format(PyExc_TypeError, "%d arguments are needed", wanted);
    }
    try {
        return entered_from_python([&] { return run(binding, arguments); }).release().ptr();
    } catch (nb::python_error &error) {
        error.restore();
    } catch (const std::bad_alloc &) {
        PyErr_NoMemory();
    } catch (const std::exception &error) {
        PyErr_SetString(PyExc_RuntimeError, error.what());
    }
    return nullptr;
}

}  // namespace

Binding::Binding(const sylvitek_operation &bound)
    : operation(bound), inputs(internal::input_count(bound)), outputs(bound.operand_count - inputs),
      promotes(python::promotes(bound)) {
    for (int input = 0; input < inputs; ++input) {
        broadcasting += bound.operands[input].shape == SYLVITEK_BROADCASTS ? 1 : 0;
        number_option[input] = internal::option_sharing(bound, bound.operands[input]);
        number_options |= number_option[input] < 0 ? 0 : uint64_t{1} << number_option[input];
    }
    if (broadcasting > 0 && bound.operands[bound.lead].shape != SYLVITEK_BROADCASTS) {
        ++broadcasting;
    }
}

nb::object bind(const sylvitek_operation &operation) {
    static PyMethodDef method = {"run",
                                 reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(enter)),
                                 METH_FASTCALL, nullptr};
    const nb::capsule binding(new Binding(operation),
                              [](void *owned) noexcept { delete static_cast<Binding *>(owned); });
    return checked(PyCFunction_NewEx(&method, binding.ptr(), nullptr));
}

}  // namespace sylvite::python
