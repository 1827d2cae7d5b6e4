// The Vulkan benchmark's baselines, on the device and queue of a Sylvite context.
#include "core/error.h"
#include "sylvite/pow.h"
#include "vulkan/device.h"

using namespace sylvite::internal;
using namespace sylvite::internal::vulkan;

extern "C" {

// Records vkCmdCopyBuffer of a whole buffer.
int32_t bench_vulkan_copy(sylvite_context *batch, sylvite_buffer *to, sylvite_buffer *from) {
    return guarded([&] {
        VulkanDevice::of("batch", batch).use_batch([&](Recorder &recorder) {
            recorder.copy({to->range->handle, 0, to->range->size},
                          {from->range->handle, 0, from->range->size});
        });
    });
}

// Submits a command buffer that holds nothing and waits for it, `count` times.
int32_t bench_vulkan_empty_submits(sylvite_context *context, int64_t count) {
    return guarded([&] {
        Gpu &gpu = VulkanDevice::of("context", context).session()->gpu;
        const Functions &vk = gpu.vk;
        const Owned<VkFence> fence(
            gpu.device(), vk.CreateFence, vk.DestroyFence,
            described<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO), "create a fence");
        auto family =
            described<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
        family.queueFamilyIndex = gpu.queue_family();
        const Owned<VkCommandPool> pool(gpu.device(), vk.CreateCommandPool, vk.DestroyCommandPool,
                                        family, "create a command pool");
        auto request =
            described<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
        request.commandPool = pool;
        request.commandBufferCount = 1;
        VkCommandBuffer commands = VK_NULL_HANDLE;
        check(vk.AllocateCommandBuffers(gpu.device(), &request, &commands), "allocate commands");
        const auto begin =
            described<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
        check(vk.BeginCommandBuffer(commands, &begin), "begin commands");
        check(vk.EndCommandBuffer(commands), "end commands");
        for (int64_t i = 0; i < count; ++i) {
            gpu.submit(commands, fence);
            check(vk.WaitForFences(gpu.device(), 1, fence.address(), VK_TRUE, UINT64_MAX), "wait");
            check(vk.ResetFences(gpu.device(), 1, fence.address()), "reset a fence");
        }
    });
}

// Records `count` small operations, submits them and waits. Each result lies `step` bytes after the
// last, so with a step of 0 each must wait for the one before.
int32_t bench_vulkan_batch(sylvite_context *batch, const sylvite_tensor *x,
                           const sylvite_tensor *out, int64_t step, int64_t count) {
    sylvite_tensor result = *out;
    for (int64_t i = 0; i < count; ++i, result.byte_offset += step) {
        if (const sylvite_status status = sylvite_pow(batch, x, x, &result, nullptr)) {
            return status;
        }
    }
    const sylvite_status status = sylvite_vulkan_batch_submit(batch);
    return status != SYLVITE_OK ? status : sylvite_vulkan_batch_reset(batch);
}
}
