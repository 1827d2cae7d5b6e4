// Devices that this machine lacks, played by its own behind a layer that changes what they report.

#include <cstring>
#include <numeric>

#include "application.h"
#include "vulkan/memory_types.h"

namespace sylvite::testing {
namespace {

using internal::vulkan::MemoryUse;

constexpr uint64_t kGiB = uint64_t{1} << 30;

// Flags: 1 is device-local, 2 host-visible, 4 coherent, 8 cached, 0x10 lazy and 0x20 protected.
struct Model {
    const char *name;
    VkPhysicalDeviceType kind;
    std::vector<VkMemoryHeap> heaps;
    std::vector<VkMemoryType> types;
    bool is_unified;
    uint32_t tensor_type, staging_type;

    [[nodiscard]] VkPhysicalDeviceMemoryProperties table() const {
        VkPhysicalDeviceMemoryProperties table{};
        table.memoryTypeCount = types.size();
        table.memoryHeapCount = heaps.size();
        std::copy(types.begin(), types.end(), table.memoryTypes);
        std::copy(heaps.begin(), heaps.end(), table.memoryHeaps);
        return table;
    }
};

constexpr auto kIntegrated = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
constexpr auto kDiscrete = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;

// The kinds of memory that each family's drivers list, in their order, without repeats.
// clang-format off
const Model kMali = {"Mali", kIntegrated, {{4 * kGiB, 1}}, {{7, 0}, {0xB, 0}, {0x11, 0}}, true, 1, 1};
const Model kPowerVr = {"PowerVR", kIntegrated, {{4 * kGiB, 1}},
                        {{1, 0}, {7, 0}, {0xB, 0}, {0x11, 0}}, true, 2, 2};
const Model kAdreno = {"Adreno", kIntegrated, {{4 * kGiB, 1}, {kGiB / 4, 1}},
                       {{1, 0}, {0xB, 0}, {0xF, 0}, {7, 0}, {0x21, 1}}, true, 2, 2};
const Model kVideoCore = {"VideoCore", kIntegrated, {{4 * kGiB, 1}}, {{7, 0}}, true, 0, 0};
const Model kAmdApu = {"an AMD APU", kIntegrated, {{2 * kGiB, 1}, {8 * kGiB, 0}},
                       {{1, 0}, {6, 1}, {7, 0}, {0xE, 1}, {0xCE, 1}}, false, 0, 3};
const Model kNvidia = {"NVIDIA", kDiscrete, {{8 * kGiB, 1}, {16 * kGiB, 0}},
                       {{0, 1}, {1, 0}, {6, 1}, {0xE, 1}, {7, 0}}, false, 1, 3};
// No real card is known to be so awkward, but Vulkan allows it.
const Model kIncoherentCard = {"a card whose cached memory is not coherent", kDiscrete,
                               {{8 * kGiB, 1}, {16 * kGiB, 0}}, {{1, 0}, {6, 1}, {0xA, 1}}, false, 0, 2};
// clang-format on

TEST(MemoryTypes, AreCachedWhereMappedAndUnifiedOnlyWhereThatIsNoSlower) {
    for (const Model &model : {kMali, kPowerVr, kAdreno, kVideoCore, kAmdApu, kNvidia}) {
        SCOPED_TRACE(model.name);
        const auto choose = [&](MemoryUse use) {
            return choose_memory_type(model.table(), UINT32_MAX, use);
        };
        EXPECT_EQ(internal::vulkan::has_unified_memory(model.table(), model.kind),
                  model.is_unified);
        EXPECT_EQ(choose(model.is_unified ? MemoryUse::kUnifiedTensors : MemoryUse::kTensors),
                  model.tensor_type);
        EXPECT_EQ(choose(MemoryUse::kStaging), model.staging_type);
    }
    EXPECT_EQ(choose_memory_type(kMali.table(), ~2U, MemoryUse::kUnifiedTensors), 0U);
}

// Plays a Model. The host sees memory that is not coherent through a cache that holds all of it,
// and that only flushing and invalidating bring into step with the device.
struct Impostor {
    struct Allocation {
        uint32_t type;
        std::vector<char> cache;
        char *real = nullptr;
    };
    static inline const Model *model = nullptr;
    static inline std::map<VkDeviceMemory, Allocation> allocations;
    static inline int copies = 0;
    static inline uint32_t driver_updates = 0;
    static inline size_t restored_bytes = 0;

    static const internal::vulkan::Functions &vk() { return Application::get().vk; }

    static VKAPI_ATTR void VKAPI_CALL properties(VkPhysicalDevice device,
                                                 VkPhysicalDeviceProperties *properties) {
        vk().GetPhysicalDeviceProperties(device, properties);
        properties->deviceType = model->kind;
        properties->limits.nonCoherentAtomSize = kLine;
        properties->driverVersion += driver_updates;
    }

    static VKAPI_ATTR void VKAPI_CALL table(VkPhysicalDevice,
                                            VkPhysicalDeviceMemoryProperties *table) {
        *table = model->table();
    }

    static VKAPI_ATTR void VKAPI_CALL requirements(VkDevice device, VkBuffer buffer,
                                                   VkMemoryRequirements *needs) {
        vk().GetBufferMemoryRequirements(device, buffer, needs);
        needs->memoryTypeBits = (1U << model->types.size()) - 1;
    }

    static VKAPI_ATTR VkResult VKAPI_CALL allocate(VkDevice device,
                                                   const VkMemoryAllocateInfo *info,
                                                   const VkAllocationCallbacks *,
                                                   VkDeviceMemory *memory) {
        VkPhysicalDeviceMemoryProperties own;
        vk().GetPhysicalDeviceMemoryProperties(Application::get().handles.physical_device, &own);
        VkMemoryAllocateInfo coherent = *info;
        for (coherent.memoryTypeIndex = 0;
             (own.memoryTypes[coherent.memoryTypeIndex].propertyFlags & 6) != 6;) {
            ++coherent.memoryTypeIndex;
        }
        const VkResult result = vk().AllocateMemory(device, &coherent, nullptr, memory);
        allocations[*memory] = {info->memoryTypeIndex, std::vector<char>(info->allocationSize, 77)};
        return result;
    }

    static VKAPI_ATTR VkResult VKAPI_CALL map(VkDevice device, VkDeviceMemory memory,
                                              VkDeviceSize offset, VkDeviceSize size,
                                              VkMemoryMapFlags flags, void **data) {
        Allocation &allocation = allocations.at(memory);
        const VkMemoryPropertyFlags kind = model->types[allocation.type].propertyFlags;
        EXPECT_NE(kind & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, 0U);
        const VkResult result = vk().MapMemory(device, memory, offset, size, flags, data);
        allocation.real = static_cast<char *>(*data);
        if ((kind & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) {
            *data = allocation.cache.data();
        }
        return result;
    }

    template <bool Flushes>
    static VKAPI_ATTR VkResult VKAPI_CALL manage(VkDevice, uint32_t,
                                                 const VkMappedMemoryRange *range) {
        Allocation &allocation = allocations.at(range->memory);
        const size_t rest = allocation.cache.size() - range->offset;
        EXPECT_EQ(range->offset % kLine, 0U);
        EXPECT_TRUE(range->size == VK_WHOLE_SIZE ||
                    (range->size % kLine == 0 && range->size <= rest));
        char *host = allocation.cache.data() + range->offset;
        char *device = allocation.real + range->offset;
        std::memcpy(Flushes ? device : host, Flushes ? host : device,
                    std::min<size_t>(range->size, rest));
        return VK_SUCCESS;
    }

    static VKAPI_ATTR void VKAPI_CALL copy(VkCommandBuffer commands, VkBuffer from, VkBuffer to,
                                           uint32_t count, const VkBufferCopy *regions) {
        ++copies;
        vk().CmdCopyBuffer(commands, from, to, count, regions);
    }

    static VKAPI_ATTR VkResult VKAPI_CALL create_cache(VkDevice device,
                                                       const VkPipelineCacheCreateInfo *info,
                                                       const VkAllocationCallbacks *,
                                                       VkPipelineCache *cache) {
        restored_bytes += info->initialDataSize;
        return vk().CreatePipelineCache(device, info, nullptr, cache);
    }

    static PFN_vkVoidFunction own_function(const char *name) {
        const auto any = [](auto function) {
            return reinterpret_cast<PFN_vkVoidFunction>(function);
        };
        const std::map<std::string, PFN_vkVoidFunction> own = {
            {"vkGetDeviceProcAddr", any(device_function)},
            {"vkGetPhysicalDeviceProperties", any(properties)},
            {"vkGetPhysicalDeviceMemoryProperties", any(table)},
            {"vkGetBufferMemoryRequirements", any(requirements)},
            {"vkAllocateMemory", any(allocate)},
            {"vkMapMemory", any(map)},
            {"vkFlushMappedMemoryRanges", any(&manage<true>)},
            {"vkInvalidateMappedMemoryRanges", any(&manage<false>)},
            {"vkCmdCopyBuffer", any(copy)},
            {"vkCreatePipelineCache", any(create_cache)}};
        return own.count(name) != 0 ? own.at(name) : nullptr;
    }

    static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device,
                                                                    const char *name) {
        const PFN_vkVoidFunction own = own_function(name);
        return own != nullptr ? own : vk().GetDeviceProcAddr(device, name);
    }

    static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance,
                                                                      const char *name) {
        const PFN_vkVoidFunction own = own_function(name);
        return own != nullptr ? own
                              : Application::get().handles.get_instance_proc_addr(instance, name);
    }

    static Context context(const Model &played) {
        model = &played;
        sylvite_vulkan_device device = Application::get().handles;
        device.get_instance_proc_addr = instance_function;
        Context context = Application::import(device);
        copies = 0;
        return context;
    }

    static constexpr size_t kLine = 64;
};

TEST(OtherDevices, TransferAnySizeAtAnyOffsetAndKeepWhatTheDeviceWroteBeside) {
    for (const Model *model : {&kMali, &kAdreno, &kNvidia, &kIncoherentCard}) {
        SCOPED_TRACE(model->name);
        const Context context = Impostor::context(*model);
        for (const int64_t count : {2, 100, 1026, 1100000}) {
            std::vector<int32_t> x(count);
            std::iota(x.begin(), x.end(), 1);
            const vulkan::Buffer buffer(context, count * 4);
            shuffle(view(x.data(), {count}), buffer.view(SYLVITE_I32, {count}), two_groups(),
                    context);
            std::vector<int32_t> expected(count);
            shuffle(view(x.data(), {count}), view(expected.data(), {count}), two_groups());

            const int64_t size = (count * 4) - 7;
            std::memcpy(reinterpret_cast<char *>(expected.data()) + 5, x.data(), size);
            buffer.write(x.data(), size, 5);
            buffer.read(x.data(), 3);
            buffer.read(reinterpret_cast<char *>(x.data()) + 3, (count * 4) - 3, 3);
            EXPECT_TRUE(x == expected) << count;
        }
    }
}

TEST(OtherDevices, WithUnifiedMemoryStageNothingAndCanBeMapped) {
    for (const Model *model : {&kMali, &kPowerVr, &kAdreno}) {
        SCOPED_TRACE(model->name);
        const Context context = Impostor::context(*model);
        EXPECT_EQ(vulkan::get_device_info(context).unified_memory, 1U);
        const vulkan::Buffer buffer(context, 48);
        const Tensor x = buffer.view(SYLVITE_I32, {6});
        const Tensor out = buffer.view(SYLVITE_I32, {6}, {}, 24);
        std::iota(buffer.map<int32_t>(), buffer.map<int32_t>() + 6, 0);
        expect_error(SYLVITE_INVALID_ARGUMENT, "unmapped first",
                     [&] { shuffle(x, out, two_groups(), context); });
        std::vector<int32_t> host(6);
        expect_error(SYLVITE_INVALID_ARGUMENT, "is mapped", [&] { buffer.read(host.data(), 4); });
        buffer.unmap();

        const vulkan::Batch batch(context);
        shuffle(x, out, two_groups(), batch);
        batch.submit();
        const int32_t *results = buffer.map<int32_t>() + 6;
        host.assign(results, results + 6);
        buffer.unmap();
        EXPECT_EQ(host, (std::vector<int32_t>{0, 3, 1, 4, 2, 5}));

        std::vector<int32_t> again(6);
        shuffle(view(host.data(), {6}), view(again.data(), {6}), two_groups(), context);
        EXPECT_EQ(again, (std::vector<int32_t>{0, 4, 3, 2, 1, 5}));
        EXPECT_EQ(Impostor::copies, 0);
    }
}

TEST(OtherDevices, WithMemoryOfTheirOwnRefuseToMap) {
    const Context context = Impostor::context(kNvidia);
    EXPECT_EQ(vulkan::get_device_info(context).unified_memory, 0U);
    expect_error(SYLVITE_UNSUPPORTED, "no unified memory",
                 [&] { static_cast<void>(vulkan::Buffer(context, 4).map()); });
}

TEST(PipelineCache, ReachesTheDriverOnlyIfItIsWholeAndFromThatDriver) {
    const auto shuffles = [](const Context &context) {
        const std::vector<int32_t> x = {1, 2, 3, 4};
        std::vector<int32_t> out(4);
        shuffle(view(x.data(), {4}), view(out.data(), {4}), two_groups(), context);
        return out == std::vector<int32_t>{1, 3, 2, 4};
    };
    const Context first = Impostor::context(kMali);
    EXPECT_TRUE(shuffles(first));
    const std::vector<char> saved = vulkan::save_pipeline_cache(first);
    const auto size = static_cast<int64_t>(saved.size());

    const Context second = Impostor::context(kMali);
    Impostor::restored_bytes = 0;
    for (int64_t i = 0; i < size; i += 1 + (size / 64)) {
        std::vector<char> damaged = saved;
        damaged[i] ^= 16;
        EXPECT_FALSE(vulkan::restore_pipeline_cache(second, damaged.data(), size)) << i;
        EXPECT_FALSE(vulkan::restore_pipeline_cache(second, saved.data(), i)) << i;
    }
    Impostor::driver_updates = 1;
    EXPECT_FALSE(vulkan::restore_pipeline_cache(Impostor::context(kMali), saved.data(), size));
    Impostor::driver_updates = 0;
    EXPECT_EQ(Impostor::restored_bytes, 0U);

    EXPECT_TRUE(vulkan::restore_pipeline_cache(second, saved.data(), size));
    EXPECT_GE(Impostor::restored_bytes, sizeof(VkPipelineCacheHeaderVersionOne));
    EXPECT_TRUE(shuffles(second));
}

// Plays a loader whose only driver is MoltenVK: it starts only if asked for such drivers, and their
// device opens only with the extension that admits what they lack.
struct PortabilityLoader {
    static inline PFN_vkGetInstanceProcAddr real = nullptr;
    static inline VkInstance instance = VK_NULL_HANDLE;

    static VkResult list_one(const char *name, uint32_t *count, VkExtensionProperties *items) {
        *count = 1;
        if (items != nullptr) {
            std::snprintf(items->extensionName, sizeof items->extensionName, "%s", name);
        }
        return VK_SUCCESS;
    }

    static VKAPI_ATTR VkResult VKAPI_CALL instance_extensions(const char *, uint32_t *count,
                                                              VkExtensionProperties *items) {
        return list_one("VK_KHR_portability_enumeration", count, items);
    }

    static VKAPI_ATTR VkResult VKAPI_CALL device_extensions(VkPhysicalDevice, const char *,
                                                            uint32_t *count,
                                                            VkExtensionProperties *items) {
        return list_one("VK_KHR_portability_subset", count, items);
    }

    template <class Info> static bool enables_only(const Info *info, const std::string &name) {
        return info->enabledExtensionCount == 1 && info->ppEnabledExtensionNames[0] == name;
    }

    static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                                          const VkAllocationCallbacks *,
                                                          VkInstance *created) {
        if (!enables_only(info, "VK_KHR_portability_enumeration") || info->flags != 1) {
            return VK_ERROR_INCOMPATIBLE_DRIVER;
        }
        const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
            real(nullptr, "vkCreateInstance"))(info, nullptr, created);
        instance = *created;
        return result;
    }

    static VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice device,
                                                        const VkDeviceCreateInfo *info,
                                                        const VkAllocationCallbacks *,
                                                        VkDevice *created) {
        if (!enables_only(info, "VK_KHR_portability_subset")) {
            return VK_ERROR_INITIALIZATION_FAILED;
        }
        VkDeviceCreateInfo plain = *info;
        plain.enabledExtensionCount = 0;
        return reinterpret_cast<PFN_vkCreateDevice>(real(instance, "vkCreateDevice"))(
            device, &plain, nullptr, created);
    }

    static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL function(VkInstance of, const char *name) {
        const auto any = [](auto own) { return reinterpret_cast<PFN_vkVoidFunction>(own); };
        const std::map<std::string, PFN_vkVoidFunction> own = {
            {"vkEnumerateInstanceExtensionProperties", any(instance_extensions)},
            {"vkEnumerateDeviceExtensionProperties", any(device_extensions)},
            {"vkCreateInstance", any(create_instance)},
            {"vkCreateDevice", any(create_device)}};
        return own.count(name) != 0 ? own.at(name) : real(of, name);
    }
};

TEST(OtherDevices, BehindAPortabilityDriverAreFoundAndOpened) {
    PortabilityLoader::real = Application::get().handles.get_instance_proc_addr;
    internal::vulkan::Instance instance(PortabilityLoader::function);
    EXPECT_NE(instance.open(0).device, VK_NULL_HANDLE);
}

}  // namespace
}  // namespace sylvite::testing
