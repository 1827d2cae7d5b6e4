// An application with a Vulkan device of its own, under the validation layers. Any message from
// them fails the running test.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "core/tensor.h"
#include "support/test_tensor.h"
#include "sylvite/vulkan.hpp"
#include "sylvite/vulkan_interop.h"
#include "vulkan/gpu.h"

namespace sylvite::testing {

class Application {
public:
    // On the first device in Sylvite's list.
    static Application &get();

    explicit Application(bool validated = true);
    Application(const Application &) = delete;
    Application &operator=(const Application &) = delete;
    ~Application();

    static Context import(const sylvite_vulkan_device &device);

    internal::vulkan::Functions vk;
    sylvite_vulkan_device handles = sylvite_vulkan_device_defaults();

private:
    void create_instance();
    void create_device();

    bool validated_;
    VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
};

// A copy of a host tensor's memory, gaps included, in the middle of a larger buffer.
class OnDevice {
public:
    // The tensor starts `shift` elements past an aligned address.
    OnDevice(sylvite_context *context, const TestTensor &host, int64_t shift = 0);

    operator const sylvite_tensor &() const { return view_; }
    [[nodiscard]] const sylvite_tensor *view() const { return &view_; }

    // Copies the memory back, and checks that only the tensor's elements have changed.
    void fetch() const;

private:
    const TestTensor &host_;
    internal::Tensor measured_;
    int64_t start_;
    vulkan::Buffer buffer_;
    sylvite_tensor view_;
};

// Contexts that are made while it lives use only what the Android Baseline profile promises.
class HeldToBaseline {
public:
    explicit HeldToBaseline(const char *limits = "baseline");
    HeldToBaseline(const HeldToBaseline &) = delete;
    HeldToBaseline &operator=(const HeldToBaseline &) = delete;
    ~HeldToBaseline();

private:
    static constexpr const char *kVariable = "SYLVITE_VULKAN_LIMITS";
    std::string before_;
};

// Small tensors reach the paths of large ones when the thresholds and limits shrink.
enum class Scale : uint8_t { kAsItIs, kSeveralItems, kTinyLimits };

class VulkanTest : public ::testing::Test {
protected:
    void TearDown() override { pretend(Scale::kAsItIs); }

    // One for all tests, so that they share compiled pipelines.
    static sylvite_context *context();
    static internal::vulkan::Gpu &gpu();
    static void pretend(Scale scale);

    // Each says so when it leaves out a type that the device cannot run.
    static bool can_run(sylvite_dtype type);
    static std::vector<sylvite_dtype>
    runnable_types(std::vector<sylvite_dtype> types = float_types());

    // Runs operation(x, out) on copies in buffers, and fetches the output.
    template <class Operation>
    static void run(const TestTensor &x, const TestTensor &out, const Operation &operation,
                    int64_t shift = 0) {
        const OnDevice device_out(context(), out, shift);
        operation(OnDevice(context(), x, shift), device_out);
        device_out.fetch();
    }
};

class AtEachScale : public VulkanTest, public ::testing::WithParamInterface<Scale> {
protected:
    void SetUp() override { pretend(GetParam()); }
};

std::string scale_name(const ::testing::TestParamInfo<Scale> &info);

#define SYLVITE_AT_EACH_SCALE(suite) \
    INSTANTIATE_TEST_SUITE_P(        \
        Vulkan, suite,               \
        ::testing::Values(Scale::kAsItIs, Scale::kSeveralItems, Scale::kTinyLimits), scale_name)

// Along axis 0.
inline ShuffleOptions two_groups() {
    ShuffleOptions options;
    options.axis = 0;
    options.groups = 2;
    return options;
}

// The call must throw `status` with a message that contains `text`.
void expect_error(sylvite_status status, const std::string &text,
                  const std::function<void()> &call);

}  // namespace sylvite::testing
