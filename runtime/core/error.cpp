#include "core/error.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>

#include "platform/platform.h"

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

constexpr const char *kOutOfMemory = "out of memory";

// How far a thread has come, as its mark.
constexpr char kPrepared = 1;
constexpr char kTurnedAway = 2;

// Whether the allocator can serve the thread's storage, which may take a few pages of its own.
bool has_room() {
    void *volatile room = std::malloc(8 * platform::page_bytes());
    const bool found = room != nullptr;
    std::free(room);
    return found;
}

[[gnu::cold]] bool prepare_new_thread() {
    if (!has_room()) {
        platform::set_thread_mark(&kTurnedAway);
        return false;
    }
    // One variable brings all of a library's: the C++ runtime's first, and then this one's.
    [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
    [[maybe_unused]] const char *const volatile message = last_error.data();
    if (platform::thread_mark() == &kTurnedAway) {
        record(SYLVITE_OUT_OF_MEMORY, kOutOfMemory);
    }
    platform::set_thread_mark(&kPrepared);
    return true;
}

}  // namespace

bool prepare_thread() noexcept {
    return platform::thread_mark() == &kPrepared || prepare_new_thread();
}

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
        return record(SYLVITE_OUT_OF_MEMORY, kOutOfMemory);
    } catch (const std::length_error &) {
        return record(SYLVITE_OUT_OF_MEMORY, kOutOfMemory);
    } catch (const std::exception &error) {
        return record(SYLVITE_RUNTIME_ERROR, error.what());
    } catch (...) {
        return record(SYLVITE_RUNTIME_ERROR, "an exception of unknown type");
    }
}

}  // namespace sylvite::internal

const char *sylvite_last_error() {
    using namespace sylvite::internal;
    return prepare_thread() ? last_error.data() : kOutOfMemory;
}
