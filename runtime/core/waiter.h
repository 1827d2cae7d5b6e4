#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/interruption.h"

namespace sylvite::internal {

inline void relax_cpu() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

template <class Ready> bool holds_within(int spins, const Ready &ready) {
    for (; spins > 0; --spins) {
        if (ready()) {
            return true;
        }
        relax_cpu();
    }
    return false;
}

// Where one thread waits. It spins first, because waking a sleeper costs more than a small
// operation and inference engines call back to back.
class Waiter {
public:
    // `ready` must read, and wakers must first write, sequentially consistent atomics.
    template <class Ready> void wait_until(const Ready &ready) {
        if (spin_until(ready)) {
            return;
        }
        std::unique_lock lock(mutex_);
        asleep_ = true;
        woken_.wait(lock, ready);
        asleep_ = false;
    }

    // Also keeps polling for an interruption, which only the waiting thread may be able to notice.
    template <class Ready> void watch_until(const Ready &ready) {
        if (InterruptionWatch::current() == nullptr) {
            wait_until(ready);
            return;
        }
        bool done = spin_until(ready);
        while (!done) {
            is_interrupted();
            std::unique_lock lock(mutex_);
            asleep_ = true;
            done = woken_.wait_for(lock, InterruptionWatch::kPeriod / 2, ready);
            asleep_ = false;
        }
    }

    void wake() {
        if (asleep_) {
            const std::scoped_lock lock(mutex_);
            woken_.notify_one();
        }
    }

private:
    template <class Ready> static bool spin_until(const Ready &ready) {
        constexpr auto kSpinTime = std::chrono::microseconds(100);
        constexpr auto kUnyieldingTime = std::chrono::microseconds(30);
        const auto start = std::chrono::steady_clock::now();
        while (!holds_within(128, ready)) {
            const auto spent = std::chrono::steady_clock::now() - start;
            if (spent >= kSpinTime) {
                return false;
            }
            // With more threads than CPUs, the thread being waited for may need this one.
            if (spent >= kUnyieldingTime) {
                std::this_thread::yield();
            }
        }
        return true;
    }

    std::mutex mutex_;
    std::condition_variable woken_;
    std::atomic<bool> asleep_{false};
};

}  // namespace sylvite::internal
