#include "core/error.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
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

constexpr const char *kOutOfMemory = "out of memory";

// How far a thread has come is kept under a key, since reading one allocates nothing.
constexpr char kPrepared = 1;
constexpr char kTurnedAway = 2;
pthread_key_t preparation;
std::atomic<bool> has_key{false};

// Whether the allocator can serve the thread's storage, which may take a few pages of its own.
bool has_room() {
    void *volatile room = std::malloc(8 * static_cast<size_t>(sysconf(_SC_PAGESIZE)));
    const bool found = room != nullptr;
    std::free(room);
    return found;
}

[[gnu::cold]] bool prepare_new_thread() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { has_key = pthread_key_create(&preparation, nullptr) == 0; });
    if (!has_key) {
        return true;
    }
    if (!has_room()) {
        pthread_setspecific(preparation, &kTurnedAway);
        return false;
    }
    // One variable brings all of a library's: the C++ runtime's first, and then this one's.
    [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
    [[maybe_unused]] const char *const volatile message = last_error.data();
    if (pthread_getspecific(preparation) == &kTurnedAway) {
        record(SYLVITE_OUT_OF_MEMORY, kOutOfMemory);
    }
    pthread_setspecific(preparation, &kPrepared);
    return true;
}

}  // namespace

bool prepare_thread() noexcept {
    return (has_key && pthread_getspecific(preparation) == &kPrepared) || prepare_new_thread();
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
