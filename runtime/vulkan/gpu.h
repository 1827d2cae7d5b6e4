// An open device: its queue, limits and pipelines. Safe from many threads.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "vulkan/instance.h"
#include "vulkan/pipeline_cache.h"
#include "vulkan/shader.h"

namespace sylvite::internal::vulkan {

// Of the operands that share a binding. Every device's binding alignment divides it.
constexpr int64_t kSlotAlignment = 256;

// What one dispatch may cover. Tests lower these to treat small tensors as large ones.
struct Limits {
    int64_t binding_bytes;
    int64_t binding_alignment;
    int64_t workgroups;
    int64_t workgroup_size = device::kPortableWorkgroup;
    int64_t least_for_items = 1 << 18;  // Smaller boxes fill a GPU only at one item a thread.
    int64_t shared_bytes = device::kPortableSharedBytes;

    [[nodiscard]] bool admit(const Shader &shader) const {
        return shader.is_flexible != 0 ||
               (shader.workgroup_size <= workgroup_size && shader.shared_bytes <= shared_bytes);
    }
};

// The row as it was tuned, or its form for every device if that is beyond the limits.
inline const Shader &runnable(ShaderRow &row, const Limits &limits) {
    const Shader *tuned = row();
    return limits.admit(*tuned) || tuned->portable == nullptr ? *tuned : *tuned->portable;
}

// Writing descriptors is much of the cost of recording, so shaders with few get a short layout.
struct Layout {
    uint32_t bindings = 0;
    Owned<VkDescriptorSetLayout> set;
    Owned<VkPipelineLayout> pipeline;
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
    [[nodiscard]] bool has(uint32_t feature) const { return (info.features & feature) != 0; }
    [[nodiscard]] uint32_t traits() const;  // Of device::Trait.
    [[nodiscard]] const Layout &layout_of(const Shader &shader) const;

    // Compiled on first use. Fails if the device lacks a feature that the shader needs.
    VkPipeline pipeline(const Shader &shader, const Specialisation &chosen);

    PipelineCache &pipeline_cache() { return *pipeline_cache_; }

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
    void read_properties();
    [[nodiscard]] Layout create_layout(uint32_t bindings) const;
    void require_runnable(const Shader &shader, const std::vector<uint32_t> &spirv) const;
    Owned<VkPipeline> compile(const Shader &shader, const Specialisation &chosen) const;

    std::unique_ptr<Instance> owner_;
    sylvite_vulkan_device handles_;
    int forks_before_;
    uint32_t declared_traits_ = 0;  // Those that need no probe.
    Layout short_layout_, long_layout_;
    std::optional<PipelineCache> pipeline_cache_;
    std::mutex queue_mutex_;
    std::mutex pipelines_mutex_;
    std::map<const Shader *, std::map<Specialisation, Owned<VkPipeline>>> pipelines_;
};

}  // namespace sylvite::internal::vulkan
