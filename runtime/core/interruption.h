// Stopping a long call early. Private: the Python package uses it to run signal handlers.
#pragma once

#include <atomic>
#include <chrono>

namespace sylvite::internal {

// Watches the calls that the creating thread makes during its lifetime.
class InterruptionWatch {
public:
    // Whether the call should stop. Runs on the creating thread only, and may call the library.
    using Check = bool (*)(void *data);

    static constexpr auto kPeriod = std::chrono::milliseconds(100);

    InterruptionWatch(Check check, void *data, std::chrono::nanoseconds period = kPeriod);

    // The watch over what this thread is working on, or null.
    static InterruptionWatch *current();

    // Runs the check if this is the creating thread and a period has passed. Once true, stays so.
    bool poll();

    [[nodiscard]] bool is_own() const { return owner_ == &slot(); }
    [[nodiscard]] bool has_fired() const { return fired_.load(std::memory_order_relaxed); }

    // Puts a thread under another's watch, which may be null, while it runs that thread's tasks.
    class Joined {
    public:
        explicit Joined(InterruptionWatch *watch);
        ~Joined();
        Joined(const Joined &) = delete;
        Joined &operator=(const Joined &) = delete;

    private:
        InterruptionWatch *outer_;
    };

private:
    static InterruptionWatch *&slot();

    Check check_;
    void *data_;
    std::chrono::nanoseconds period_;
    InterruptionWatch *const *owner_;  // The creating thread's slot.
    std::chrono::steady_clock::time_point due_;
    std::atomic<bool> fired_{false};
    Joined joined_;
};

// A loop that may run for over 0.1 s calls one of these between steps of 10 µs or more, on any
// thread. Call::parallel_ranges does so between ranges.
bool is_interrupted() noexcept;

// Throws, so it belongs where the call may end.
void stop_if_interrupted();

}  // namespace sylvite::internal
