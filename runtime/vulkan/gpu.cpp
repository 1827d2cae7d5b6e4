#include "vulkan/gpu.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/error.h"

namespace sylvite::internal::vulkan {
namespace {

// Addresses are 32-bit in the kernels, with room for a doubling and a sign.
constexpr int64_t kMostBindingBytes = int64_t{1} << 30;
constexpr uint32_t kMostSharedBytesPerThread = device::kMaxSharedItems * sizeof(uint32_t);
constexpr int64_t kWidestUnit = 8;

// Of the forks that led to this process, since the first call. Asking for the process's id would
// add a system call to every operation.
int fork_count() {
    static std::atomic<int> count{0};
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { ++count; });
    return count.load(std::memory_order_relaxed);
}

struct Requirement {
    uint32_t capability;  // SPIR-V's number.
    uint32_t feature;
    const char *text;
};

constexpr std::array<Requirement, 3> kRequirements = {{
    {39, SYLVITE_VULKAN_FEATURE_8BIT, "8-bit elements (storageBuffer8BitAccess and shaderInt8)"},
    {22, SYLVITE_VULKAN_FEATURE_16BIT,
     "16-bit elements (storageBuffer16BitAccess and shaderInt16)"},
    {10, SYLVITE_VULKAN_FEATURE_F64, "f64 (shaderFloat64 and shaderInt64)"},
}};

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
    create_layouts();
}

void Gpu::read_properties() {
    vk.GetPhysicalDeviceProperties(handles_.physical_device, &properties);
    const VkPhysicalDeviceLimits &most = properties.limits;
    const int64_t workgroup_size =
        std::min({most.maxComputeWorkGroupInvocations, most.maxComputeWorkGroupSize[0],
                  most.maxComputeSharedMemorySize / kMostSharedBytesPerThread});
    if (properties.apiVersion < VK_API_VERSION_1_1 || workgroup_size < device::kPortableWorkgroup) {
        fail(SYLVITE_UNSUPPORTED, "%s lacks Vulkan 1.1 or workgroups of %d threads",
             properties.deviceName, device::kPortableWorkgroup);
    }
    limits = {std::min<int64_t>(most.maxStorageBufferRange, kMostBindingBytes),
              std::max<int64_t>(most.minStorageBufferOffsetAlignment, kWidestUnit),
              most.maxComputeWorkGroupCount[0], workgroup_size};

    auto allocation = described<VkPhysicalDeviceMaintenance3Properties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
    auto chain =
        described<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
    chain.pNext = &allocation;
    vk.GetPhysicalDeviceProperties2(handles_.physical_device, &chain);
    vk.GetPhysicalDeviceMemoryProperties(handles_.physical_device, &memory);
    info = describe(vk, handles_.physical_device);
    info.features = handles_.features;
    largest_allocation = std::min<uint64_t>(allocation.maxMemoryAllocationSize, info.memory_bytes);
}

// Every kernel has the same layout, and uses as many of its bindings as it has operands.
void Gpu::create_layouts() {
    std::array<VkDescriptorSetLayoutBinding, device::kMaxOperands> bindings{};
    for (uint32_t i = 0; i < bindings.size(); ++i) {
        bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT,
                       nullptr};
    }
    auto set = described<VkDescriptorSetLayoutCreateInfo>(
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    set.bindingCount = bindings.size();
    set.pBindings = bindings.data();
    set_layout_ = {device(), vk.CreateDescriptorSetLayout, vk.DestroyDescriptorSetLayout, set,
                   "create a descriptor layout"};

    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                       device::kMaxPushWords * sizeof(uint32_t)};
    auto layout =
        described<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    layout.setLayoutCount = 1;
    layout.pSetLayouts = set_layout_.address();
    layout.pushConstantRangeCount = 1;
    layout.pPushConstantRanges = &range;
    pipeline_layout_ = {device(), vk.CreatePipelineLayout, vk.DestroyPipelineLayout, layout,
                        "create a pipeline layout"};
}

VkPipeline Gpu::pipeline(const Shader &shader, const device::Constants &constants) {
    std::pair<const Shader *, ConstantWords> key{&shader, {}};
    std::memcpy(key.second.data(), &constants, sizeof constants);
    for (size_t i = 0; i < key.second.size(); ++i) {
        key.second[i] *= static_cast<int32_t>((shader.constants_used >> i) & 1U);
    }
    std::unique_lock lock(pipelines_mutex_);
    if (const auto found = pipelines_.find(key); found != pipelines_.end()) {
        return found->second;
    }
    // Compiling takes milliseconds, which callers of other kernels need not wait for.
    lock.unlock();
    Owned<VkPipeline> compiled = compile(shader, key.second);
    lock.lock();
    return pipelines_.try_emplace(key, std::move(compiled)).first->second;
}

void Gpu::require_features(const Shader &shader, const std::vector<uint32_t> &spirv) const {
    for (const Requirement &requirement : kRequirements) {
        if ((info.features & requirement.feature) == 0 && declares(spirv, requirement.capability)) {
            fail(SYLVITE_UNSUPPORTED, "the kernel %s needs %s, which %s lacks or has not enabled",
                 shader.name, requirement.text, info.name);
        }
    }
}

Owned<VkPipeline> Gpu::compile(const Shader &shader, const ConstantWords &chosen) const {
    const std::vector<uint32_t> spirv = spirv_of(shader);
    require_features(shader, spirv);
    device::Constants constants;
    std::memcpy(static_cast<void *>(&constants), chosen.data(), sizeof constants);
    constants.fused_f32 = arithmetic.fused_f32;
    constants.fused_f64 = arithmetic.fused_f64;
    constants.exact_halves = arithmetic.exact_halves;
    auto code = described<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    code.codeSize = spirv.size() * sizeof(uint32_t);
    code.pCode = spirv.data();
    const Owned<VkShaderModule> module(device(), vk.CreateShaderModule, vk.DestroyShaderModule,
                                       code, "load a shader");

    std::array<VkSpecializationMapEntry, std::tuple_size_v<ConstantWords>> entries{};
    for (uint32_t i = 0; i < entries.size(); ++i) {
        entries[i] = {i, static_cast<uint32_t>(i * sizeof(int32_t)), sizeof(int32_t)};
    }
    const VkSpecializationInfo specialisation = {entries.size(), entries.data(), sizeof constants,
                                                 &constants};
    auto pipeline =
        described<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    pipeline.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    pipeline.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    pipeline.stage.module = module;
    pipeline.stage.pName = "main";
    pipeline.stage.pSpecializationInfo = &specialisation;
    pipeline.layout = pipeline_layout_;
    const auto create = [&](VkDevice owner, auto *description, auto allocator, VkPipeline *result) {
        return vk.CreateComputePipelines(owner, VK_NULL_HANDLE, 1, description, allocator, result);
    };
    return {device(), create, vk.DestroyPipeline, pipeline, "compile a shader"};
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
