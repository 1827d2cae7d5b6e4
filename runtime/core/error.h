// Failures travel as exceptions inside the runtime and become statuses at the C boundary.
#pragma once

#include <array>
#include <cinttypes>
#include <exception>

#include "sylvite/core.h"

namespace sylvite::internal {

// Holds its message inline, so that reporting exhausted memory needs none.
struct Failure : std::exception {
    sylvite_status status = SYLVITE_RUNTIME_ERROR;
    std::array<char, 512> message{};
    [[nodiscard]] const char *what() const noexcept override { return message.data(); }
};

// MinGW's GCC takes `printf` for Microsoft's, though it links one that follows the standard.
#if defined(__MINGW32__) && !defined(__clang__)
#define SYLVITE_PRINTF gnu_printf
#else
#define SYLVITE_PRINTF printf
#endif

// Messages name the argument, its value and the rule.
[[noreturn, gnu::cold, gnu::format(SYLVITE_PRINTF, 2, 3)]] void fail(sylvite_status status,
                                                                     const char *format, ...);

// Fails with SYLVITE_INVALID_ARGUMENT.
[[noreturn, gnu::cold, gnu::format(SYLVITE_PRINTF, 1, 2)]] void refuse(const char *format, ...);

// Call from a catch block. Stores the message for sylvite_last_error() and returns the status.
sylvite_status record_current_exception() noexcept;

// Must precede a thread's first use of a thread_local or a throw. In a library opened by dlopen
// those allocate, and the C library aborts if that fails. False if memory is exhausted.
bool prepare_thread() noexcept;

template <class Body> sylvite_status guarded(const Body &body) noexcept {
    if (!prepare_thread()) {
        return SYLVITE_OUT_OF_MEMORY;
    }
    try {
        body();
        return SYLVITE_OK;
    } catch (...) {
        return record_current_exception();
    }
}

template <class T> T &require_pointer(const char *name, T *pointer) {
    if (pointer == nullptr) {
        refuse("%s is NULL, but is required", name);
    }
    return *pointer;
}

}  // namespace sylvite::internal
