#include "vulkan/memory_types.h"

#include <algorithm>
#include <tuple>

namespace sylvite::internal::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kVisible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
constexpr VkMemoryPropertyFlags kCoherent = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

bool has(const VkMemoryType &type, VkMemoryPropertyFlags flags) {
    return (type.propertyFlags & flags) == flags;
}

bool is_in_main_heap(const VkPhysicalDeviceMemoryProperties &table, const VkMemoryType &type) {
    return has(type, kLocal) && table.memoryHeaps[type.heapIndex].size == local_heap_bytes(table);
}

}  // namespace

uint64_t local_heap_bytes(const VkPhysicalDeviceMemoryProperties &table) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < table.memoryHeapCount; ++i) {
        if ((table.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) {
            bytes = std::max<uint64_t>(bytes, table.memoryHeaps[i].size);
        }
    }
    return bytes;
}

bool has_unified_memory(const VkPhysicalDeviceMemoryProperties &table, VkPhysicalDeviceType type) {
    const auto chosen_for = [&](MemoryUse use) {
        return table.memoryTypes[choose_memory_type(table, UINT32_MAX, use)];
    };
    const VkMemoryType mapped = chosen_for(MemoryUse::kUnifiedTensors);
    return type != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU && has(mapped, kVisible) &&
           is_in_main_heap(table, mapped) &&
           has(mapped, kCached) == has(chosen_for(MemoryUse::kStaging), kCached);
}

uint32_t choose_memory_type(const VkPhysicalDeviceMemoryProperties &table, uint32_t allowed,
                            MemoryUse use) {
    const bool is_mapped = use != MemoryUse::kTensors;
    const auto merit = [&](uint32_t index) {
        const VkMemoryType &type = table.memoryTypes[index];
        // Any other flag marks a type for some special purpose.
        const bool is_plain =
            (type.propertyFlags & ~(kLocal | kVisible | kCoherent | kCached)) == 0;
        return std::tuple(((allowed >> index) & 1U) != 0, is_plain,
                          has(type, is_mapped ? kVisible : kLocal),
                          use != MemoryUse::kStaging && is_in_main_heap(table, type),
                          is_mapped && has(type, kCached), is_mapped && has(type, kCoherent));
    };
    // Of equals the first is best: Vulkan has drivers list them so.
    uint32_t best = 0;
    for (uint32_t index = 1; index < table.memoryTypeCount; ++index) {
        best = merit(index) > merit(best) ? index : best;
    }
    return best;
}

}  // namespace sylvite::internal::vulkan
