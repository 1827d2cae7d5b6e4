// What the driver has compiled, which an application may keep from run to run. Safe from many
// threads.
#pragma once

#include <shared_mutex>
#include <vector>

#include "vulkan/loader.h"

namespace sylvite::internal::vulkan {

class PipelineCache {
public:
    // The arguments must outlive it.
    PipelineCache(const Functions &vk, VkDevice device, const VkPhysicalDeviceProperties &driver);

    Owned<VkPipeline> compile(const VkComputePipelineCreateInfo &pipeline) const;

    [[nodiscard]] std::vector<char> save() const;

    // Adds what was saved. False, with nothing added, if that is damaged or another driver's.
    bool restore(const char *saved, size_t size);

private:
    [[nodiscard]] Owned<VkPipelineCache> create(const char *data, size_t size) const;
    [[nodiscard]] uint64_t seal_of(const char *data, size_t size) const;

    const Functions &vk_;
    VkDevice device_;
    const VkPhysicalDeviceProperties &driver_;
    Owned<VkPipelineCache> cache_;
    mutable std::shared_mutex mutex_;  // Only merging needs the cache to itself.
};

}  // namespace sylvite::internal::vulkan
