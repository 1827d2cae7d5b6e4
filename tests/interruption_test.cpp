#include "core/interruption.h"

#include <algorithm>
#include <numeric>
#include <thread>

#include "core/call.h"
#include "support/on_each_variant.h"
#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

using internal::Call;
using internal::InterruptionWatch;

// A watch that checks at every poll, and stops the call at its n-th check.
class Countdown {
public:
    explicit Countdown(int checks) : left_(checks), watch_(check, this, {}) {}
    [[nodiscard]] bool has_fired() const { return watch_.has_fired(); }

private:
    static bool check(void *erased) {
        auto &self = *static_cast<Countdown *>(erased);
        EXPECT_EQ(std::this_thread::get_id(), self.owner_);
        return --self.left_ == 0;
    }

    std::thread::id owner_ = std::this_thread::get_id();
    int left_;
    InterruptionWatch watch_;
};

void run_on_new_threads(void * /*pool*/, int32_t count, void (*task)(void *, int32_t), void *data) {
    std::vector<std::thread> threads;
    for (int32_t index = 1; index < count; ++index) {
        threads.emplace_back(task, data, index);
    }
    task(data, 0);
    for (std::thread &thread : threads) {
        thread.join();
    }
}

TEST(Interruption, StopsAnEndlessSumOnAnyNumberOfThreads) {
    const float one = 1;
    const int64_t shape[] = {int64_t{1} << 10, int64_t{1} << 26};
    const int64_t strides[] = {0, 0};
    const sylvite_tensor x = sylvite_view(&one, SYLVITE_F32, 2, shape, strides);
    const TestTensor out(SYLVITE_F32, {shape[0], 1});
    sylvite_sqsum_options options = sylvite_sqsum_defaults();
    options.axis_count = 1;
    options.window[0] = shape[1];
    for (const int threads : {1, 3}) {
        const Countdown countdown(1);
        EXPECT_TRUE(refused(
            sylvite_sqsum(make_context(SYLVITE_ISA_BEST, threads), &x, out.view(), &options),
            {"interrupted"}, SYLVITE_RUNTIME_ERROR));
    }
}

TEST(Interruption, ReachesAWorkerWhileTheCallerWaitsForIt) {
    for (const sylvite_parallel_for pool : {sylvite_parallel_for{}, &run_on_new_threads}) {
        ContextOptions options;
        options.num_threads = 2;
        options.parallel_for = pool;
        const Context context(options);
        const Countdown countdown(1);
        std::atomic<int> started{0};
        Call(context).parallel_for(2, [&](int task) {
            ++started;
            while (task == 0 ? started < 2 : !internal::is_interrupted()) {
                std::this_thread::yield();
            }
        });
        EXPECT_TRUE(countdown.has_fired());
    }
}

TEST(Interruption, LeavesEveryEntryInASortWhereverItStops) {
    constexpr int64_t kCount = 300'000;
    std::vector<int64_t> original(kCount);
    std::iota(original.begin(), original.end(), 0);
    std::shuffle(original.begin(), original.end(), Random(9));
    for (const int threads : {1, 3}) {
        const Context context = make_context(SYLVITE_ISA_BEST, threads);
        int stops = 0;
        for (const int checks : {1, 2, 4, 12, -1}) {
            std::vector<int64_t> indices = original;
            std::vector<int64_t> values(kCount);
            std::iota(values.begin(), values.end(), 0);
            const sylvite_tensor index_view = view(indices.data(), {kCount, 1});
            const sylvite_tensor value_view = view(values.data(), {kCount});
            const Countdown countdown(checks);
            const sylvite_status status =
                sylvite_coo_sort(context, &index_view, &value_view, nullptr);
            stops += status != SYLVITE_OK ? 1 : 0;
            ASSERT_TRUE(status == SYLVITE_OK ? std::is_sorted(indices.begin(), indices.end())
                                             : countdown.has_fired());
            std::vector<int64_t> restored(kCount, -1);
            for (int64_t entry = 0; entry < kCount; ++entry) {
                restored.at(values[entry]) = indices[entry];
            }
            ASSERT_TRUE(restored == original) << threads << " threads, " << checks << " checks";
        }
        EXPECT_GE(stops, threads == 1 ? 3 : 0);
    }
}

}  // namespace
}  // namespace sylvite::testing
