#include <sys/wait.h>
#include <unistd.h>

#include <numeric>
#include <thread>

#include "application.h"
#include "vulkan/box.h"

namespace sylvite::testing {
namespace {

using Runtime = VulkanTest;

template <class T> std::vector<T> contents(const vulkan::Buffer &buffer) {
    std::vector<T> values(buffer.size() / sizeof(T));
    buffer.read(values.data(), buffer.size());
    return values;
}

TEST(Divisor, IsExactAroundEveryMultipleTried) {
    Random random(1);
    for (int trial = 0; trial < 20000; ++trial) {
        const int64_t d = trial < 2000 ? trial + 1 : random_int(random, 1, int64_t{1} << 30);
        const device::Divisor divisor = internal::vulkan::make_divisor(d);
        const int64_t last_multiple = INT32_MAX / d * d;
        for (const int64_t n :
             {int64_t{0}, d - 1, d, last_multiple - 1, last_multiple, int64_t{INT32_MAX}}) {
            ASSERT_EQ(static_cast<uint64_t>(2 * n) * divisor.multiplier >> 32 >> divisor.shift,
                      n / d);
        }
    }
}

TEST_F(Runtime, ListsDevicesBestFirstAndOpensOne) {
    Application::get();  // Keeps the driver loaded: lavapipe leaks each time that it is unloaded.
    const auto devices = vulkan::list_devices();
    ASSERT_FALSE(devices.empty());
    EXPECT_TRUE(std::is_sorted(devices.begin(), devices.end(),
                               [](const auto &a, const auto &b) { return a.type < b.type; }));
    expect_error(SYLVITE_INVALID_ARGUMENT, "device is 99", [] { vulkan::create_context(99); });

    const Context own = vulkan::create_context();
    EXPECT_STREQ(vulkan::get_device_info(own).name, devices[0].name);
    const std::vector<uint8_t> x = {0, 1, 2, 3, 4, 5};
    std::vector<uint8_t> out(6);
    shuffle(view(x.data(), {6}), view(out.data(), {6}), two_groups(), own);
    EXPECT_EQ(out, (std::vector<uint8_t>{0, 3, 1, 4, 2, 5}));
    EXPECT_STREQ(sylvite_last_kernel(), "shuffle_u8_vulkan");
}

TEST_F(Runtime, TransfersAnySizeAtAnyOffset) {
    Random random(2);
    for (const int64_t size : {0, 1, 7, 4099, (2 << 20) + 1, (6 << 20) + 13}) {
        std::vector<uint8_t> expected(size + 8, 9);
        const vulkan::Buffer buffer(context(), size + 8);
        buffer.write(expected.data(), size + 8);
        std::generate_n(expected.begin() + 3, size, [&] { return random(); });
        buffer.write(expected.data() + 3, size, 3);
        EXPECT_TRUE(contents<uint8_t>(buffer) == expected) << size;
    }
}

// Twelve elements in two groups return to their places after ten shuffles.
TEST_F(Runtime, ABatchOrdersDependentOperationsAndCanBeSubmittedAgain) {
    std::vector<int32_t> start(12);
    std::iota(start.begin(), start.end(), 0);
    const vulkan::Buffer a(context(), 48);
    a.write(start.data(), 48);
    const vulkan::Batch batch(context());
    for (int i = 0; i < 51; ++i) {
        const vulkan::Buffer b(context(), 48);  // The batch keeps it.
        shuffle(a.view(SYLVITE_I32, {12}), b.view(SYLVITE_I32, {12}), two_groups(), batch);
        shuffle(b.view(SYLVITE_I32, {12}), a.view(SYLVITE_I32, {12}), two_groups(), batch);
    }
    EXPECT_EQ(contents<int32_t>(a), start);
    batch.submit();
    EXPECT_EQ(contents<int32_t>(a), (std::vector<int32_t>{0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11}));
    for (int again = 0; again < 4; ++again) {
        batch.submit();
    }
    batch.wait();
    EXPECT_EQ(contents<int32_t>(a), start);

    const Tensor floats = a.view(SYLVITE_F32, {12});
    expect_error(SYLVITE_INVALID_ARGUMENT, "must be reset",
                 [&] { pow(floats, 0.0, floats, PowOptions(), batch); });
    batch.reset();
    pow(floats, 0.0, floats, PowOptions(), batch);
    batch.submit();
    EXPECT_EQ(contents<float>(a), std::vector<float>(12, 1));
}

// The validation layer reports a missing barrier, even where the driver runs one call at a time.
TEST_F(Runtime, ABatchOrdersACallAfterEachOfARunOfNeighbours) {
    constexpr int64_t kRows = 5;
    constexpr int64_t kLength = 64;  // The widest alignment of a binding.
    constexpr int64_t kRowBytes = kLength * sizeof(float);
    const vulkan::Buffer from(context(), kRows * kRowBytes);
    const vulkan::Buffer to(context(), kRows * kRowBytes);
    const vulkan::Buffer last(context(), kRowBytes);
    const auto row = [&](const vulkan::Buffer &buffer, int64_t index) {
        Tensor view = buffer.view(SYLVITE_F32, {kLength});
        view.byte_offset = index * kRowBytes;
        return view;
    };
    const std::vector<float> threes(kRows * kLength, 3);
    for (int64_t chosen = 0; chosen < kRows; ++chosen) {
        for (const bool overwrites_input : {false, true}) {
            from.write(threes.data(), kRows * kRowBytes);
            last.write(threes.data(), kRowBytes);
            const vulkan::Batch batch(context());
            for (const int64_t index : {2, 3, 1, 4, 0}) {
                pow(row(from, index), 2.0, row(to, index), PowOptions(), batch);
            }
            if (overwrites_input) {
                pow(row(last, 0), 0.0, row(from, chosen), PowOptions(), batch);
            } else {
                pow(row(to, chosen), 2.0, row(last, 0), PowOptions(), batch);
            }
            batch.submit();
            EXPECT_EQ(contents<float>(to), std::vector<float>(kRows * kLength, 9));
            EXPECT_EQ(contents<float>(last),
                      std::vector<float>(kLength, overwrites_input ? 3 : 81));
        }
    }
}

TEST_F(Runtime, ManyThreadsShareAContext) {
    sylvite_context *shared = context();
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (int32_t t = 0; t < 4; ++t) {
        threads.emplace_back([=] {
            for (int32_t i = 0; i < 40; ++i) {
                const std::vector<int32_t> x = {t, i, t + 9, i + 9};
                std::vector<int32_t> out(4);
                shuffle(view(x.data(), {4}), view(out.data(), {4}), two_groups(), shared);
                EXPECT_EQ(out, (std::vector<int32_t>{t, t + 9, i, i + 9}));
            }
        });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
}

TEST_F(Runtime, BuffersAndBatchesOutliveTheirContext) {
    auto own = std::make_unique<Context>(Application::import(Application::get().handles));
    const vulkan::Buffer buffer(*own, 32);
    const vulkan::Batch batch(*own);
    own.reset();
    const std::array<int32_t, 4> x = {1, 2, 3, 4};
    buffer.write(x.data(), sizeof x);
    shuffle(buffer.view(SYLVITE_I32, {4}), buffer.view(SYLVITE_I32, {4}, {}, 16), two_groups(),
            batch);
    batch.submit();
    EXPECT_EQ(contents<int32_t>(buffer), (std::vector<int32_t>{1, 2, 3, 4, 1, 3, 2, 4}));
}

TEST_F(Runtime, RefusesMisuseByName) {
    const vulkan::Buffer buffer(context(), 64);
    const Tensor x = buffer.view(SYLVITE_F32, {4});
    std::array<float, 4> host{};
    const auto refused = [](const std::string &text, const std::function<void()> &call) {
        expect_error(SYLVITE_INVALID_ARGUMENT, text, call);
    };
    const auto shuffle_into = [&](const Tensor &out, sylvite_context *where) {
        return [&x, out, where] { shuffle(x, out, two_groups(), where); };
    };
    refused("out covers bytes 52 to 68",
            shuffle_into(buffer.view(SYLVITE_F32, {4}, {}, 52), context()));
    refused("x covers bytes -4 to 12", [&] {
        shuffle(buffer.view(SYLVITE_F32, {4}, {-1}, 8), view(host.data(), {4}), two_groups(),
                context());
    });
    refused("overlaps", shuffle_into(buffer.view(SYLVITE_F32, {4}, {}, 8), context()));
    refused("CPU context", shuffle_into(view(host.data(), {4}), nullptr));
    refused("another Vulkan context",
            shuffle_into(view(host.data(), {4}), Application::import(Application::get().handles)));
    refused("out is on the host", shuffle_into(view(host.data(), {4}), vulkan::Batch(context())));
    refused("the buffer has 64", [&] { buffer.read(host.data(), 16, 49); });
    refused("size is -1", [] { const vulkan::Buffer negative(context(), -1); });
    refused("CPU context", [] { const vulkan::Buffer on_cpu(Context(), 4); });
    refused("must be a batch", [] { check(sylvite_vulkan_batch_submit(context())); });
    expect_error(SYLVITE_OUT_OF_MEMORY, "allocates at most",
                 [] { const vulkan::Buffer huge(context(), int64_t{1} << 50); });
}

TEST_F(Runtime, AChildOfForkGetsAnErrorInsteadOfAHang) {
    const vulkan::Buffer buffer(context(), 4);
    const pid_t child = fork();
    if (child == 0) {
        int32_t word = 0;
        _exit(sylvite_buffer_read(buffer, 0, &word, 4));
    }
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_TRUE(WIFEXITED(status));
    EXPECT_EQ(WEXITSTATUS(status), SYLVITE_DEVICE_ERROR);
}

}  // namespace
}  // namespace sylvite::testing
