// Buffers, and the reuse of their memory: allocating from a driver costs far more than a small
// operation does.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "vulkan/gpu.h"

namespace sylvite::internal::vulkan {

// A range of a VkBuffer. Sharing it keeps it from being reused while commands refer to it.
struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    int64_t offset = 0;
    int64_t size = 0;
    char *mapped = nullptr;  // For staging buffers.
};
using SharedBuffer = std::shared_ptr<const Buffer>;

// It must outlive its buffers.
class Memory {
public:
    explicit Memory(Gpu &gpu) : gpu_(gpu) {}

    SharedBuffer allocate(int64_t size);

    // Coherent host memory, cached if there is such, since reading uncached memory is very slow.
    SharedBuffer allocate_staging(int64_t size);

private:
    struct Allocation {
        Owned<VkDeviceMemory> memory;
        Owned<VkBuffer> buffer;
        int64_t capacity = 0;
    };
    struct Lease;

    Allocation create(int64_t capacity, VkMemoryPropertyFlags required,
                      VkMemoryPropertyFlags preferred) const;
    std::list<Allocation> take_spare(int64_t capacity);
    void keep_spare(std::list<Allocation> &allocation) noexcept;
    void release_spares();

    Gpu &gpu_;
    std::mutex mutex_;
    std::list<Allocation> spares_;  // Latest first.
    int64_t spare_bytes_ = 0;
};

}  // namespace sylvite::internal::vulkan
