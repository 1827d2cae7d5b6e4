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
};

// The output, then the inputs.
using Bindings = FixedVector<Range, device::kMaxOperands>;

class Recorder {
public:
    // Records into `borrowed`, or else into a command buffer of its own.
    explicit Recorder(Gpu &gpu, VkCommandBuffer borrowed = VK_NULL_HANDLE);
    Recorder(const Recorder &) = delete;
    Recorder &operator=(const Recorder &) = delete;
    ~Recorder();

    [[nodiscard]] bool is_borrowed() const { return pool_ == VK_NULL_HANDLE; }
    [[nodiscard]] bool is_finished() const { return state_ == State::kFinished; }

    // Until reset.
    void keep(const SharedBuffer &buffer);

    void dispatch(const Shader &shader, const device::Constants &constants,
                  const device::Arguments &arguments, const Bindings &bindings,
                  const std::array<uint32_t, 3> &workgroups);

    // Only in a recorder that holds no dispatch. What is copied becomes visible to the host.
    void copy(const Range &to, const Range &from);

    void submit();
    void wait();
    void reset();

private:
    enum class State : uint8_t { kEmpty, kRecording, kFinished };

    void begin();
    void order(const Bindings &ranges);
    VkDescriptorSet next_descriptor_set();

    Gpu &gpu_;
    std::vector<SharedBuffer> kept_;
    std::vector<Owned<VkDescriptorPool>> descriptor_pools_;
    std::vector<VkDescriptorSet> descriptor_sets_;
    size_t sets_used_ = 0;
    Owned<VkFence> fence_;
    Owned<VkCommandPool> pool_;
    VkCommandBuffer commands_;
    State state_ = State::kEmpty;
    VkPipeline bound_ = VK_NULL_HANDLE;
    bool pending_ = false;
    std::vector<Range> read_, written_;  // Since the last barrier.
};

}  // namespace sylvite::internal::vulkan
