#include "vulkan/pipeline_cache.h"

#include <array>
#include <cstring>
#include <mutex>

namespace sylvite::internal::vulkan {
namespace {

// The saved form is a seal, then the driver's own data.
constexpr size_t kSealBytes = sizeof(uint64_t);

// FNV-1a, which any change to one byte alters.
uint64_t hashed(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; ++i) {
        hash = (hash ^ static_cast<const uint8_t *>(data)[i]) * 0x100000001B3;
    }
    return hash;
}

}  // namespace

PipelineCache::PipelineCache(const Functions &vk, VkDevice device,
                             const VkPhysicalDeviceProperties &driver)
    : vk_(vk), device_(device), driver_(driver), cache_(create(nullptr, 0)) {}

Owned<VkPipelineCache> PipelineCache::create(const char *data, size_t size) const {
    auto info = described<VkPipelineCacheCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO);
    info.initialDataSize = size;
    info.pInitialData = data;
    return {device_, vk_.CreatePipelineCache, vk_.DestroyPipelineCache, info,
            "create a pipeline cache"};
}

// Drivers trust their data, and some keep their UUID across versions that cannot read each other's.
uint64_t PipelineCache::seal_of(const char *data, size_t size) const {
    const std::array<uint64_t, 5> origin = {driver_.vendorID, driver_.deviceID,
                                            driver_.driverVersion, sizeof(void *), size};
    uint64_t hash = hashed(0xCBF29CE484222325, origin.data(), sizeof origin);
    hash = hashed(hash, driver_.pipelineCacheUUID, VK_UUID_SIZE);
    return hashed(hash, data, size);
}

Owned<VkPipeline> PipelineCache::compile(const VkComputePipelineCreateInfo &pipeline) const {
    const auto create_one = [&](VkDevice device, auto *info, auto allocator, VkPipeline *result) {
        return vk_.CreateComputePipelines(device, cache_, 1, info, allocator, result);
    };
    const std::shared_lock lock(mutex_);
    return {device_, create_one, vk_.DestroyPipeline, pipeline, "compile a shader"};
}

std::vector<char> PipelineCache::save() const {
    const std::shared_lock lock(mutex_);
    size_t size = 0;
    check(vk_.GetPipelineCacheData(device_, cache_, &size, nullptr), "measure its pipelines");
    std::vector<char> saved(kSealBytes + size);
    // If another thread has compiled meanwhile, the driver leaves out what no longer fits.
    check(vk_.GetPipelineCacheData(device_, cache_, &size, saved.data() + kSealBytes),
          "save its pipelines");
    saved.resize(kSealBytes + size);
    const uint64_t seal = seal_of(saved.data() + kSealBytes, size);
    std::memcpy(saved.data(), &seal, kSealBytes);
    return saved;
}

bool PipelineCache::restore(const char *saved, size_t size) {
    if (size < kSealBytes) {
        return false;
    }
    const uint64_t seal = seal_of(saved + kSealBytes, size - kSealBytes);
    if (std::memcmp(saved, &seal, kSealBytes) != 0) {
        return false;
    }
    const std::vector<char> aligned(saved + kSealBytes, saved + size);
    const Owned<VkPipelineCache> restored = create(aligned.data(), aligned.size());
    const std::lock_guard lock(mutex_);
    check(vk_.MergePipelineCaches(device_, cache_, 1, restored.address()), "restore its pipelines");
    return true;
}

}  // namespace sylvite::internal::vulkan
