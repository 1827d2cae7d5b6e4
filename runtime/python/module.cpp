#include "python/arguments.h"
#include "python/call.h"
#include "python/devices.h"
#include "python/numpy_arrays.h"

namespace sylvite::python {
namespace {

nb::object info() {
    sylvite_isa isa = SYLVITE_ISA_BEST;
    int32_t threads = 0;
    check(sylvite_get_isa(nullptr, &isa));
    check(sylvite_get_num_threads(nullptr, &threads));
    nb::dict facts;
    facts["version"] = sylvite_version();
    facts["isa"] = sylvite_isa_name(isa);
    facts["threads"] = threads;
    facts["vulkan"] = vulkan_device_name();
    return std::move(facts);
}

nb::object set_num_threads(nb::handle n) {
    const int64_t count = n.is_none() ? 0 : integer<int64_t>("n", n);
    if (!n.is_none() && (count < 1 || count > SYLVITE_MAX_THREADS)) {
        raise(PyExc_ValueError, "n is %R, but must be from 1 to %d, or None for the default",
              n.ptr(), SYLVITE_MAX_THREADS);
    }
    check(sylvite_set_num_threads(static_cast<int32_t>(count)));
    return nb::none();
}

}  // namespace
}  // namespace sylvite::python

NB_MODULE(_native, module) {
    using namespace sylvite::python;
    import_numpy();
    prepare_calls();
    module.attr("version") = sylvite_version();
    define(module, "info", info);
    define(module, "set_num_threads", set_num_threads);
    define(module, "as_ndarray", +[](nb::handle x) { return as_ndarray("x", x); });
    define(
        module, "is_torch_tracing", +[]() -> nb::object { return nb::bool_(is_torch_tracing()); });
    define_dense_operations(module);
    define_concat_shuffle(module);
    define_coo_operations(module);
    define_vulkan_functions(module);
}
