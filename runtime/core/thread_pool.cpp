#include "core/thread_pool.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

namespace sylvite::internal {
namespace {

void relax_cpu() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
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

    void wake() {
        if (asleep_) {
            const std::scoped_lock lock(mutex_);
            woken_.notify_one();
        }
    }

private:
    template <class Ready> static bool spin_until(const Ready &ready) {
        constexpr auto kSpinTime = std::chrono::microseconds(100);
        const auto start = std::chrono::steady_clock::now();
        do {
            for (int spin = 0; spin < 128; ++spin) {
                if (ready()) {
                    return true;
                }
                relax_cpu();
            }
            // With more threads than CPUs, the thread being waited for may need this one.
            std::this_thread::yield();
        } while (std::chrono::steady_clock::now() - start < kSpinTime);
        return false;
    }

    std::mutex mutex_;
    std::condition_variable woken_;
    std::atomic<bool> asleep_{false};
};

// Workers inherit the creating thread's mask; the application's signals are not theirs to take.
class AsynchronousSignalsBlocked {
public:
    AsynchronousSignalsBlocked() {
        sigset_t blocked;
        sigfillset(&blocked);
        for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
            sigdelset(&blocked, fault);
        }
        pthread_sigmask(SIG_BLOCK, &blocked, &saved_);
    }
    ~AsynchronousSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }
    AsynchronousSignalsBlocked(const AsynchronousSignalsBlocked &) = delete;
    AsynchronousSignalsBlocked &operator=(const AsynchronousSignalsBlocked &) = delete;

private:
    sigset_t saved_{};
};

// Runs one job at a time. Never destroyed once in use: its workers live until the process ends.
class Pool {
public:
    // False, with nothing run, if another job holds the pool.
    bool try_run(int workers, int32_t count, Task task, void *task_data) {
        if (busy_.exchange(true, std::memory_order_acquire)) {
            return false;
        }
        workers = start_workers(workers);
        task_ = task;
        task_data_ = task_data;
        count_ = count;
        unfinished_ = count;
        // The caller keeps task 0, so repeated calls find their part of the data in its cache.
        offer_ = (static_cast<uint64_t>(workers) << 32) | static_cast<uint32_t>(count - 1);
        for (int worker = 0; worker < workers; ++worker) {
            workers_[worker]->wake();
        }
        run_task(0);
        run_offered_tasks(kCaller);
        caller_.wait_until([this] { return unfinished_ == 0; });
        busy_.store(false, std::memory_order_release);
        return true;
    }

private:
    static constexpr int kCaller = -1;

    static bool offers_to(uint64_t offer, int worker) {
        return static_cast<uint32_t>(offer) != 0 && worker < static_cast<int>(offer >> 32);
    }

    // Returns how many of the wanted workers exist.
    int start_workers(int wanted) {
        try {
            workers_.reserve(wanted);
            for (auto worker = static_cast<int>(workers_.size()); worker < wanted; ++worker) {
                auto waiter = std::make_unique<Waiter>();
                const AsynchronousSignalsBlocked blocked;
                std::thread(&Pool::serve, this, worker, waiter.get()).detach();
                workers_.push_back(std::move(waiter));
            }
            return wanted;
        } catch (const std::exception &) {
            return static_cast<int>(workers_.size());
        }
    }

    [[noreturn]] void serve(int worker, Waiter *waiter) {
        while (true) {
            waiter->wait_until([&] { return offers_to(offer_, worker); });
            run_offered_tasks(worker);
        }
    }

    // A claimed task keeps the job open, so its fields are read only after the claim.
    void run_offered_tasks(int worker) {
        uint64_t offer = offer_;
        while (offers_to(offer, worker)) {
            if (offer_.compare_exchange_weak(offer, offer - 1)) {
                run_task(count_ - static_cast<int32_t>(static_cast<uint32_t>(offer)));
                offer = offer_;
            }
        }
    }

    void run_task(int32_t index) {
        task_(task_data_, index);
        if (--unfinished_ == 0) {
            caller_.wake();
        }
    }

    // The number of workers invited, above the number of tasks not yet claimed.
    std::atomic<uint64_t> offer_{0};
    Task task_ = nullptr;
    void *task_data_ = nullptr;
    int32_t count_ = 0;
    std::atomic<int32_t> unfinished_{0};
    std::atomic<bool> busy_{false};
    Waiter caller_;
    std::vector<std::unique_ptr<Waiter>> workers_;
};

std::atomic<Pool *> process_pool{nullptr};

// A child has none of the workers and may have inherited held locks, so it abandons the pool.
void forget_pool_in_children() {
    pthread_atfork(nullptr, nullptr, [] { process_pool = nullptr; });
}

// Null if memory is exhausted.
Pool *find_or_create_pool() {
    Pool *existing = process_pool;
    if (existing != nullptr) {
        return existing;
    }
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    pthread_once(&registered, forget_pool_in_children);
    std::unique_ptr<Pool> created(new (std::nothrow) Pool);
    return process_pool.compare_exchange_strong(existing, created.get()) ? created.release()
                                                                         : existing;
}

}  // namespace

void run_on_own_pool(int threads, int32_t count, Task task, void *task_data) noexcept {
    const int workers = std::min<int>(threads, count) - 1;
    Pool *pool = workers > 0 ? find_or_create_pool() : nullptr;
    if (pool == nullptr || !pool->try_run(workers, count, task, task_data)) {
        for (int32_t index = 0; index < count; ++index) {
            task(task_data, index);
        }
    }
}

}  // namespace sylvite::internal
