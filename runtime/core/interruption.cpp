#include "core/interruption.h"

#include <utility>

#include "core/error.h"

namespace sylvite::internal {

InterruptionWatch *&InterruptionWatch::slot() {
    thread_local InterruptionWatch *watch = nullptr;
    return watch;
}

InterruptionWatch::InterruptionWatch(Check check, void *data, std::chrono::nanoseconds period)
    : check_(check), data_(data), period_(period), owner_(&slot()), joined_(this) {}

InterruptionWatch *InterruptionWatch::current() { return slot(); }

bool InterruptionWatch::poll() {
    using Clock = std::chrono::steady_clock;
    if (has_fired() || !is_own()) {
        return has_fired();
    }
    // The first period starts here, so that a call which never polls never reads the clock.
    if (due_ == Clock::time_point()) {
        due_ = Clock::now() + period_;
    } else if (Clock::now() >= due_) {
        const Joined unwatched(nullptr);
        fired_.store(check_(data_), std::memory_order_relaxed);
        due_ = Clock::now() + period_;
    }
    return has_fired();
}

InterruptionWatch::Joined::Joined(InterruptionWatch *watch)
    : outer_(std::exchange(slot(), watch)) {}

InterruptionWatch::Joined::~Joined() { slot() = outer_; }

bool is_interrupted() noexcept {
    InterruptionWatch *watch = InterruptionWatch::current();
    return watch != nullptr && watch->poll();
}

void stop_if_interrupted() {
    if (is_interrupted()) {
        fail(SYLVITE_RUNTIME_ERROR, "the call was interrupted");
    }
}

}  // namespace sylvite::internal
