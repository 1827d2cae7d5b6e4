// An open device: its queue, limits and pipelines. Safe from many threads.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "vulkan/instance.h"
#include "vulkan/shader.h"

namespace sylvite::internal::vulkan {

// What one dispatch may cover. Tests lower these to treat small tensors as large ones.
struct Limits {
    int64_t binding_bytes;
    int64_t binding_alignment;
    int64_t workgroups;
    int64_t workgroup_size = device::kPortableWorkgroup;
    int64_t least_for_items = 1 << 18;  // Smaller boxes fill a GPU only at one item a thread.
};

// What Vulkan leaves to the driver, as the probe kernels found it.
struct Arithmetic {
    bool fused_f32, fused_f64, exact_halves, keeps_subnormals_f32;
};

class Gpu {
public:
    // `owner` is null if the handles are an application's.
    Gpu(const sylvite_vulkan_device &handles, std::unique_ptr<Instance> owner);

    [[nodiscard]] VkDevice device() const { return handles_.device; }
    [[nodiscard]] uint32_t queue_family() const { return handles_.queue_family; }
    [[nodiscard]] VkDescriptorSetLayout set_layout() const { return set_layout_; }
    [[nodiscard]] VkPipelineLayout pipeline_layout() const { return pipeline_layout_; }

    // Compiled on first use. Fails if the device lacks a feature that the shader needs.
    VkPipeline pipeline(const Shader &shader, const device::Constants &constants);

    void submit(VkCommandBuffer commands, VkFence fence);

    // A driver's threads are gone after a fork, so that calling it would hang.
    [[nodiscard]] bool is_inherited() const;
    void require_not_inherited() const;

    Functions vk;
    sylvite_vulkan_device_info info{};
    VkPhysicalDeviceProperties properties{};
    VkPhysicalDeviceMemoryProperties memory{};
    uint64_t largest_allocation = 0;
    Limits limits{};
    Arithmetic arithmetic{};

private:
    using ConstantWords = std::array<int32_t, sizeof(device::Constants) / sizeof(int32_t)>;

    void read_properties();
    void create_layouts();
    void require_features(const Shader &shader, const std::vector<uint32_t> &spirv) const;
    Owned<VkPipeline> compile(const Shader &shader, const ConstantWords &chosen) const;

    std::unique_ptr<Instance> owner_;
    sylvite_vulkan_device handles_;
    int forks_before_;
    Owned<VkDescriptorSetLayout> set_layout_;
    Owned<VkPipelineLayout> pipeline_layout_;
    std::mutex queue_mutex_;
    std::mutex pipelines_mutex_;
    std::map<std::pair<const Shader *, ConstantWords>, Owned<VkPipeline>> pipelines_;
};

}  // namespace sylvite::internal::vulkan
