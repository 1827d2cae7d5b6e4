#if !defined(_WIN32)
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <atomic>
#include <chrono>
#include <functional>
#include <set>
#include <thread>

#include "core/call.h"
#include "support/on_each_variant.h"
#include "support/system.h"
#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

using internal::Call;

// A normalisation large enough for threads, and its result on one thread.
class Workload {
public:
    Workload() : x_(kRows * kColumns) {
        Random random(1);
        for (float &value : x_) {
            value = static_cast<float>(random_real(random, -1, 1));
        }
        expected_ = run(make_context(SYLVITE_ISA_BEST, 1));
    }

    [[nodiscard]] bool is_right_on(sylvite_context *context) const {
        return run(context) == expected_;
    }

private:
    static constexpr int64_t kRows = 512;
    static constexpr int64_t kColumns = 256;

    [[nodiscard]] std::vector<float> run(sylvite_context *context) const {
        std::vector<float> out(x_.size());
        normalize(view(x_.data(), {kRows, kColumns}), view(out.data(), {kRows, kColumns}),
                  NormalizeOptions(), context);
        return out;
    }

    std::vector<float> x_;
    std::vector<float> expected_;
};

// Whether `count` tasks were all running at one moment. Each first calls `visit`.
bool tasks_meet(int count, const std::function<void(int)> &visit = [](int) {}) {
    const Context context = make_context(SYLVITE_ISA_BEST, count);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    std::atomic<int> arrived{0};
    std::atomic<bool> met{true};
    Call(context).parallel_for(count, [&](int task) {
        visit(task);
        ++arrived;
        while (arrived < count && met) {
            met = std::chrono::steady_clock::now() < deadline;
            std::this_thread::yield();
        }
    });
    return met;
}

TEST(Pool, RunsTasksAtTheSameTimeAlsoAfterItsWorkersHaveSlept) {
    EXPECT_TRUE(tasks_meet(4));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_TRUE(tasks_meet(4));
}

TEST(Pool, RunsEachTaskOnceAndOnNoMoreThreadsThanAllowed) {
    for (int round = 0; round < 2000; ++round) {
        const int threads = 1 + (round % 5);
        const Context context = make_context(SYLVITE_ISA_BEST, threads);
        std::vector<int> runs(round % 23);
        std::vector<std::thread::id> runners(runs.size());
        Call(context).parallel_for(static_cast<int>(runs.size()), [&](int task) {
            ++runs[task];
            runners[task] = std::this_thread::get_id();
        });
        ASSERT_EQ(runs, std::vector<int>(runs.size(), 1));
        ASSERT_LE(std::set(runners.begin(), runners.end()).size(), static_cast<size_t>(threads));
    }
}

// While its tasks wait for each other, no thread is free to take another's.
TEST(Pool, GivesEachThreadTheSameShareInEveryCall) {
    std::set<std::vector<std::thread::id>> assignments;
    for (int round = 0; round < 20; ++round) {
        std::vector<std::thread::id> runners(4);
        ASSERT_TRUE(tasks_meet(4, [&](int task) { runners[task] = std::this_thread::get_id(); }));
        assignments.insert(runners);
    }
    ASSERT_EQ(assignments.size(), 1U);
    EXPECT_EQ(assignments.begin()->front(), std::this_thread::get_id());
}

TEST(Pool, HelpsAThreadThatIsHeldUpFromTheBackOfItsShare) {
    const Context context = make_context(SYLVITE_ISA_BEST, 2);
    std::atomic<int> finished{0};
    std::vector<int> order;
    Call(context).parallel_for(8, [&](int task) {
        if (task != 0) {
            order.push_back(task);
            ++finished;
        }
        while (task == 0 && finished < 7) {
            std::this_thread::yield();
        }
    });
    // The worker may even overtake the caller's first claim, so task 0 is not in the list.
    EXPECT_EQ(order, (std::vector<int>{4, 5, 6, 7, 3, 2, 1}));
}

#if defined(__linux__)
int allowed_cpu_count() {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    return CPU_COUNT(&allowed);
}

TEST(Pool, DoesNotInheritTheMaskOfAPinnedCaller) {
    constexpr int kMoreThanOtherTestsStart = 7;
    std::vector<int> counts(kMoreThanOtherTestsStart);
    std::thread([&] {
        pin_to_one_cpu();
        EXPECT_TRUE(tasks_meet(kMoreThanOtherTestsStart,
                               [&](int task) { counts[task] = allowed_cpu_count(); }));
    }).join();
    std::vector<int> expected(counts.size(), allowed_cpu_count());
    expected[0] = 1;
    EXPECT_EQ(counts, expected);
}
#endif

TEST(Pool, HandsAFailureInATaskToTheCaller) {
    const Context context = make_context(SYLVITE_ISA_BEST, 3);
    const sylvite_status status = internal::run_operation("test", context, [](Call &call) {
        call.parallel_for(9, [](int task) {
            if (task > 4) {
                throw std::bad_alloc();
            }
        });
    });
    EXPECT_TRUE(refused(status, {"out of memory"}, SYLVITE_OUT_OF_MEMORY));
}

TEST(Callers, MayShareAContextAndKeepTheirOwnErrors) {
    const Workload workload;
    const Context context = make_context(SYLVITE_ISA_BEST, 3);
    std::vector<std::thread> callers(6);
    for (size_t caller = 0; caller < callers.size(); ++caller) {
        callers[caller] = std::thread([&, caller] {
            const int32_t bad_count = -1 - static_cast<int32_t>(caller);
            const sylvite_status status = sylvite_set_num_threads(bad_count);
            for (int round = 0; round < 20; ++round) {
                EXPECT_TRUE(workload.is_right_on(context));
            }
            EXPECT_TRUE(refused(status, {"num_threads is " + std::to_string(bad_count)}));
        });
    }
    for (std::thread &caller : callers) {
        caller.join();
    }
}

#if !defined(_WIN32)  // Which has no fork.
TEST(Callers, MayForkWhileAnotherThreadIsInsideACall) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__) || defined(SYLVITE_EMULATED)
    GTEST_SKIP() << "sanitizers and qemu-user cannot start threads after a threaded fork";
#endif
    const Workload workload;
    const Context context = make_context(SYLVITE_ISA_BEST, 3);
    std::atomic<bool> done{false};
    std::thread busy([&] {
        while (!done) {
            EXPECT_TRUE(workload.is_right_on(context));
        }
    });
    for (int round = 0; round < 20; ++round) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(workload.is_right_on(context) && tasks_meet(3) ? 0 : 1);
        }
        int status = -1;
        EXPECT_EQ(waitpid(child, &status, 0), child);
        EXPECT_EQ(status, 0);
    }
    done = true;
    busy.join();
}
#endif

// Runs tasks backwards on the calling thread, and notes how many each job had.
void run_backwards(void *pool, int32_t count, void (*task)(void *, int32_t), void *task_data) {
    static_cast<std::vector<int32_t> *>(pool)->push_back(count);
    while (count-- > 0) {
        task(task_data, count);
    }
}

TEST(ApplicationPool, GetsLargeCallsAndNotSmallOnes) {
    std::vector<int32_t> jobs;
    ContextOptions options;
    options.num_threads = 3;
    options.parallel_for = run_backwards;
    options.pool = &jobs;
    const Context context(options);
    const TestTensor small(SYLVITE_F32, {16, 16});
    normalize(small, small, NormalizeOptions(), context);
    EXPECT_TRUE(jobs.empty());
    EXPECT_TRUE(Workload().is_right_on(context));
    EXPECT_EQ(jobs, std::vector<int32_t>{3});
}

}  // namespace
}  // namespace sylvite::testing
