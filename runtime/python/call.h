// Calling the C interface from Python.
#pragma once

#include "python/array.h"
#include "python/errors.h"

namespace sylvite::python {

// A call on fewer elements ends within microseconds, while taking the GIL back from a busy thread
// costs a whole switch interval.
inline constexpr uint64_t kLeastElementsWithoutGil = 1024;

// Calls function(context, arguments...) and raises its error.
template <class Function, class... Arguments>
void call(uint64_t elements, Function *function, sylvite_context *context, Arguments... arguments) {
    if (elements < kLeastElementsWithoutGil && context == nullptr) {
        check(function(context, arguments...));
        return;
    }
    sylvite_status status = SYLVITE_OK;
    {
        const nb::gil_scoped_release released;
        status = function(context, arguments...);
    }
    check(status);
}

// Defines a function whose arguments are all positional and may all be None.
template <class... Handles>
void define(nb::module_ &module, const char *name, nb::object (*function)(Handles...)) {
    module.def(name, function, (static_cast<void>(sizeof(Handles)), nb::arg().none())...);
}

void define_dense_operations(nb::module_ &module);
void define_coo_operations(nb::module_ &module);

}  // namespace sylvite::python
