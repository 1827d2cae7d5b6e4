#include "python/call.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>

#include "core/interruption.h"

namespace sylvite::python {
namespace {

// The only thread on which Python runs signal handlers.
unsigned long main_thread = 0;

std::atomic<int> calls_on_devices{0};

void take_gil(PyThreadState *state) noexcept {
    try {
        PyEval_RestoreThread(state);
    } catch (...) {
        wait_for_exit();
    }
}

// A handler's exception stays set in the thread's state.
bool run_signal_handlers(void *state) {
    take_gil(static_cast<PyThreadState *>(state));
    const bool raised = PyErr_CheckSignals() != 0;
    PyEval_SaveThread();
    return raised;
}

// A driver's exit handlers free what a daemon thread inside it is using. By now no thread can start
// another call.
void wait_for_devices() {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 10s;
    while (calls_on_devices != 0 && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(1ms);
    }
}

}  // namespace

void wait_for_exit() {
    while (true) {
        pause();
    }
}

void prepare_calls() {
    main_thread = nb::cast<unsigned long>(
        nb::module_::import_("threading").attr("main_thread")().attr("ident"));
    pthread_atfork(nullptr, nullptr, [] {
        main_thread = PyThread_get_thread_ident();
        calls_on_devices = 0;
    });
    Py_AtExit(wait_for_devices);
}

void call_without_gil(Runs where, internal::FunctionRef<sylvite_status()> function) {
    const bool on_device = where == Runs::kOnDevice;
    if (on_device) {
        ++calls_on_devices;
    }
    PyThreadState *state = PyEval_SaveThread();
    std::optional<internal::InterruptionWatch> watch;
    // A device's locks may be held at a poll, and a handler may use the same device.
    if (!on_device && PyThread_get_thread_ident() == main_thread) {
        watch.emplace(run_signal_handlers, state);
    }
    const sylvite_status status = function();
    if (on_device) {
        --calls_on_devices;
    }
    take_gil(state);
    if (watch && watch->has_fired()) {
        throw nb::python_error();
    }
    check(status);
}

}  // namespace sylvite::python
