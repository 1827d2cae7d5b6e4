#include "vulkan/gpu.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/error.h"
#include "platform/platform.h"

namespace sylvite::internal::vulkan {
namespace {

// Addresses are 32-bit in the kernels, with room for a doubling and a sign.
constexpr int64_t kMostBindingBytes = int64_t{1} << 30;
constexpr int64_t kWidestUnit = 8;

// Of the forks that led to this process, since the first call. Asking for the process's id would
// add a system call to every operation.
int fork_count() {
    static std::atomic<int> count{0};
    [[maybe_unused]] static const bool is_arranged = (platform::on_fork([] { ++count; }), true);
    return count.load(std::memory_order_relaxed);
}

constexpr VkPhysicalDeviceLimits baseline_limits() {
    VkPhysicalDeviceLimits most{};
    most.maxComputeWorkGroupInvocations = most.maxComputeWorkGroupSize[0] =
        device::kPortableWorkgroup;
    most.maxComputeSharedMemorySize = device::kPortableSharedBytes;
    most.maxComputeWorkGroupCount[0] = 65535;
    most.maxPerStageDescriptorStorageBuffers = device::kFewBindings;
    most.maxStorageBufferRange = 1U << 27;
    most.minStorageBufferOffsetAlignment = 256;
    return most;
}

uint32_t traits_of(const VkPhysicalDeviceFloatControlsProperties &controls) {
    using namespace device;
    const auto trait_if = [](VkBool32 is_offered, uint32_t trait) {
        return is_offered != VK_FALSE ? trait : 0;
    };
    return trait_if(controls.shaderDenormPreserveFloat32, kKeepsSubnormalsF32) |
           trait_if(controls.shaderDenormPreserveFloat64, kKeepsSubnormalsF64) |
           trait_if(controls.shaderSignedZeroInfNanPreserveFloat32, kKeepsSpecialsF32) |
           trait_if(controls.shaderSignedZeroInfNanPreserveFloat64, kKeepsSpecialsF64) |
           trait_if(controls.shaderRoundingModeRTEFloat32, kRoundsToNearestF32) |
           trait_if(controls.shaderRoundingModeRTEFloat64, kRoundsToNearestF64);
}

// A module's first instructions, after five words of header, are its OpCapability lines.
bool declares(const std::vector<uint32_t> &spirv, uint32_t capability) {
    constexpr uint32_t kOpCapability = (2U << 16) | 17U;
    for (const uint32_t *at = spirv.data() + 5; at[0] == kOpCapability; at += 2) {
        if (at[1] == capability) {
            return true;
        }
    }
    return false;
}

}  // namespace

Gpu::Gpu(const sylvite_vulkan_device &handles, std::unique_ptr<Instance> owner)
    : owner_(std::move(owner)), handles_(handles), forks_before_(fork_count()) {
    vk.load(handles.get_instance_proc_addr != nullptr ? handles.get_instance_proc_addr
                                                      : system_loader(),
            handles.instance);
    vk.load(handles.device);
    read_properties();
    pipeline_cache_.emplace(vk, device(), properties);
    short_layout_ = create_layout(device::kFewBindings);
    if ((declared_traits_ & device::kBindsAllOperands) != 0) {
        long_layout_ = create_layout(device::kMaxOperands);
    }
}

void Gpu::read_properties() {
    vk.GetPhysicalDeviceProperties(handles_.physical_device, &properties);
    if (properties.apiVersion < VK_API_VERSION_1_1) {
        fail(SYLVITE_UNSUPPORTED, "%s lacks Vulkan 1.1", properties.deviceName);
    }
    const bool is_held = is_held_to_baseline();
    const VkPhysicalDeviceLimits most = is_held ? baseline_limits() : properties.limits;
    limits.binding_bytes = std::min<int64_t>(most.maxStorageBufferRange, kMostBindingBytes);
    limits.binding_alignment = std::max<int64_t>(most.minStorageBufferOffsetAlignment, kWidestUnit);
    limits.workgroups = most.maxComputeWorkGroupCount[0];
    limits.workgroup_size =
        std::min(most.maxComputeWorkGroupInvocations, most.maxComputeWorkGroupSize[0]);
    limits.shared_bytes = most.maxComputeSharedMemorySize;
    if (most.maxPerStageDescriptorStorageBuffers >= device::kMaxOperands) {
        declared_traits_ |= device::kBindsAllOperands;
    } else {
        constexpr int64_t kMostSlots = device::kMaxOperands - device::kFewBindings + 1;
        limits.binding_bytes =
            baseline_limits().maxStorageBufferRange / kMostSlots / kSlotAlignment * kSlotAlignment;
    }

    auto controls = described<VkPhysicalDeviceFloatControlsProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
    auto allocation = described<VkPhysicalDeviceMaintenance3Properties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
    allocation.pNext = handles_.float_controls != 0 && !is_held ? &controls : nullptr;
    auto chain =
        described<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
    chain.pNext = &allocation;
    vk.GetPhysicalDeviceProperties2(handles_.physical_device, &chain);
    vk.GetPhysicalDeviceMemoryProperties(handles_.physical_device, &memory);
    info = describe(vk, handles_.physical_device);
    info.features = is_held ? 0 : handles_.features;
    largest_allocation = std::min<uint64_t>(allocation.maxMemoryAllocationSize, info.memory_bytes);
    declared_traits_ |= traits_of(controls) |
                        (has(SYLVITE_VULKAN_FEATURE_8BIT) ? device::kStores8Bits : 0U) |
                        (has(SYLVITE_VULKAN_FEATURE_16BIT) ? device::kStores16Bits : 0U);
}

uint32_t Gpu::traits() const {
    return declared_traits_ | (arithmetic.fused_f32 ? device::kFusesF32 : 0U) |
           (arithmetic.fused_f64 ? device::kFusesF64 : 0U);
}

Layout Gpu::create_layout(uint32_t bindings) const {
    Layout layout;
    layout.bindings = bindings;
    std::array<VkDescriptorSetLayoutBinding, device::kMaxOperands> buffers{};
    for (uint32_t i = 0; i < bindings; ++i) {
        buffers[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT,
                      nullptr};
    }
    auto set = described<VkDescriptorSetLayoutCreateInfo>(
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    set.bindingCount = bindings;
    set.pBindings = buffers.data();
    layout.set = {device(), vk.CreateDescriptorSetLayout, vk.DestroyDescriptorSetLayout, set,
                  "create a descriptor layout"};

    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                       device::kMaxPushWords * sizeof(uint32_t)};
    auto pipeline =
        described<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    pipeline.setLayoutCount = 1;
    pipeline.pSetLayouts = layout.set.address();
    pipeline.pushConstantRangeCount = 1;
    pipeline.pPushConstantRanges = &range;
    layout.pipeline = {device(), vk.CreatePipelineLayout, vk.DestroyPipelineLayout, pipeline,
                       "create a pipeline layout"};
    return layout;
}

const Layout &Gpu::layout_of(const Shader &shader) const {
    return shader.binding_count > short_layout_.bindings && long_layout_.bindings != 0
               ? long_layout_
               : short_layout_;
}

VkPipeline Gpu::pipeline(const Shader &shader, const Specialisation &chosen) {
    std::unique_lock lock(pipelines_mutex_);
    auto &forms = pipelines_[&shader];
    if (const auto found = forms.find(chosen); found != forms.end()) {
        return found->second;
    }
    // Compiling takes milliseconds, which callers of other kernels need not wait for.
    lock.unlock();
    Owned<VkPipeline> compiled = compile(shader, chosen);
    lock.lock();
    return forms.try_emplace(chosen, std::move(compiled)).first->second;
}

void Gpu::require_runnable(const Shader &shader, const std::vector<uint32_t> &spirv) const {
    constexpr uint32_t kCapabilityFloat64 = 10;
    constexpr uint32_t kCapabilityInt64 = 11;
    if (!has(SYLVITE_VULKAN_FEATURE_F64) &&
        (declares(spirv, kCapabilityFloat64) || declares(spirv, kCapabilityInt64))) {
        fail(SYLVITE_UNSUPPORTED,
             "the kernel %s needs f64 (shaderFloat64 and shaderInt64), which %s lacks or has not "
             "enabled",
             shader.name, info.name);
    }
    if (!limits.admit(shader)) {
        fail(SYLVITE_UNSUPPORTED,
             "the kernel %s needs workgroups of %d threads and %u bytes, which %s lacks",
             shader.name, shader.workgroup_size, shader.shared_bytes, info.name);
    }
    const uint32_t bindings = layout_of(shader).bindings;
    if (shader.binding_count > bindings && shader.written_count >= bindings) {
        fail(SYLVITE_UNSUPPORTED,
             "the kernel %s has %u buffers and writes %u, but %s binds only %u, of which one must "
             "be left for what is read",
             shader.name, shader.binding_count, shader.written_count, info.name, bindings);
    }
}

Owned<VkPipeline> Gpu::compile(const Shader &shader, const Specialisation &chosen) const {
    const std::vector<uint32_t> spirv = spirv_of(shader, traits());
    require_runnable(shader, spirv);
    Specialisation words = chosen;
    words[offsetof(device::Constants, exact_halves) / sizeof(int32_t)] = arithmetic.exact_halves;
    auto code = described<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    code.codeSize = spirv.size() * sizeof(uint32_t);
    code.pCode = spirv.data();
    const Owned<VkShaderModule> module(device(), vk.CreateShaderModule, vk.DestroyShaderModule,
                                       code, "load a shader");

    std::vector<VkSpecializationMapEntry> entries(words.size());
    for (uint32_t i = 0; i < entries.size(); ++i) {
        entries[i] = {i, static_cast<uint32_t>(i * sizeof(int32_t)), sizeof(int32_t)};
    }
    const VkSpecializationInfo specialisation = {static_cast<uint32_t>(entries.size()),
                                                 entries.data(), words.size() * sizeof(int32_t),
                                                 words.data()};
    auto pipeline =
        described<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    pipeline.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    pipeline.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    pipeline.stage.module = module;
    pipeline.stage.pName = "main";
    pipeline.stage.pSpecializationInfo = &specialisation;
    pipeline.layout = layout_of(shader).pipeline;
    return pipeline_cache_->compile(pipeline);
}

void Gpu::submit(VkCommandBuffer commands, VkFence fence) {
    auto submission = described<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    submission.commandBufferCount = 1;
    submission.pCommandBuffers = &commands;
    const auto lock_application = [&](int32_t locked) {
        if (handles_.lock_queue != nullptr) {
            handles_.lock_queue(handles_.user_data, locked);
        }
    };
    const std::lock_guard lock(queue_mutex_);
    lock_application(1);
    const VkResult result = vk.QueueSubmit(handles_.queue, 1, &submission, fence);
    lock_application(0);
    check(result, "submit work");
}

bool Gpu::is_inherited() const { return forks_before_ != fork_count(); }

void Gpu::require_not_inherited() const {
    if (is_inherited()) {
        fail(SYLVITE_DEVICE_ERROR, "this Vulkan context was made before a fork, and drivers do not "
                                   "survive one; start the child with spawn or exec");
    }
}

}  // namespace sylvite::internal::vulkan
