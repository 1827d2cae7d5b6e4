#include "core/error.h"

#include <cstdarg>
#include <cstdio>
#include <new>
#include <stdexcept>

namespace sylvite::internal {
namespace {

thread_local decltype(Failure::message) last_error{};

Failure make_failure(sylvite_status status, const char *format, va_list arguments) {
    Failure failure;
    failure.status = status;
    std::vsnprintf(failure.message.data(), failure.message.size(), format, arguments);
    return failure;
}

sylvite_status record(sylvite_status status, const char *message) {
    std::snprintf(last_error.data(), last_error.size(), "%s", message);
    return status;
}

}  // namespace

void fail(sylvite_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Failure failure = make_failure(status, format, arguments);
    va_end(arguments);
    throw Failure(failure);
}

void refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Failure failure = make_failure(SYLVITE_INVALID_ARGUMENT, format, arguments);
    va_end(arguments);
    throw Failure(failure);
}

sylvite_status record_current_exception() noexcept {
    try {
        throw;
    } catch (const Failure &failure) {
        return record(failure.status, failure.what());
    } catch (const std::bad_alloc &) {
        return record(SYLVITE_OUT_OF_MEMORY, "out of memory");
    } catch (const std::length_error &) {
        return record(SYLVITE_OUT_OF_MEMORY, "out of memory");
    } catch (const std::exception &error) {
        return record(SYLVITE_RUNTIME_ERROR, error.what());
    } catch (...) {
        return record(SYLVITE_RUNTIME_ERROR, "an exception of unknown type");
    }
}

}  // namespace sylvite::internal

const char *sylvite_last_error() { return sylvite::internal::last_error.data(); }
