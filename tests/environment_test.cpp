// The environment is read once, so each case runs in a fresh process.
#if defined(__linux__)
#include <sched.h>
#endif

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/call.h"
#include "core/cpu_count.h"
#include "support/on_each_variant.h"
#include "support/system.h"
#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

// Prints what a small conversion did, and exits with its status. The parent never calls the
// library, so the child is the first to read the environment.
[[noreturn]] void convert_with(const char *variable, const char *value) {
    for (const char *inherited : {"SYLVITE_ISA", "SYLVITE_NUM_THREADS", "SYLVITE_VERBOSE"}) {
        set_variable(inherited, "");
    }
    set_variable(variable, value);
    const TestTensor x(SYLVITE_BF16, {2, 3});
    const TestTensor out(SYLVITE_F32, {2, 3});
    const sylvite_status status = sylvite_from_bf16(nullptr, x.view(), out.view());
    if (status == SYLVITE_OK) {
        std::fprintf(stderr, "ran %s with %d threads\n", sylvite_last_kernel(), get_num_threads());
    } else {
        std::fputs(sylvite_last_error(), stderr);
    }
    std::_Exit(status);
}

using ::testing::ExitedWithCode;

TEST(EnvironmentDeathTest, IsaCapsTheVariant) {
    EXPECT_EXIT(convert_with("SYLVITE_ISA", "baseline"), ExitedWithCode(SYLVITE_OK),
                std::string("^ran from_bf16_bf16_f32_") + sylvite_isa_name(all_variants()[0]) +
                    " ");
    EXPECT_EXIT(convert_with("SYLVITE_ISA", ""), ExitedWithCode(SYLVITE_OK), "^ran ");
    EXPECT_EXIT(convert_with("SYLVITE_ISA", "sse9"), ExitedWithCode(SYLVITE_RUNTIME_ERROR),
                "'sse9'.*avx512.*avx2.*baseline.*neon");
}

TEST(EnvironmentDeathTest, NumThreadsSetsTheCount) {
    EXPECT_EXIT(convert_with("SYLVITE_NUM_THREADS", "5"), ExitedWithCode(SYLVITE_OK),
                "with 5 threads");
    for (const char *bad : {"0", "-1", "2x", "two", "1025", "99999999999999999999"}) {
        EXPECT_EXIT(convert_with("SYLVITE_NUM_THREADS", bad), ExitedWithCode(SYLVITE_RUNTIME_ERROR),
                    std::string("SYLVITE_NUM_THREADS is '") + bad + "'.*1 to 1024");
    }
}

TEST(EnvironmentDeathTest, VerboseLogsOneLineACall) {
    EXPECT_EXIT(convert_with("SYLVITE_VERBOSE", "1"), ExitedWithCode(SYLVITE_OK),
                "^sylvite: from_bf16 kernel=from_bf16_.* threads=1 type=bf16 "
                "shape=.2, 3. strides=.3, 1.\nran ");
    EXPECT_EXIT(convert_with("SYLVITE_VERBOSE", "0"), ExitedWithCode(SYLVITE_OK), "^ran ");
    EXPECT_EXIT(convert_with("SYLVITE_VERBOSE", "yes"), ExitedWithCode(SYLVITE_RUNTIME_ERROR),
                "'yes'.*0 or 1");
}

#if !defined(__APPLE__)  // Which has no affinity masks.
[[noreturn]] void convert_on_one_cpu() {
    pin_to_one_cpu();
    convert_with("SYLVITE_NUM_THREADS", "");
}

TEST(EnvironmentDeathTest, TheDefaultCountFollowsTheAffinityMask) {
    EXPECT_EXIT(convert_on_one_cpu(), ExitedWithCode(SYLVITE_OK), "with 1 threads");
}
#endif

#if defined(__linux__)
// Each prints the count that it finds after a pinned thread has made the first call.
[[noreturn]] void count_after_a_pinned_thread() {
    unsetenv("SYLVITE_NUM_THREADS");
    std::thread([] {
        pin_to_one_cpu();
        std::fprintf(stderr, "%d ", get_num_threads());
    }).join();
    std::fprintf(stderr, "%d", get_num_threads());
    std::_Exit(0);
}

[[noreturn]] void count_after_unpinning() {
    unsetenv("SYLVITE_NUM_THREADS");
    cpu_set_t all;
    sched_getaffinity(0, sizeof all, &all);
    pin_to_one_cpu();
    std::fprintf(stderr, "%d ", get_num_threads());
    sched_setaffinity(0, sizeof all, &all);
    std::this_thread::sleep_for(std::chrono::milliseconds(40));
    std::fprintf(stderr, "%d", internal::Call(nullptr).threads());
    std::_Exit(0);
}

TEST(EnvironmentDeathTest, APinnedFirstCallerDoesNotFixTheDefaultCount) {
    const std::string all = std::to_string(internal::usable_cpus().count);
    if (all == "1") {
        GTEST_SKIP() << "needs two CPUs";
    }
    EXPECT_EXIT(count_after_a_pinned_thread(), ExitedWithCode(0), "^" + all + " " + all + "$");
    EXPECT_EXIT(count_after_unpinning(), ExitedWithCode(0), "^1 " + all + "$");
}

TEST(ControlGroups, TheTightestQuotaUpTheTreeCounts) {
    std::string mount = ::testing::TempDir() + "sylvite-cgroup-XXXXXX";
    ASSERT_NE(mkdtemp(mount.data()), nullptr);
    std::filesystem::create_directories(mount + "/pod/container");
    std::filesystem::create_directories(mount + "/old");
    std::ofstream(mount + "/pod/container/cpu.max") << "max 100000\n";
    std::ofstream(mount + "/pod/cpu.max") << "250000 100000\n";
    std::ofstream(mount + "/cpu.cfs_quota_us") << "-1\n";
    std::ofstream(mount + "/cpu.cfs_period_us") << "100000\n";
    std::ofstream(mount + "/old/cpu.cfs_quota_us") << "50000\n";
    std::ofstream(mount + "/old/cpu.cfs_period_us") << "100000\n";
    EXPECT_EQ(internal::cgroup_cpu_limit(mount, "/pod/container"), 3);
    EXPECT_EQ(internal::cgroup_cpu_limit(mount, "/old"), 1);
    EXPECT_EQ(internal::cgroup_cpu_limit(mount, "/"), INT_MAX);
    std::filesystem::remove_all(mount);
}
#endif

}  // namespace
}  // namespace sylvite::testing
