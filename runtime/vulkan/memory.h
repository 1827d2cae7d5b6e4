// Buffers, and the reuse of their memory: allocating from a driver costs far more than a small
// operation does.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "vulkan/gpu.h"
#include "vulkan/memory_types.h"

namespace sylvite::internal::vulkan {

// A range of a VkBuffer. Sharing it keeps it from being reused while commands refer to it.
struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    int64_t offset = 0;
    int64_t size = 0;
    char *mapped = nullptr;                      // For staging buffers and unified memory.
    VkDeviceMemory incoherent = VK_NULL_HANDLE;  // Its memory, if the host's caches need managing.
};
using SharedBuffer = std::shared_ptr<const Buffer>;

// It must outlive its buffers.
class Memory {
public:
    explicit Memory(Gpu &gpu) : gpu_(gpu) {}

    SharedBuffer allocate(int64_t size);

    SharedBuffer allocate_staging(int64_t size);

    // Of a mapped buffer: after the host has written, and before it reads. Both take in the whole
    // cache lines around the bytes.
    void flush(const Buffer &buffer, int64_t offset, int64_t size) const;
    void invalidate(const Buffer &buffer, int64_t offset, int64_t size) const;
    [[nodiscard]] int64_t line_bytes(const Buffer &buffer) const;  // 1 if it is coherent.

private:
    struct Allocation {
        Owned<VkDeviceMemory> memory;
        Owned<VkBuffer> buffer;
        int64_t capacity = 0;
        char *mapped = nullptr;
        bool is_incoherent = false;
    };
    struct Lease;

    [[nodiscard]] Allocation create(int64_t capacity, MemoryUse use) const;
    void manage_cache(PFN_vkFlushMappedMemoryRanges action, const Buffer &buffer, int64_t offset,
                      int64_t size) const;
    std::list<Allocation> take_spare(int64_t capacity);
    void keep_spare(std::list<Allocation> &allocation) noexcept;
    void release_spares();

    Gpu &gpu_;
    std::mutex mutex_;
    std::list<Allocation> spares_;  // Latest first.
    int64_t spare_bytes_ = 0;
};

}  // namespace sylvite::internal::vulkan
