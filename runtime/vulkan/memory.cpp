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

    ~Lease() {
        if (home != nullptr) {
            home->keep_spare(allocation);
        }
    }
};

Memory::Allocation Memory::create(int64_t capacity, VkMemoryPropertyFlags required,
                                  VkMemoryPropertyFlags preferred) const {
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
    const auto first_type_with = [&](VkMemoryPropertyFlags flags) {
        uint32_t type = 0;
        while (type < gpu_.memory.memoryTypeCount &&
               (((needs.memoryTypeBits >> type) & 1U) == 0 ||
                (gpu_.memory.memoryTypes[type].propertyFlags & flags) != flags)) {
            ++type;
        }
        return type;
    };
    auto memory = described<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    memory.allocationSize = needs.size;
    memory.memoryTypeIndex = first_type_with(required | preferred);
    if (memory.memoryTypeIndex == gpu_.memory.memoryTypeCount) {
        // Vulkan promises every buffer a device-local type and a coherent host type.
        memory.memoryTypeIndex = first_type_with(required);
    }
    allocation.memory = {gpu_.device(), vk.AllocateMemory, vk.FreeMemory, memory,
                         "allocate a buffer"};
    check(vk.BindBufferMemory(gpu_.device(), allocation.buffer, allocation.memory, 0),
          "bind a buffer's memory");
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
        try {
            lease->allocation.push_back(create(capacity, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0));
        } catch (const Failure &) {
            release_spares();
            lease->allocation.push_back(create(capacity, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0));
        }
    }
    lease->home = this;
    lease->handle = lease->allocation.front().buffer;
    lease->size = size;
    return lease;
}

SharedBuffer Memory::allocate_staging(int64_t size) {
    auto lease = std::make_shared<Lease>();
    const Allocation &allocation = lease->allocation.emplace_back(
        create(size, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
               VK_MEMORY_PROPERTY_HOST_CACHED_BIT));
    void *mapped = nullptr;
    check(gpu_.vk.MapMemory(gpu_.device(), allocation.memory, 0, VK_WHOLE_SIZE, 0, &mapped),
          "map a staging buffer");
    lease->handle = allocation.buffer;
    lease->size = size;
    lease->mapped = static_cast<char *>(mapped);
    return lease;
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
