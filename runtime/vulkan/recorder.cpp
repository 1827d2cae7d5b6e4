#include "vulkan/recorder.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "kernels/shaders.h"

namespace sylvite::internal::vulkan {
namespace {

constexpr uint32_t kSetsPerPool = 64;

// Beyond this a barrier costs less than searching the ranges does.
constexpr size_t kMostTrackedRanges = 384;

// What a barrier waits for, and what it holds back.
struct Scope {
    VkPipelineStageFlags stages;
    VkAccessFlags writes, reads;
};
constexpr Scope kShaders = {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
                            VK_ACCESS_SHADER_READ_BIT};
constexpr Scope kShadersAndCopies = {kShaders.stages | VK_PIPELINE_STAGE_TRANSFER_BIT,
                                     kShaders.writes | VK_ACCESS_TRANSFER_WRITE_BIT,
                                     kShaders.reads | VK_ACCESS_TRANSFER_READ_BIT};
constexpr Scope kHost = {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_WRITE_BIT,
                         VK_ACCESS_HOST_READ_BIT};

void barrier(const Gpu &gpu, VkCommandBuffer commands, const Scope &before, const Scope &after) {
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, before.writes,
                                    after.reads | after.writes};
    gpu.vk.CmdPipelineBarrier(commands, before.stages, after.stages, 0, 1, &memory, 0, nullptr, 0,
                              nullptr);
}

bool overlaps_any(const Range &range, const std::vector<Range> &others) {
    return std::any_of(others.begin(), others.end(), [&](const Range &other) {
        return range.buffer == other.buffer && range.offset < other.end() &&
               other.offset < range.end();
    });
}

// Calls in a row often read the same bytes, or write neighbouring ones. Joining such a range to a
// recent one keeps the list short, and covers no byte that neither does.
void add_to(std::vector<Range> &ranges, const Range &range) {
    const auto recent = ranges.end() - std::min<ptrdiff_t>(ranges.size(), device::kMaxOperands);
    const auto joined = std::find_if(recent, ranges.end(), [&](const Range &other) {
        return range.buffer == other.buffer && range.offset <= other.end() &&
               other.offset <= range.end();
    });
    if (joined == ranges.end()) {
        return ranges.push_back(range);
    }
    const int64_t first = std::min(range.offset, joined->offset);
    *joined = {range.buffer, first, std::max(range.end(), joined->end()) - first};
}

}  // namespace

Recorder::Recorder(Gpu &gpu, Memory &memory, VkCommandBuffer borrowed)
    : gpu_(gpu), memory_(memory), commands_(borrowed) {
    if (borrowed != VK_NULL_HANDLE) {
        return;
    }
    const Functions &vk = gpu.vk;
    fence_ = {gpu.device(), vk.CreateFence, vk.DestroyFence,
              described<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO), "create a fence"};
    auto pool = described<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    pool.queueFamilyIndex = gpu.queue_family();
    pool_ = {gpu.device(), vk.CreateCommandPool, vk.DestroyCommandPool, pool,
             "create a command pool"};
    auto buffer =
        described<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    buffer.commandPool = pool_;
    buffer.commandBufferCount = 1;
    check(vk.AllocateCommandBuffers(gpu.device(), &buffer, &commands_),
          "allocate a command buffer");
}

Recorder::~Recorder() {
    if (pending_) {
        // It fails only if the device is lost, and then nothing is running.
        gpu_.vk.WaitForFences(gpu_.device(), 1, fence_.address(), VK_TRUE, UINT64_MAX);
    }
}

void Recorder::keep(const SharedBuffer &buffer) {
    // Counting a reference up and down costs more than this search.
    const auto recent = kept_.end() - std::min<ptrdiff_t>(kept_.size(), device::kMaxOperands);
    if (std::find(recent, kept_.end(), buffer) == kept_.end()) {
        kept_.push_back(buffer);
    }
}

void Recorder::begin() {
    if (state_ != State::kEmpty) {
        return;
    }
    if (!is_borrowed()) {
        const auto info =
            described<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
        check(gpu_.vk.BeginCommandBuffer(commands_, &info), "begin a command buffer");
    }
    state_ = State::kRecording;
    // After whatever was submitted or recorded before.
    barrier(gpu_, commands_, kShadersAndCopies, kShadersAndCopies);
    read_.clear();
    written_.clear();
    bound_ = VK_NULL_HANDLE;
}

// In the order of the shader's bindings.
Bindings Recorder::bound_ranges(const Shader &shader, const Bindings &operands) {
    const auto most = static_cast<int>(gpu_.layout_of(shader).bindings);
    const bool gathers = static_cast<int>(shader.binding_count) > most;
    const bool reads_words = gathers || (shader.narrow_storage & ~gpu_.traits()) != 0;
    Bindings ranges;
    for (uint32_t i = 0; i < shader.binding_count; ++i) {
        Range range = operands[shader.operands[i]];
        range.size = reads_words ? round_up(range.size, sizeof(uint32_t)) : range.size;
        ranges.push_back(range);
    }
    if (gathers) {
        ranges[most - 1] = gather(&ranges[most - 1], ranges.size() - most + 1);
        ranges.truncate(most);
    }
    return ranges;
}

// Copies each range to a slot of one buffer. A shader does it, since an application's buffers need
// not allow transfers.
Range Recorder::gather(const Range *ranges, int count) {
    int64_t slot = 0;
    for (int i = 0; i < count; ++i) {
        slot = std::max(slot, round_up(ranges[i].size, kSlotAlignment));
    }
    if (!gathered_ || gathered_->size < slot * count) {
        gathered_ = memory_.allocate(slot * count);
        keep(gathered_);
    }
    const Shader &shader = runnable(shaders::copy_words, gpu_.limits);
    for (int i = 0; i < count; ++i) {
        device::Arguments arguments{};
        arguments.item_extent = static_cast<uint32_t>(ranges[i].size / sizeof(uint32_t));
        const int64_t groups =
            ceil_div(arguments.item_extent, int64_t{device::kCopiedWords} * shader.workgroup_size);
        dispatch(shader, {}, arguments, {{gathered_->handle, i * slot, ranges[i].size}, ranges[i]},
                 {static_cast<uint32_t>(groups), 1, 1});
    }
    return {gathered_->handle, 0, slot * count};
}

void Recorder::order(const Bindings &ranges, int written_count) {
    begin();
    const Range *first_read = ranges.begin() + written_count;
    const auto meets_read = [&](const Range &range) { return overlaps_any(range, read_); };
    const auto meets_write = [&](const Range &range) { return overlaps_any(range, written_); };
    if (read_.size() + written_.size() >= kMostTrackedRanges ||
        std::any_of(ranges.begin(), first_read, meets_read) ||
        std::any_of(ranges.begin(), ranges.end(), meets_write)) {
        barrier(gpu_, commands_, kShaders, kShaders);
        read_.clear();
        written_.clear();
    }
    for (int i = 0; i < ranges.size(); ++i) {
        add_to(i < written_count ? written_ : read_, ranges[i]);
    }
}

VkDescriptorSet Recorder::next_descriptor_set(const Layout &layout) {
    auto &[sets, used] = layout.bindings == device::kFewBindings ? short_sets_ : long_sets_;
    if (used == sets.size()) {
        const Functions &vk = gpu_.vk;
        const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                           kSetsPerPool * layout.bindings};
        auto pool =
            described<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
        pool.maxSets = kSetsPerPool;
        pool.poolSizeCount = 1;
        pool.pPoolSizes = &size;
        descriptor_pools_.emplace_back(gpu_.device(), vk.CreateDescriptorPool,
                                       vk.DestroyDescriptorPool, pool, "create a descriptor pool");
        std::array<VkDescriptorSetLayout, kSetsPerPool> layouts{};
        layouts.fill(layout.set);
        auto request =
            described<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
        request.descriptorPool = descriptor_pools_.back();
        request.descriptorSetCount = kSetsPerPool;
        request.pSetLayouts = layouts.data();
        std::array<VkDescriptorSet, kSetsPerPool> allocated{};
        check(vk.AllocateDescriptorSets(gpu_.device(), &request, allocated.data()),
              "allocate descriptors");
        sets.insert(sets.end(), allocated.begin(), allocated.end());
    }
    return sets[used++];
}

void Recorder::dispatch(const Shader &shader, const device::Constants &constants,
                        const device::Arguments &arguments, const Bindings &operands,
                        const std::array<uint32_t, 3> &workgroups, const uint32_t *scalars) {
    const Functions &vk = gpu_.vk;
    const PushConstants pushed = split_parameters(shader, constants, arguments, scalars, baked_);
    const VkPipeline pipeline = gpu_.pipeline(shader, baked_);
    const Layout &layout = gpu_.layout_of(shader);
    const Bindings bindings = bound_ranges(shader, operands);
    const VkDescriptorSet set = next_descriptor_set(layout);
    // Unused bindings repeat the first, so that a set never names a buffer from its earlier use.
    std::array<VkDescriptorBufferInfo, device::kMaxOperands> buffers{};
    for (int i = 0; i < static_cast<int>(layout.bindings); ++i) {
        const Range &range = bindings[i < bindings.size() ? i : 0];
        buffers[i] = {range.buffer, static_cast<VkDeviceSize>(range.offset),
                      static_cast<VkDeviceSize>(range.size)};
    }
    auto write = described<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
    write.dstSet = set;
    write.descriptorCount = layout.bindings;
    write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    write.pBufferInfo = buffers.data();
    vk.UpdateDescriptorSets(gpu_.device(), 1, &write, 0, nullptr);

    order(bindings, static_cast<int>(shader.written_count));
    // An application may have bound its own in between.
    if (std::exchange(bound_, pipeline) != pipeline || is_borrowed()) {
        vk.CmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    }
    vk.CmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout.pipeline, 0, 1, &set,
                             0, nullptr);
    vk.CmdPushConstants(commands_, layout.pipeline, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof pushed,
                        pushed.data());
    vk.CmdDispatch(commands_, workgroups[0], workgroups[1], workgroups[2]);
}

void Recorder::copy(const Range &to, const Range &from) {
    begin();
    assert(written_.empty());
    const VkBufferCopy region = {static_cast<VkDeviceSize>(from.offset),
                                 static_cast<VkDeviceSize>(to.offset),
                                 static_cast<VkDeviceSize>(to.size)};
    gpu_.vk.CmdCopyBuffer(commands_, from.buffer, to.buffer, 1, &region);
    yield_to_host();
}

void Recorder::yield_to_host() {
    begin();
    barrier(gpu_, commands_, kShadersAndCopies, kHost);
}

void Recorder::submit() {
    wait();
    if (state_ == State::kEmpty) {
        return;
    }
    if (state_ == State::kRecording) {
        check(gpu_.vk.EndCommandBuffer(commands_), "end a command buffer");
        state_ = State::kFinished;
    }
    check(gpu_.vk.ResetFences(gpu_.device(), 1, fence_.address()), "reset a fence");
    gpu_.submit(commands_, fence_);
    pending_ = true;
}

void Recorder::wait() {
    if (pending_) {
        check(gpu_.vk.WaitForFences(gpu_.device(), 1, fence_.address(), VK_TRUE, UINT64_MAX),
              "finish its work");
        pending_ = false;
    }
}

void Recorder::reset() {
    wait();
    if (!is_borrowed() && state_ != State::kEmpty) {
        check(gpu_.vk.ResetCommandPool(gpu_.device(), pool_, 0), "reset a command pool");
    }
    state_ = State::kEmpty;
    short_sets_.used = long_sets_.used = 0;
    gathered_.reset();
    kept_.clear();
}

}  // namespace sylvite::internal::vulkan
