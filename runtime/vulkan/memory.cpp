#include "vulkan/memory.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/error.h"

namespace sylvite::internal::vulkan {
namespace {

constexpr size_t kMostSpares = 64;
constexpr int64_t kHeapPerSpareByte = 32;  // Spares hold at most this fraction of the heap.

// Eight sizes to the octave, so that similar tensors share memory and waste at most an eighth.
int64_t size_class(int64_t size) {
    int64_t step = 256;
    while (step * 16 < size) {
        step *= 2;
    }
    return round_up(std::max<int64_t>(size, 1), step);
}

}  // namespace

// The allocation is a list's node throughout, so that giving it back needs no memory.
struct Memory::Lease : Buffer {
    Memory *home = nullptr;
    std::list<Allocation> allocation;

    void cover(int64_t bytes) {
        const Allocation &own = allocation.front();
        handle = own.buffer;
        size = bytes;
        mapped = own.mapped;
        if (own.is_incoherent) {
            incoherent = own.memory;
        }
    }

    ~Lease() {
        if (home != nullptr) {
            home->keep_spare(allocation);
        }
    }
};

Memory::Allocation Memory::create(int64_t capacity, MemoryUse use) const {
    const Functions &vk = gpu_.vk;
    Allocation allocation;
    allocation.capacity = capacity;
    auto buffer = described<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    buffer.size = capacity;
    buffer.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                   VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    allocation.buffer = {gpu_.device(), vk.CreateBuffer, vk.DestroyBuffer, buffer,
                         "create a buffer"};

    VkMemoryRequirements needs;
    vk.GetBufferMemoryRequirements(gpu_.device(), allocation.buffer, &needs);
    auto memory = described<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    memory.allocationSize = needs.size;
    memory.memoryTypeIndex = choose_memory_type(gpu_.memory, needs.memoryTypeBits, use);
    allocation.memory = {gpu_.device(), vk.AllocateMemory, vk.FreeMemory, memory,
                         "allocate a buffer"};
    check(vk.BindBufferMemory(gpu_.device(), allocation.buffer, allocation.memory, 0),
          "bind a buffer's memory");
    if (use != MemoryUse::kTensors) {
        void *mapped = nullptr;
        check(vk.MapMemory(gpu_.device(), allocation.memory, 0, VK_WHOLE_SIZE, 0, &mapped),
              "map a buffer");
        allocation.mapped = static_cast<char *>(mapped);
        allocation.is_incoherent = (gpu_.memory.memoryTypes[memory.memoryTypeIndex].propertyFlags &
                                    VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0;
    }
    return allocation;
}

SharedBuffer Memory::allocate(int64_t size) {
    if (static_cast<uint64_t>(size) > gpu_.largest_allocation) {
        fail(SYLVITE_OUT_OF_MEMORY,
             "a buffer of %" PRId64 " bytes is needed, but %s allocates at most %" PRIu64, size,
             gpu_.info.name, gpu_.largest_allocation);
    }
    const int64_t capacity = std::min<uint64_t>(size_class(size), gpu_.largest_allocation);
    auto lease = std::make_shared<Lease>();
    lease->allocation = take_spare(capacity);
    if (lease->allocation.empty()) {
        const MemoryUse use =
            gpu_.info.unified_memory != 0 ? MemoryUse::kUnifiedTensors : MemoryUse::kTensors;
        try {
            lease->allocation.push_back(create(capacity, use));
        } catch (const Failure &) {
            release_spares();
            lease->allocation.push_back(create(capacity, use));
        }
    }
    lease->home = this;
    lease->cover(size);
    return lease;
}

SharedBuffer Memory::allocate_staging(int64_t size) {
    auto lease = std::make_shared<Lease>();
    lease->allocation.push_back(create(size, MemoryUse::kStaging));
    lease->cover(size);
    return lease;
}

int64_t Memory::line_bytes(const Buffer &buffer) const {
    return buffer.incoherent != VK_NULL_HANDLE ? gpu_.properties.limits.nonCoherentAtomSize : 1;
}

void Memory::manage_cache(PFN_vkFlushMappedMemoryRanges action, const Buffer &buffer,
                          int64_t offset, int64_t size) const {
    if (buffer.incoherent == VK_NULL_HANDLE || size == 0) {
        return;
    }
    const int64_t line = line_bytes(buffer);
    const int64_t end = round_up(offset + size, line);
    auto range = described<VkMappedMemoryRange>(VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE);
    range.memory = buffer.incoherent;
    range.offset = offset / line * line;
    range.size = end <= buffer.size ? end - range.offset : VK_WHOLE_SIZE;
    check(action(gpu_.device(), 1, &range), "share memory with the host");
}

void Memory::flush(const Buffer &buffer, int64_t offset, int64_t size) const {
    manage_cache(gpu_.vk.FlushMappedMemoryRanges, buffer, offset, size);
}

void Memory::invalidate(const Buffer &buffer, int64_t offset, int64_t size) const {
    manage_cache(gpu_.vk.InvalidateMappedMemoryRanges, buffer, offset, size);
}

std::list<Memory::Allocation> Memory::take_spare(int64_t capacity) {
    const std::lock_guard lock(mutex_);
    std::list<Allocation> taken;
    const auto spare = std::find_if(spares_.begin(), spares_.end(), [&](const Allocation &kept) {
        return kept.capacity == capacity;
    });
    if (spare != spares_.end()) {
        spare_bytes_ -= capacity;
        taken.splice(taken.end(), spares_, spare);
    }
    return taken;
}

void Memory::keep_spare(std::list<Allocation> &allocation) noexcept {
    const auto most_bytes = static_cast<int64_t>(gpu_.info.memory_bytes / kHeapPerSpareByte);
    if (allocation.front().capacity > most_bytes) {
        return;
    }
    const std::lock_guard lock(mutex_);
    spare_bytes_ += allocation.front().capacity;
    spares_.splice(spares_.begin(), allocation);
    while (spares_.size() > kMostSpares || spare_bytes_ > most_bytes) {
        spare_bytes_ -= spares_.back().capacity;
        spares_.pop_back();
    }
}

void Memory::release_spares() {
    const std::lock_guard lock(mutex_);
    spares_.clear();
    spare_bytes_ = 0;
}

}  // namespace sylvite::internal::vulkan
