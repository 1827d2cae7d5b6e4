// Vulkan's entry points, from a loader opened at run time.
//
// They live in tables of Sylvite's own. A meta-loader such as volk defines a global for each,
// named like the function, which collides in a static library with an application's own loader.
#pragma once

#include <vulkan/vulkan_core.h>

#include <utility>

namespace sylvite::internal::vulkan {

// clang-format off
#define SYLVITE_INSTANCE_FUNCTIONS(X) \
    X(DestroyInstance) X(CreateDevice) X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) \
    X(GetDeviceProcAddr) X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties) \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceQueueFamilyProperties)

#define SYLVITE_DEVICE_FUNCTIONS(X) \
    X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer) \
    X(BindBufferMemory) X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdCopyBuffer) X(CmdDispatch) \
    X(CmdPipelineBarrier) X(CmdPushConstants) X(CreateBuffer) X(CreateCommandPool) X(CreateComputePipelines) \
    X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateFence) X(CreatePipelineLayout) \
    X(CreateShaderModule) X(DestroyBuffer) X(DestroyCommandPool) X(DestroyDescriptorPool) \
    X(DestroyDescriptorSetLayout) X(DestroyDevice) X(DestroyFence) X(DestroyPipeline) X(DestroyPipelineLayout) \
    X(DestroyShaderModule) X(EndCommandBuffer) X(FreeMemory) X(GetBufferMemoryRequirements) X(GetDeviceQueue) \
    X(MapMemory) X(QueueSubmit) X(ResetCommandPool) X(ResetFences) X(UpdateDescriptorSets) X(WaitForFences) \
    X(FlushMappedMemoryRanges) X(InvalidateMappedMemoryRanges) \
    X(CreatePipelineCache) X(DestroyPipelineCache) X(GetPipelineCacheData) X(MergePipelineCaches)
// clang-format on

struct Functions {
#define SYLVITE_DECLARE(name) PFN_vk##name name = nullptr;
    SYLVITE_INSTANCE_FUNCTIONS(SYLVITE_DECLARE)
    SYLVITE_DEVICE_FUNCTIONS(SYLVITE_DECLARE)
#undef SYLVITE_DECLARE

    void load(PFN_vkGetInstanceProcAddr get_address, VkInstance instance);
    void load(VkDevice device);
};

// The system loader's entry point. Throws if there is no loader.
PFN_vkGetInstanceProcAddr system_loader();

// Throws an error that names `action` and the cause, unless `result` is a success.
void check(VkResult result, const char *action);

// A zeroed Vulkan structure with its sType set.
template <typename Structure> Structure described(VkStructureType type) {
    Structure structure{};  // NOLINT(bugprone-invalid-enum-default-initialization): set later.
    structure.sType = type;
    return structure;
}

// Destroys a child of a device, so that a constructor that fails half way leaks nothing.
template <class Handle> class Owned {
public:
    using Destroy = void(VKAPI_PTR *)(VkDevice, Handle, const VkAllocationCallbacks *);

    Owned() = default;
    template <class Create, class Info>
    Owned(VkDevice device, Create create, Destroy destroy, const Info &info, const char *action)
        : device_(device), destroy_(destroy) {
        check(create(device, &info, nullptr, &handle_), action);
    }
    Owned(Owned &&other) noexcept { *this = std::move(other); }
    Owned &operator=(Owned &&other) noexcept {
        std::swap(device_, other.device_);
        std::swap(destroy_, other.destroy_);
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Owned() {
        if (handle_ != VK_NULL_HANDLE) {
            destroy_(device_, handle_, nullptr);
        }
    }

    operator Handle() const { return handle_; }
    [[nodiscard]] const Handle *address() const { return &handle_; }

private:
    VkDevice device_ = VK_NULL_HANDLE;
    Destroy destroy_ = nullptr;
    Handle handle_ = VK_NULL_HANDLE;
};

}  // namespace sylvite::internal::vulkan
