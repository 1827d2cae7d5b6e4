// Which of a device's types of memory to use. Pure functions of its table.
#pragma once

#include <vulkan/vulkan_core.h>

namespace sylvite::internal::vulkan {

enum class MemoryUse : uint8_t {
    kTensors,         // On the device.
    kUnifiedTensors,  // On the device, and mapped.
    kStaging          // Mapped.
};

// Of the largest device-local heap.
uint64_t local_heap_bytes(const VkPhysicalDeviceMemoryProperties &table);

// Whether the host can reach the device's main heap as quickly as it can any staging buffer.
bool has_unified_memory(const VkPhysicalDeviceMemoryProperties &table, VkPhysicalDeviceType type);

// `allowed` has a bit for each type that the buffer may have. Mapped memory is cached if it can be,
// since reading it is otherwise very slow, and only then coherent.
uint32_t choose_memory_type(const VkPhysicalDeviceMemoryProperties &table, uint32_t allowed,
                            MemoryUse use);

}  // namespace sylvite::internal::vulkan
