#include "python/torch_tensors.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>

#include "families/signatures.h"
#include "python/errors.h"
#include "python/torch_records.h"

namespace sylvite::python {
namespace {

using nb::dlpack::dltensor;
using nb::dlpack::dtype_code;

// The table of C functions that DLPack 1.3 lets a tensor type publish, as far as it is used here.
// It describes a tensor ten times faster than a capsule, which PyTorch before 2.10 needs.
struct ExchangeApi {
    uint32_t major_version;
    uint32_t minor_version;
    const void *previous_version;
    std::array<void (*)(), 3> owning_functions;
    int (*describe)(void *tensor, dltensor *description);
};

// Looked up once and never released.
struct Torch {
    explicit Torch(nb::handle module)
        : tensor_type(module.attr("Tensor")), empty_like(module.attr("empty_like")),
          empty_strided(module.attr("empty_strided")),
          increment_version(module.attr("autograd").attr("graph").attr("increment_version")),
          to_dlpack(module.attr("utils").attr("dlpack").attr("to_dlpack")),
          cpu(module.attr("device")("cpu")) {
        for (size_t dtype = SYLVITE_I8; dtype < internal::kNumpyNames.size(); ++dtype) {
            types[dtype] = nb::getattr(module, internal::kNumpyNames[dtype], nb::none());
        }
        const nb::object table = nb::getattr(tensor_type, "__dlpack_c_exchange_api__", nb::none());
        if (PyCapsule_IsValid(table.ptr(), "dlpack_exchange_api") != 0) {
            const auto *api = static_cast<const ExchangeApi *>(
                PyCapsule_GetPointer(table.ptr(), "dlpack_exchange_api"));
            describe = api->major_version == 1 ? api->describe : nullptr;
        }
    }

    nb::object tensor_type, empty_like, empty_strided, increment_version, to_dlpack;
    nb::object cpu;
    std::array<nb::object, internal::kNumpyNames.size()> types;
    decltype(ExchangeApi::describe) describe = nullptr;
};

const Torch *torch = nullptr;

// 0 if Sylvite has no such type.
sylvite_dtype dtype_of(nb::dlpack::dtype type) {
    const sylvite_dtype word = word_of_size(type.bits / 8);
    if (type.lanes != 1) {
        return 0;
    }
    switch (static_cast<dtype_code>(type.code)) {
    case dtype_code::Bool: return SYLVITE_BOOL;
    case dtype_code::UInt: return word;
    case dtype_code::Int: return word != 0 ? word - 1 : 0;
    case dtype_code::Bfloat: return SYLVITE_BF16;
    case dtype_code::Float8_E4M3FN: return SYLVITE_F8_E4M3FN;
    case dtype_code::Float8_E5M2: return SYLVITE_F8_E5M2;
    case dtype_code::Float:
        return type.bits == 16 ? SYLVITE_F16 : type.bits == 32 ? SYLVITE_F32 : SYLVITE_F64;
    case dtype_code::Complex:
        return type.bits == 64 ? SYLVITE_C64 : type.bits == 128 ? SYLVITE_C128 : 0;
    default: return 0;
    }
}

void fill_view(const char *name, const dltensor &tensor, Elements elements, Array &array) {
    if (tensor.device.device_type != nb::device::cpu::value) {
        raise(PyExc_ValueError, "%s is on device %S, but must be on the CPU", name,
              nb::getattr(array.owner, "device").ptr());
    }
    sylvite_dtype dtype = dtype_of(tensor.dtype);
    if (dtype == 0 && elements != Elements::kNumbers) {
        dtype = word_of_size(tensor.dtype.bits * tensor.dtype.lanes / 8);
        array.opaque = true;
    }
    if (dtype == 0) {
        raise(PyExc_TypeError, "%s has type %S, which this operation does not compute with", name,
              nb::getattr(array.owner, "dtype").ptr());
    }
    require_supported_rank(name, tensor.ndim);
    array.view = sylvite_view(tensor.data, dtype, tensor.ndim, tensor.shape, tensor.strides);
    array.view.byte_offset = static_cast<int64_t>(tensor.byte_offset);
}

// The tensor owns the memory, so the capsule need not outlive this call.
Array view_of(const char *name, nb::object tensor, Elements elements) {
    Array array{{}, std::move(tensor), Kind::kTorch};
    dltensor description;
    if (torch->describe != nullptr && torch->describe(array.owner.ptr(), &description) == 0) {
        fill_view(name, description, elements, array);
        return array;
    }
    PyErr_Clear();
    const nb::object capsule =
        nb::steal(PyObject_CallFunctionObjArgs(torch->to_dlpack.ptr(), array.owner.ptr(), nullptr));
    if (!capsule.is_valid()) {
        PyErr_Clear();
        raise(
            PyExc_TypeError,
            "%s has layout %S, type %S and device %S, but must be a plain dense tensor on the CPU",
            name, nb::getattr(array.owner, "layout").ptr(), nb::getattr(array.owner, "dtype").ptr(),
            nb::getattr(array.owner, "device").ptr());
    }
    const auto *managed =
        static_cast<dltensor *>(nb::borrow<nb::capsule>(capsule).data("dltensor"));
    fill_view(name, *managed, elements, array);
    return array;
}

bool is_true(nb::handle value) { return value.ptr() == Py_True; }

// DLPack cannot say that the elements stand for their negatives or conjugates.
bool is_lazy_view(const Array &array) {
    const bool may_be_complex = array.view.dtype >= SYLVITE_C64 || array.opaque;
    return is_true(array.owner.attr("is_neg")()) ||
           (may_be_complex && is_true(array.owner.attr("is_conj")()));
}

nb::object tuple_of(const int64_t *values, int count) {
    nb::list list;
    std::for_each(values, values + count, [&](int64_t value) { list.append(value); });
    return nb::tuple(list);
}

// An instance of one of its classes shows that PyTorch is imported, and not just partly.
bool finds_torch(nb::handle object, const char *class_name) {
    if (torch == nullptr) {
        PyObject *module = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
        if (module != nullptr && nb::hasattr(module, class_name) &&
            nb::isinstance(object, nb::getattr(module, class_name))) {
            torch = new Torch(module);
        }
    }
    return torch != nullptr;
}

}  // namespace

bool is_torch_tensor(nb::handle object) {
    return finds_torch(object, "Tensor") &&
           PyObject_TypeCheck(object.ptr(),
                              reinterpret_cast<PyTypeObject *>(torch->tensor_type.ptr())) != 0;
}

sylvite_dtype torch_element_type(nb::handle type) {
    if (!type.is_none() && finds_torch(type, "dtype")) {
        for (sylvite_dtype dtype = SYLVITE_I8; dtype <= SYLVITE_F8_E5M2; ++dtype) {
            if (type.is(torch->types[dtype])) {
                return dtype;
            }
        }
    }
    return 0;
}

Array borrow_torch_tensor(const char *name, nb::handle tensor, Access access, Elements elements) {
    refuse_if_torch_records(name, tensor);
    Array array = view_of(name, nb::borrow(tensor), elements);
    if (is_lazy_view(array)) {
        if (access == Access::kWrite) {
            raise(PyExc_ValueError,
                  "%s is a lazily negated or conjugated view, but is written in place and so must "
                  "be a plain one",
                  name);
        }
        array = view_of(name, tensor.attr("resolve_conj")().attr("resolve_neg")(), elements);
    }
    return array;
}

Array allocate_torch_tensor(const Array &like, const sylvite_tensor &description) {
    const sylvite_tensor &model = like.view;
    const int rank = description.rank;
    const bool same_type = description.dtype == model.dtype;
    const bool same_shape =
        rank == model.rank && std::equal(model.shape, model.shape + rank, description.shape);
    if (same_type && same_shape) {
        return view_of("out", torch->empty_like(like.owner), Elements::kWords);
    }
    const nb::object dtype =
        same_type ? nb::getattr(like.owner, "dtype") : torch->types[description.dtype];
    return view_of("out",
                   same_shape ? torch->empty_like(like.owner, nb::arg("dtype") = dtype)
                              : torch->empty_strided(tuple_of(description.shape, rank),
                                                     tuple_of(description.strides, rank),
                                                     nb::arg("dtype") = dtype,
                                                     nb::arg("device") = torch->cpu),
                   Elements::kWords);
}

void increment_torch_version(nb::handle tensor) { torch->increment_version(tensor); }

}  // namespace sylvite::python
