// A command buffer being filled, with what its commands need kept alive and a barrier wherever one
// depends on another. For one thread at a time.
#pragma once

#include <vector>

#include "core/fixed_vector.h"
#include "vulkan/memory.h"

namespace sylvite::internal::vulkan {

// Bytes of a VkBuffer.
struct Range {
    VkBuffer buffer;
    int64_t offset;
    int64_t size;

    [[nodiscard]] int64_t end() const { return offset + size; }
};

// By the operand's number. Those that a shader does not use may hold anything.
using Bindings = FixedVector<Range, device::kMaxOperands>;

class Recorder {
public:
    // Records into `borrowed`, or else into a command buffer of its own.
    Recorder(Gpu &gpu, Memory &memory, VkCommandBuffer borrowed = VK_NULL_HANDLE);
    Recorder(const Recorder &) = delete;
    Recorder &operator=(const Recorder &) = delete;
    ~Recorder();

    [[nodiscard]] bool is_borrowed() const { return pool_ == VK_NULL_HANDLE; }
    [[nodiscard]] bool is_finished() const { return state_ == State::kFinished; }

    // Until reset.
    void keep(const SharedBuffer &buffer);

    void dispatch(const Shader &shader, const device::Constants &constants,
                  const device::Arguments &arguments, const Bindings &operands,
                  const std::array<uint32_t, 3> &workgroups, const uint32_t *scalars = nullptr);

    // Only in a recorder that holds no dispatch. What is copied becomes visible to the host.
    void copy(const Range &to, const Range &from);

    // Lets the host see, and overwrite, what all earlier commands wrote.
    void yield_to_host();

    void submit();
    void wait();
    void reset();

private:
    enum class State : uint8_t { kEmpty, kRecording, kFinished };

    // Of one layout. They are allocated once and rewritten after each reset.
    struct DescriptorSets {
        std::vector<VkDescriptorSet> sets;
        size_t used = 0;
    };

    void begin();
    Bindings bound_ranges(const Shader &shader, const Bindings &operands);
    Range gather(const Range *ranges, int count);
    void order(const Bindings &ranges, int written_count);
    VkDescriptorSet next_descriptor_set(const Layout &layout);

    Gpu &gpu_;
    Memory &memory_;
    std::vector<SharedBuffer> kept_;
    SharedBuffer gathered_;
    std::vector<Owned<VkDescriptorPool>> descriptor_pools_;
    DescriptorSets short_sets_, long_sets_;
    Owned<VkFence> fence_;
    Owned<VkCommandPool> pool_;
    VkCommandBuffer commands_;
    State state_ = State::kEmpty;
    VkPipeline bound_ = VK_NULL_HANDLE;
    bool pending_ = false;
    std::vector<Range> read_, written_;  // Since the last barrier.
    Specialisation baked_;               // Of the last dispatch; kept to spare an allocation.
};

}  // namespace sylvite::internal::vulkan
