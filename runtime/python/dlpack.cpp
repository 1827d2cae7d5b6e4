#include "python/dlpack.h"

#include <nanobind/ndarray.h>

#include <array>
#include <memory>

#include "python/errors.h"
#include "python/numpy_arrays.h"

namespace sylvite::python {
namespace {

using nb::dlpack::dtype_code;
using Imported = nb::ndarray<nb::ro>;

// As NumPy or ml_dtypes spells it.
nb::str type_name(const char *name, nb::dlpack::dtype type) {
    constexpr std::array kFloat8 = {"e3m4",     "e4m3", "e4m3b11fnuz", "e4m3fn",
                                    "e4m3fnuz", "e5m2", "e5m2fnuz",    "e8m0fnu"};
    const auto sized = [&](const char *kind) { return nb::str("{}{}").format(kind, +type.bits); };
    if (type.lanes == 1 && type.bits % 8 == 0) {
        switch (static_cast<dtype_code>(type.code)) {
        case dtype_code::Int: return sized("int");
        case dtype_code::UInt: return sized("uint");
        case dtype_code::Float: return sized("float");
        case dtype_code::Bfloat: return sized("bfloat");
        case dtype_code::Complex: return sized("complex");
        case dtype_code::Bool: return nb::str("bool");
        default: break;
        }
        const size_t format = size_t{type.code} - static_cast<size_t>(dtype_code::Float8_E3M4);
        if (format < kFloat8.size()) {
            return nb::str("float8_{}").format(kFloat8[format]);
        }
    }
    raise(PyExc_TypeError, "%s has DLPack's type %d in %d lanes of %d bits, which NumPy lacks",
          name, type.code, type.lanes, type.bits);
}

// Only a versioned capsule can say that it is read-only, and older exporters have none.
nb::object export_capsule(nb::handle exporter) {
    const nb::object method = exporter.attr("__dlpack__");
    try {
        return method(nb::arg("max_version") =
                          nb::make_tuple(nb::dlpack::major_version, nb::dlpack::minor_version));
    } catch (const nb::python_error &error) {
        if (!error.matches(PyExc_TypeError)) {
            throw;
        }
    }
    return method();
}

}  // namespace

bool exports_dlpack(nb::handle object) { return nb::hasattr(object, "__dlpack__"); }

nb::object ndarray_from_dlpack(const char *name, nb::handle exporter) {
    const nb::object capsule = export_capsule(exporter);
    auto imported = std::make_unique<Imported>();
    nb::ndarray<> writable;
    if (nb::try_cast(capsule, writable, /*convert=*/false)) {
        *imported = Imported(writable);
    } else if (!nb::try_cast(capsule, *imported, /*convert=*/false)) {
        raise(PyExc_TypeError, "%s exports %R, which is no DLPack tensor", name, capsule.ptr());
    }
    const int device = imported->device_type();
    if (device != nb::device::cpu::value && device != nb::device::cuda_host::value &&
        device != nb::device::cuda_managed::value && device != nb::device::rocm_host::value) {
        raise(PyExc_ValueError, "%s is on DLPack's device type %d, but must be on the CPU", name,
              device);
    }
    const auto rank = static_cast<int>(imported->ndim());
    require_supported_rank(name, rank);
    const nb::str type = type_name(name, imported->dtype());
    const sylvite_tensor view =
        sylvite_view(imported->data(), 0, rank, imported->shape_ptr(), imported->stride_ptr());
    const nb::capsule owner(imported.release(),
                            [](void *owned) noexcept { delete static_cast<Imported *>(owned); });
    return ndarray_over(view, type, owner, writable.is_valid() ? Access::kWrite : Access::kRead);
}

}  // namespace sylvite::python
