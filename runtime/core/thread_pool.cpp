#include "core/thread_pool.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include "core/cpu_count.h"
#include "core/error.h"
#include "core/job_board.h"
#include "core/waiter.h"

namespace sylvite::internal {
namespace {

// Runs one job at a time. Never destroyed once in use: its workers live until the process ends.
// The caller is member 0 of each job, and worker i always member i + 1.
class Pool {
public:
    // False, with nothing run, if another job holds the pool.
    bool try_run(int threads, int32_t count, Task task, void *task_data) {
        if (busy_.exchange(true, std::memory_order_acquire)) {
            return false;
        }
        const UsableCpus &cpus = usable_cpus();
        if (cpus.mask != cpus_.mask) {
            cpus_ = cpus;
            for (const auto &worker : workers_) {
                platform::confine_thread(worker->thread_number, cpus_.mask);
            }
        }
        const int members = 1 + start_workers(threads - 1);
        const JobBoard::Job job = board_.post(members, count, task, task_data);
        for (int member = 1; member < members; ++member) {
            workers_[member - 1]->waiter.wake();
        }
        board_.run_own_share(0);
        board_.run_others_shares(0, job);
        board_.wait();
        busy_.store(false, std::memory_order_release);
        return true;
    }

private:
    enum class State { kStarting, kServing, kGaveUp };

    struct Worker {
        Waiter waiter;
        int thread_number = 0;
    };

    // Returns how many of the wanted workers exist.
    int start_workers(int wanted) {
        try {
            workers_.reserve(wanted);
            while (static_cast<int>(workers_.size()) < wanted && start_worker()) {
            }
        } catch (const std::exception &) {  // NOLINT(bugprone-empty-catch): fewer workers serve.
        }
        return std::min(wanted, static_cast<int>(workers_.size()));
    }

    // Waits for the worker, so that no task can take the memory that prepare_thread has found.
    bool start_worker() {
        auto worker = std::make_unique<Worker>();
        newest_ = State::kStarting;
        platform::start_lasting_threads([&] {
            std::thread(&Pool::serve, this, static_cast<int>(workers_.size()) + 1, worker.get())
                .detach();
        });
        starter_.wait_until([this] { return newest_ != State::kStarting; });
        if (newest_ == State::kGaveUp) {
            return false;
        }
        // It has inherited the mask of its creator, which may be pinned.
        platform::confine_thread(worker->thread_number, cpus_.mask);
        workers_.push_back(std::move(worker));
        return true;
    }

    void serve(int member, Worker *self) {
        self->thread_number = platform::own_thread_number();
        const bool prepared = prepare_thread();
        newest_ = prepared ? State::kServing : State::kGaveUp;
        starter_.wake();
        if (!prepared) {
            return;
        }
        JobBoard::Job job = 0;
        while (true) {
            self->waiter.wait_until([&] { return board_.has_news_for(member, job); });
            job = board_.run_own_share(member);
            // As run_others_shares waits, but on this worker's own cache line.
            if (!holds_within(32, [&] { return board_.has_news_for(member, job); })) {
                board_.run_others_shares(member, job);
            }
        }
    }

    std::array<JobBoard::Share, SYLVITE_MAX_THREADS> shares_{};
    JobBoard board_{shares_.data()};
    std::atomic<bool> busy_{false};
    UsableCpus cpus_;
    std::vector<std::unique_ptr<Worker>> workers_;
    std::atomic<State> newest_{State::kStarting};
    Waiter starter_;
};

std::atomic<Pool *> process_pool{nullptr};

// Null if memory is exhausted.
Pool *find_or_create_pool() {
    Pool *existing = process_pool;
    if (existing != nullptr) {
        return existing;
    }
    // A child has none of the workers and may have inherited held locks, so it abandons the pool.
    // Racing first callers may each arrange that; a lock here could itself be inherited.
    static std::atomic<bool> is_arranged{false};
    if (!is_arranged) {
        platform::on_fork([] { process_pool = nullptr; });
        is_arranged = true;
    }
    std::unique_ptr<Pool> created(new (std::nothrow) Pool);
    return process_pool.compare_exchange_strong(existing, created.get()) ? created.release()
                                                                         : existing;
}

void run_alone(int32_t count, Task task, void *task_data) {
    for (int32_t index = 0; index < count; ++index) {
        task(task_data, index);
    }
}

// A job on an application's pool, each of whose tasks is one member.
struct GuestJob {
    JobBoard board;
    JobBoard::Job number;
    const InterruptionWatch *watch = InterruptionWatch::current();

    static void run_member(void *erased, int32_t member) {
        auto &job = *static_cast<GuestJob *>(erased);
        if (!prepare_thread()) {
            return;
        }
        job.board.run_own_share(member);
        job.board.run_others_shares(member, job.number);
        // Every task has started. The caller could not poll while it waited inside the pool.
        if (job.watch != nullptr && job.watch->is_own()) {
            job.board.wait();
        }
    }
};

}  // namespace

void run_on_own_pool(int threads, int32_t count, Task task, void *task_data) noexcept {
    threads = std::min<int>(threads, count);
    Pool *pool = threads > 1 && count <= JobBoard::kMostTasks ? find_or_create_pool() : nullptr;
    if (pool == nullptr || !pool->try_run(threads, count, task, task_data)) {
        run_alone(count, task, task_data);
    }
}

void run_on_application_pool(sylvite_parallel_for parallel_for, void *pool, int threads,
                             int32_t count, Task task, void *task_data) {
    constexpr int kUsualThreads = 32;
    std::array<JobBoard::Share, kUsualThreads> few;
    const std::unique_ptr<JobBoard::Share[]> many(
        threads > kUsualThreads ? new (std::nothrow) JobBoard::Share[threads] : nullptr);
    if (count > JobBoard::kMostTasks || (threads > kUsualThreads && many == nullptr)) {
        run_alone(count, task, task_data);
        return;
    }
    GuestJob job{JobBoard(many != nullptr ? many.get() : few.data()), {}};
    job.number = job.board.post(threads, count, task, task_data);
    parallel_for(pool, threads, GuestJob::run_member, &job);
    // For the case that none of the pool's threads had the memory to take part.
    job.board.run_own_share(0);
    job.board.run_others_shares(0, job.number);
}

}  // namespace sylvite::internal
