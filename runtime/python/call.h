// Calling the C interface from Python.
#pragma once

#include <exception>

#include "core/error.h"
#include "core/function_ref.h"
#include "python/array.h"
#include "python/errors.h"
#include "python/torch_threads.h"

namespace sylvite::python {

// A call on fewer elements ends within microseconds, while taking the GIL back from a busy thread
// costs a whole switch interval.
inline constexpr uint64_t kLeastElementsWithoutGil = 1024;

// The size of a call. Give its largest array where there is one: work on a PyTorch tensor runs on
// PyTorch's threads.
struct Work {
    Work(uint64_t count) : elements(count) {}
    Work(const Array &array) : elements(array.count()), on_torch(array.kind == Kind::kTorch) {}

    uint64_t elements;
    bool on_torch = false;
};

enum class Runs { kOnCpu, kOnDevice };

// Runs `function` and raises its error. On the main thread, signal handlers run meanwhile, and an
// exception from one stops the call and is raised instead.
void call_without_gil(Runs where, internal::FunctionRef<sylvite_status()> function);

// Calls function(context, arguments...) and raises its error. `context` is a device's or null.
template <class Function, class... Arguments>
void call(Work work, Function *function, sylvite_context *context, Arguments... arguments) {
    if (work.elements < kLeastElementsWithoutGil && context == nullptr) {
        check(function(context, arguments...));
        return;
    }
    sylvite_context *chosen = context == nullptr && work.on_torch ? torch_context() : context;
    call_without_gil(context == nullptr ? Runs::kOnCpu : Runs::kOnDevice,
                     [&] { return function(chosen, arguments...); });
}

// An exiting interpreter ends a daemon thread that asks for the GIL by unwinding its stack, which
// aborts in C++ frames. Such a thread waits here for the process to end, as it does in Python 3.14.
[[noreturn]] void wait_for_exit();

// Every way from Python into this module passes through here.
template <class Body> nb::object entered_from_python(const Body &body) {
    if (!internal::prepare_thread()) {
        return nb::steal(PyErr_NoMemory());
    }
    try {
        return body();
    } catch (const std::exception &) {
        throw;
    } catch (...) {
        wait_for_exit();
    }
}

// Defines a function whose arguments are all positional and may all be None.
template <class... Handles>
void define(nb::module_ &module, const char *name, nb::object (*function)(Handles...)) {
    module.def(
        name,
        [function](Handles... arguments) {
            return entered_from_python([&] { return function(arguments...); });
        },
        (static_cast<void>(sizeof(Handles)), nb::arg().none())...);
}

// Must precede the first call.
void prepare_calls();

void define_dense_operations(nb::module_ &module);
void define_concat_shuffle(nb::module_ &module);
void define_coo_operations(nb::module_ &module);

}  // namespace sylvite::python
