// concat_shuffle takes a list of arrays, which no signature describes.
#include <string>
#include <vector>

#include "python/arguments.h"
#include "python/call.h"
#include "python/devices.h"
#include "sylvite/shuffle.h"

namespace sylvite::python {
namespace {

using nb::handle;

nb::object concat_shuffle(handle tensors, handle axis, handle groups, handle out, handle device) {
    sylvite_concat_shuffle_options options = sylvite_concat_shuffle_defaults();
    options.axis = integer<int32_t>("axis", axis);
    if (!groups.is_none()) {
        options.groups = integer<int64_t>("groups", groups);
        if (options.groups < 1) {
            raise(PyExc_ValueError, "groups is %R, but must be at least 1", groups.ptr());
        }
    }
    // An array would be taken apart along its first axis, which is rarely what was meant.
    if (!PyTuple_Check(tensors.ptr()) && !PyList_Check(tensors.ptr())) {
        raise(PyExc_TypeError, "tensors is a %S, but must be a list or a tuple of arrays",
              nb::getattr(tensors.type(), "__name__").ptr());
    }
    std::vector<Array> inputs;
    std::vector<sylvite_tensor> views;
    const nb::object items = checked(PySequence_Tuple(tensors.ptr()));
    inputs.reserve(nb::len(items));
    views.reserve(nb::len(items));
    for (const handle item : items) {
        const std::string name = "tensors[" + std::to_string(inputs.size()) + "]";
        inputs.push_back(borrow(name.c_str(), item, Access::kRead, Elements::kWords));
        require_same_opaque_type(name.c_str(), inputs.front(), inputs.back());
        views.push_back(inputs.back().view);
    }
    const auto count = static_cast<int64_t>(views.size());
    sylvite_tensor description{};
    check(sylvite_concat_shuffle_describe(views.data(), count, &description, &options));
    const Array result = out.is_none() ? allocate(inputs.front(), description)
                                       : borrow("out", out, Access::kWrite, Elements::kWords);
    if (!out.is_none()) {
        require_same_opaque_type("out", inputs.front(), result);
    }
    call(result, sylvite_concat_shuffle, context_for(device), views.data(), count, &result.view,
         &options);
    if (out.is_none()) {
        return result.owner;
    }
    mark_written(result);
    return nb::borrow(out);
}

}  // namespace

void define_concat_shuffle(nb::module_ &module) {
    define(module, "concat_shuffle", concat_shuffle);
}

}  // namespace sylvite::python
