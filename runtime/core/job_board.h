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
    struct Ticket {
        uint16_t job = 0;
        int members = 0;
    };

    // `shares` has room for the members of every job.
    explicit JobBoard(Share *shares) : shares_(shares) {}

    // The job before must be finished.
    Ticket post(int members, int32_t count, Task task, void *task_data) {
        task_ = task;
        task_data_ = task_data;
        ticket_ = {static_cast<uint16_t>(ticket_.job + 1), members};
        latest_job_.store(ticket_.job, std::memory_order_relaxed);
        unfinished_.store(count, std::memory_order_relaxed);
        uint64_t first = 0;
        for (int member = 0; member < members; ++member) {
            const uint64_t end = ((uint64_t{1} + member) * count + members - 1) / members;
            shares_[member].word.store((uint64_t{ticket_.job} << 48) | (first << 24) | end,
                                       std::memory_order_release);
            first = end;
        }
        // One fence for all shares, as Waiter needs, lets their cache misses overlap.
#if !defined(__SANITIZE_THREAD__)  // Which refuses fences.
        std::atomic_thread_fence(std::memory_order_seq_cst);
#else
        unfinished_ += 0;
#endif
        return ticket_;
    }

    [[nodiscard]] bool has_tasks_for(int member) const { return has_tasks(shares_[member].word); }

    // Returns the job's ticket, or one without members if the share was empty.
    Ticket run_own_share(int member) {
        std::atomic<uint64_t> &share = shares_[member].word;
        Ticket ticket;
        int32_t done = 0;
        for (uint64_t word = share; has_tasks(word);) {
            // A claimed task keeps the job open, so its fields are read only after a claim.
            if (share.compare_exchange_weak(word, word + (uint64_t{1} << 24))) {
                ticket = ticket_;
                task_(task_data_, first_of(word));
                ++done;
                word = share;
            }
        }
        finish(done);
        return ticket;
    }

    void run_others_shares(int member, Ticket ticket) {
        for (int step = 1; step < ticket.members && is_open(ticket); ++step) {
            std::atomic<uint64_t> &share = shares_[(member + step) % ticket.members].word;
            for (uint64_t word = share; has_tasks(word) && word >> 48 == ticket.job;) {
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
    static int32_t first_of(uint64_t word) { return static_cast<int32_t>(word >> 24 & kMostTasks); }
    static int32_t end_of(uint64_t word) { return static_cast<int32_t>(word & kMostTasks); }
    static bool has_tasks(uint64_t word) { return first_of(word) != end_of(word); }

    // Only a hint.
    [[nodiscard]] bool is_open(Ticket ticket) const {
        return latest_job_.load(std::memory_order_relaxed) == ticket.job &&
               unfinished_.load(std::memory_order_relaxed) != 0;
    }

    void finish(int32_t tasks) {
        if (tasks != 0 && (unfinished_ -= tasks) == 0) {
            poster_.wake();
        }
    }

    Share *const shares_;
    alignas(64) Task task_ = nullptr;
    void *task_data_ = nullptr;
    Ticket ticket_;
    std::atomic<uint16_t> latest_job_{0};
    alignas(64) std::atomic<int32_t> unfinished_{0};
    Waiter poster_;
};

}  // namespace sylvite::internal
