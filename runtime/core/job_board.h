// Shares a job's tasks among its members. Member m of n owns the m-th n-th of them, so a repeated
// call finds each part of its data in the cache of the thread that had it last. A member works from
// the front of its own share, and only then helps the others, from the back of theirs.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/thread_pool.h"
#include "core/waiter.h"

namespace sylvite::internal {

class JobBoard {
public:
    static constexpr int32_t kMostTasks = (1 << 24) - 1;

    // The job's number in 16 bits, above the first and the end of the unclaimed tasks in 24 each.
    struct alignas(64) Share {
        std::atomic<uint64_t> word;
    };

    // Names a job, so that a member who comes late takes nothing from the next, which may be meant
    // for fewer threads.
    using Job = uint16_t;

    // `shares` has room for the members of every job.
    explicit JobBoard(Share *shares) : shares_(shares) {}

    // The job before must be finished.
    Job post(int members, int32_t count, Task task, void *task_data) {
        task_ = task;
        task_data_ = task_data;
        const auto job = static_cast<Job>(latest_job_.load(std::memory_order_relaxed) + 1);
        latest_job_.store(job, std::memory_order_relaxed);
        members_.store(members, std::memory_order_relaxed);
        unfinished_.store(count, std::memory_order_relaxed);
        uint64_t first = 0;
        for (int member = 0; member < members; ++member) {
            const uint64_t end = ((uint64_t{1} + member) * count + members - 1) / members;
            shares_[member].word.store((uint64_t{job} << 48) | (first << 24) | end,
                                       std::memory_order_release);
            first = end;
        }
        // One fence for all shares, as Waiter needs, lets their cache misses overlap.
#if !defined(__SANITIZE_THREAD__)  // Which refuses fences.
        std::atomic_thread_fence(std::memory_order_seq_cst);
#else
        unfinished_ += 0;
#endif
        return job;
    }

    // Whether the member has been given a share since `job`, even if others have taken it all.
    [[nodiscard]] bool has_news_for(int member, Job job) const {
        const uint64_t word = shares_[member].word;
        return job_of(word) != job || has_tasks(word);
    }

    // Returns the share's job.
    Job run_own_share(int member) {
        std::atomic<uint64_t> &share = shares_[member].word;
        int32_t done = 0;
        uint64_t word = share;
        while (has_tasks(word)) {
            // A claimed task keeps the job open, so its fields are read only after a claim.
            if (share.compare_exchange_weak(word, word + (uint64_t{1} << 24))) {
                task_(task_data_, first_of(word));
                ++done;
                word = share;
            }
        }
        finish(done);
        return job_of(word);
    }

    void run_others_shares(int member, Job job) {
        // A balanced job is about to end. Looking at once would take a share from a member who is
        // barely late, and cache lines from all.
        constexpr int kPatience = 48;
        holds_within(kPatience, [&] { return !is_open(job); });
        const int members = members_.load(std::memory_order_relaxed);
        for (int step = 1; step < members && is_open(job); ++step) {
            std::atomic<uint64_t> &share = shares_[(member + step) % members].word;
            for (uint64_t word = share; has_tasks(word) && job_of(word) == job;) {
                if (share.compare_exchange_weak(word, word - 1)) {
                    task_(task_data_, end_of(word) - 1);
                    finish(1);
                    word = share;
                }
            }
        }
    }

    // For the thread that posted the job.
    void wait() {
        poster_.watch_until([this] { return unfinished_ == 0; });
    }

private:
    static Job job_of(uint64_t word) { return static_cast<Job>(word >> 48); }
    static int32_t first_of(uint64_t word) { return static_cast<int32_t>(word >> 24 & kMostTasks); }
    static int32_t end_of(uint64_t word) { return static_cast<int32_t>(word & kMostTasks); }
    static bool has_tasks(uint64_t word) { return first_of(word) != end_of(word); }

    // Only a hint.
    [[nodiscard]] bool is_open(Job job) const {
        return latest_job_.load(std::memory_order_relaxed) == job &&
               unfinished_.load(std::memory_order_relaxed) != 0;
    }

    void finish(int32_t tasks) {
        if (tasks != 0 && unfinished_.fetch_sub(tasks) == tasks) {
            poster_.wake();
        }
    }

    Share *const shares_;
    alignas(64) Task task_ = nullptr;
    void *task_data_ = nullptr;
    std::atomic<Job> latest_job_{0};
    std::atomic<int> members_{0};
    alignas(64) std::atomic<int32_t> unfinished_{0};
    Waiter poster_;
};

}  // namespace sylvite::internal
