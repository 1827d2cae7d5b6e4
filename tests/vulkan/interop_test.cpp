// An application's own objects, and what Sylvite does when its driver fails.

#include <malloc.h>

#include <cstring>

#include "application.h"
#include "vulkan/memory.h"

namespace sylvite::testing {
namespace {

using internal::vulkan::described;
using internal::vulkan::Owned;
using Interop = VulkanTest;

vulkan::Buffer import_buffer(sylvite_context *context, VkBuffer handle, int64_t offset,
                             int64_t size) {
    sylvite_buffer *imported = nullptr;
    check(sylvite_vulkan_buffer_import(context, handle, offset, size, &imported));
    return vulkan::Buffer(imported);
}

TEST_F(Interop, RecordsIntoAnApplicationsCommandBufferOnItsBuffer) {
    const Application &app = Application::get();
    const auto &vk = app.vk;
    internal::vulkan::Memory allocator(gpu());
    const auto memory = allocator.allocate_staging(64);
    const std::array<uint16_t, 7> start = {99, 0, 1, 2, 3, 4, 5};
    std::memset(memory->mapped, 0, 64);
    std::memcpy(memory->mapped, start.data(), sizeof start);
    const vulkan::Buffer first = import_buffer(context(), memory->handle, 2, 12);
    const vulkan::Buffer second = import_buffer(context(), memory->handle, 18, 12);

    const Owned<VkCommandPool> pool(
        app.handles.device, vk.CreateCommandPool, vk.DestroyCommandPool,
        described<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO), "");
    auto request =
        described<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    request.commandPool = pool;
    request.commandBufferCount = 1;
    VkCommandBuffer commands = VK_NULL_HANDLE;
    ASSERT_EQ(vk.AllocateCommandBuffers(app.handles.device, &request, &commands), VK_SUCCESS);
    const auto begin =
        described<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    ASSERT_EQ(vk.BeginCommandBuffer(commands, &begin), VK_SUCCESS);

    sylvite_context *created = nullptr;
    check(sylvite_vulkan_batch_import(context(), commands, &created));
    const Context batch(created);
    shuffle(first.view(SYLVITE_U16, {6}), second.view(SYLVITE_U16, {6}), two_groups(), batch);
    shuffle(second.view(SYLVITE_U16, {6}), first.view(SYLVITE_U16, {6}), two_groups(), batch);
    EXPECT_EQ(sylvite_vulkan_batch_submit(batch), SYLVITE_INVALID_ARGUMENT);

    const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                     VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                          VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0, nullptr);
    ASSERT_EQ(vk.EndCommandBuffer(commands), VK_SUCCESS);
    const Owned<VkFence> fence(app.handles.device, vk.CreateFence, vk.DestroyFence,
                               described<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO),
                               "");
    auto submission = described<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    submission.commandBufferCount = 1;
    submission.pCommandBuffers = &commands;
    ASSERT_EQ(vk.QueueSubmit(app.handles.queue, 1, &submission, fence), VK_SUCCESS);
    ASSERT_EQ(vk.WaitForFences(app.handles.device, 1, fence.address(), VK_TRUE, UINT64_MAX),
              VK_SUCCESS);

    std::array<uint16_t, 16> result{};
    std::memcpy(result.data(), memory->mapped, sizeof result);
    EXPECT_EQ(result, (std::array<uint16_t, 16>{99, 0, 4, 3, 2, 1, 5, 0, 0, 0, 3, 1, 4, 2, 5, 0}));
}

TEST_F(Interop, RefusesImportsThatOverlapOrAreMisaligned) {
    internal::vulkan::Memory allocator(gpu());
    const auto memory = allocator.allocate_staging(64);
    const vulkan::Buffer x = import_buffer(context(), memory->handle, 0, 16);
    const auto shuffle_to = [&](int64_t offset) {
        const vulkan::Buffer out = import_buffer(context(), memory->handle, offset, 16);
        shuffle(x.view(SYLVITE_F32, {4}), out.view(SYLVITE_F32, {4}), two_groups(), context());
    };
    expect_error(SYLVITE_INVALID_ARGUMENT, "overlaps", [&] { shuffle_to(12); });
    expect_error(SYLVITE_INVALID_ARGUMENT, "aligned to 4", [&] { shuffle_to(18); });
}

TEST_F(Interop, AMissingFeatureIsNamedAndOtherTypesStillRun) {
    sylvite_vulkan_device plain = Application::get().handles;
    plain.features = 0;
    int locked_submissions = 0;
    plain.user_data = &locked_submissions;
    plain.lock_queue = [](void *count, int32_t locked) { *static_cast<int *>(count) += locked; };
    const Context limited = Application::import(plain);
    const TestTensor wide = TestTensor::of(SYLVITE_F64, {1}, {3});
    expect_error(SYLVITE_UNSUPPORTED, "shaderFloat64",
                 [&] { pow(wide, 2.0, wide, PowOptions(), limited); });
    EXPECT_EQ(wide.value(0), 3);
    const TestTensor x = TestTensor::of(SYLVITE_F32, {1, 1}, {3});
    sqsum(TestTensor::of(SYLVITE_F16, {1, 2}, {3, 4}), x, SqsumOptions({2}), limited);
    EXPECT_EQ(x.value(0), 25);
    EXPECT_GT(locked_submissions, 0);
}

// Stands between Sylvite and the driver, to count its memory and to fail on demand.
struct FaultyDriver {
    static inline VkResult allocation_fault = VK_SUCCESS;
    static inline VkResult submission_fault = VK_SUCCESS;
    static inline int live_allocations = 0;

    static VKAPI_ATTR VkResult VKAPI_CALL allocate(VkDevice device,
                                                   const VkMemoryAllocateInfo *info,
                                                   const VkAllocationCallbacks *,
                                                   VkDeviceMemory *memory) {
        if (allocation_fault != VK_SUCCESS) {
            return allocation_fault;
        }
        ++live_allocations;
        return Application::get().vk.AllocateMemory(device, info, nullptr, memory);
    }

    static VKAPI_ATTR void VKAPI_CALL release(VkDevice device, VkDeviceMemory memory,
                                              const VkAllocationCallbacks *) {
        --live_allocations;
        Application::get().vk.FreeMemory(device, memory, nullptr);
    }

    static VKAPI_ATTR VkResult VKAPI_CALL submit(VkQueue queue, uint32_t count,
                                                 const VkSubmitInfo *submissions, VkFence fence) {
        return submission_fault != VK_SUCCESS
                   ? submission_fault
                   : Application::get().vk.QueueSubmit(queue, count, submissions, fence);
    }

    static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device,
                                                                    const char *name) {
        const std::map<std::string, PFN_vkVoidFunction> own = {
            {"vkAllocateMemory", reinterpret_cast<PFN_vkVoidFunction>(allocate)},
            {"vkFreeMemory", reinterpret_cast<PFN_vkVoidFunction>(release)},
            {"vkQueueSubmit", reinterpret_cast<PFN_vkVoidFunction>(submit)}};
        return own.count(name) != 0 ? own.at(name)
                                    : Application::get().vk.GetDeviceProcAddr(device, name);
    }

    static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance,
                                                                      const char *name) {
        return std::strcmp(name, "vkGetDeviceProcAddr") == 0
                   ? reinterpret_cast<PFN_vkVoidFunction>(device_function)
                   : Application::get().handles.get_instance_proc_addr(instance, name);
    }

    static Context context() {
        sylvite_vulkan_device device = Application::get().handles;
        device.get_instance_proc_addr = instance_function;
        return Application::import(device);
    }
};

TEST_F(Interop, ExhaustedMemoryAndALostDeviceAreErrors) {
    const Context faulty = FaultyDriver::context();
    const std::vector<int32_t> x = {1, 2, 3, 4};
    std::vector<int32_t> out(4);
    const auto call = [&] {
        shuffle(view(x.data(), {4}), view(out.data(), {4}), two_groups(), faulty);
    };

    FaultyDriver::allocation_fault = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    expect_error(SYLVITE_OUT_OF_MEMORY, "out of memory", call);
    FaultyDriver::allocation_fault = VK_SUCCESS;
    FaultyDriver::submission_fault = VK_ERROR_DEVICE_LOST;
    expect_error(SYLVITE_DEVICE_ERROR, "device was lost", call);
    FaultyDriver::submission_fault = VK_SUCCESS;
    EXPECT_EQ(out, std::vector<int32_t>(4));
    call();
    EXPECT_EQ(out, (std::vector<int32_t>{1, 3, 2, 4}));
}

void use_briefly(const Context &own, int cycle, bool computes) {
    const vulkan::Buffer buffer(own, 1000 + cycle);
    const vulkan::Batch batch(own);
    buffer.write(&cycle, sizeof cycle);
    if (computes) {
        shuffle(buffer.view(SYLVITE_I32, {4}), buffer.view(SYLVITE_I32, {4}, {}, 16), two_groups(),
                batch);
        batch.submit();
    }
}

// The layers report any object still alive when the device closes.
TEST_F(Interop, AThousandCyclesLeaveNoObjectBehind) {
    for (int cycle = 0; cycle < 1000; ++cycle) {
        // Each context compiles its own pipelines, which is slow.
        use_briefly(FaultyDriver::context(), cycle, cycle % 100 == 0);
        ASSERT_EQ(FaultyDriver::live_allocations, 0);
    }
}

// Without the layers, which keep a record of every submission, and without compiling, of which
// lavapipe keeps some kilobytes each time.
TEST_F(Interop, AThousandCyclesDoNotGrowTheHeap) {
#ifdef __GLIBC__
    const Application plain(false);
    size_t settled = 0;
    for (int cycle = 0; cycle < 1200; ++cycle) {
        use_briefly(Application::import(plain.handles), cycle, cycle == 0);
        settled = cycle == 199 ? mallinfo2().uordblks : settled;
    }
    EXPECT_LE(mallinfo2().uordblks, settled + (64 << 10));
#else
    GTEST_SKIP() << "measuring the heap needs glibc";
#endif
}

}  // namespace
}  // namespace sylvite::testing
