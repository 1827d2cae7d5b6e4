#include "vulkan/instance.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/error.h"
#include "vulkan/memory_types.h"

namespace sylvite::internal::vulkan {
namespace {

constexpr std::array<const char *, 2> k8BitExtensions = {VK_KHR_8BIT_STORAGE_EXTENSION_NAME,
                                                         VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME};

// Drivers that fall short of Vulkan in graphics, MoltenVK among them, are hidden unless asked for.
// Older headers lack these names.
constexpr const char *kPortabilityEnumeration = "VK_KHR_portability_enumeration";
constexpr const char *kPortabilitySubset = "VK_KHR_portability_subset";
constexpr VkInstanceCreateFlags kEnumeratePortability = 1;

// Calls one of Vulkan's listing functions twice, for the count and for the items.
template <class Item, class List> std::vector<Item> enumerate(const List &list) {
    uint32_t count = 0;
    list(&count, nullptr);
    std::vector<Item> items(count);
    list(&count, items.data());
    items.resize(count);
    return items;
}

template <class List> bool lists_extension(const char *name, const List &list) {
    const auto extensions = enumerate<VkExtensionProperties>(
        [&](uint32_t *count, auto items) { check(list(count, items), "list its extensions"); });
    return std::any_of(extensions.begin(), extensions.end(), [&](const auto &extension) {
        return std::strcmp(extension.extensionName, name) == 0;
    });
}

struct FeatureChain {
    VkPhysicalDeviceFeatures2 core{};
    VkPhysicalDevice16BitStorageFeatures storage16{};
    VkPhysicalDevice8BitStorageFeatures storage8{};
    VkPhysicalDeviceShaderFloat16Int8Features arithmetic8{};

    explicit FeatureChain(bool with_8bit) {
        core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
        core.pNext = &storage16;
        storage16.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES;
        storage16.pNext = with_8bit ? &storage8 : nullptr;
        storage8.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES;
        storage8.pNext = &arithmetic8;
        arithmetic8.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES;
    }

    // Calls visit(feature, flag, flag) with the two flags behind each of Sylvite's features.
    template <class Visit> void for_each(const Visit &visit) {
        visit(SYLVITE_VULKAN_FEATURE_8BIT, storage8.storageBuffer8BitAccess,
              arithmetic8.shaderInt8);
        visit(SYLVITE_VULKAN_FEATURE_16BIT, storage16.storageBuffer16BitAccess,
              core.features.shaderInt16);
        visit(SYLVITE_VULKAN_FEATURE_F64, core.features.shaderFloat64, core.features.shaderInt64);
    }
};

sylvite_vulkan_device_type type_of(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return SYLVITE_VULKAN_DISCRETE_GPU;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return SYLVITE_VULKAN_INTEGRATED_GPU;
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: return SYLVITE_VULKAN_VIRTUAL_GPU;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return SYLVITE_VULKAN_SOFTWARE_DEVICE;
    default: return SYLVITE_VULKAN_OTHER_DEVICE;
    }
}

}  // namespace

bool is_held_to_baseline() {
    const char *name = std::getenv("SYLVITE_VULKAN_LIMITS");
    if (name == nullptr || *name == '\0' || std::strcmp(name, "device") == 0) {
        return false;
    }
    if (std::strcmp(name, "baseline") != 0) {
        fail(SYLVITE_RUNTIME_ERROR,
             "SYLVITE_VULKAN_LIMITS is '%.64s', but must be baseline or device", name);
    }
    return true;
}

bool has_extension(const Functions &vk, VkPhysicalDevice device, const char *name) {
    return lists_extension(name, [&](uint32_t *count, auto items) {
        return vk.EnumerateDeviceExtensionProperties(device, nullptr, count, items);
    });
}

sylvite_vulkan_device_info describe(const Functions &vk, VkPhysicalDevice device) {
    sylvite_vulkan_device_info info{};
    VkPhysicalDeviceProperties properties;
    vk.GetPhysicalDeviceProperties(device, &properties);
    static_assert(sizeof info.name == sizeof properties.deviceName);
    std::memcpy(info.name, properties.deviceName, sizeof info.name);
    info.type = type_of(properties.deviceType);

    VkPhysicalDeviceMemoryProperties memory;
    vk.GetPhysicalDeviceMemoryProperties(device, &memory);
    info.memory_bytes = local_heap_bytes(memory);
    info.unified_memory = has_unified_memory(memory, properties.deviceType) ? 1 : 0;

    if (is_held_to_baseline()) {
        return info;
    }
    FeatureChain features(
        std::all_of(k8BitExtensions.begin(), k8BitExtensions.end(),
                    [&](const char *name) { return has_extension(vk, device, name); }));
    vk.GetPhysicalDeviceFeatures2(device, &features.core);
    features.for_each([&](uint32_t feature, VkBool32 first, VkBool32 second) {
        info.features |= first != VK_FALSE && second != VK_FALSE ? feature : 0;
    });
    return info;
}

Instance::Instance(PFN_vkGetInstanceProcAddr get_address) {
    auto application = described<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.pEngineName = "Sylvite";
    application.apiVersion = VK_API_VERSION_1_1;
    auto info = described<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;
    const auto list = reinterpret_cast<PFN_vkEnumerateInstanceExtensionProperties>(
        get_address(nullptr, "vkEnumerateInstanceExtensionProperties"));
    if (lists_extension(kPortabilityEnumeration,
                        [&](uint32_t *count, auto items) { return list(nullptr, count, items); })) {
        info.flags = kEnumeratePortability;
        info.enabledExtensionCount = 1;
        info.ppEnabledExtensionNames = &kPortabilityEnumeration;
    }
    const auto create =
        reinterpret_cast<PFN_vkCreateInstance>(get_address(nullptr, "vkCreateInstance"));
    check(create(&info, nullptr, &handles_.instance), "start");
    handles_.get_instance_proc_addr = get_address;
    try {
        vk_.load(get_address, handles_.instance);
    } catch (...) {
        vk_.DestroyInstance(handles_.instance, nullptr);
        throw;
    }
}

Instance::~Instance() {
    if (handles_.device != VK_NULL_HANDLE) {
        vk_.DestroyDevice(handles_.device, nullptr);
    }
    vk_.DestroyInstance(handles_.instance, nullptr);
}

std::vector<Instance::Candidate> Instance::devices() const {
    const auto handles = enumerate<VkPhysicalDevice>([&](uint32_t *count, auto items) {
        check(vk_.EnumeratePhysicalDevices(handles_.instance, count, items), "find a device");
    });
    std::vector<Candidate> candidates;
    for (VkPhysicalDevice handle : handles) {
        VkPhysicalDeviceProperties properties;
        vk_.GetPhysicalDeviceProperties(handle, &properties);
        const auto families = enumerate<VkQueueFamilyProperties>([&](uint32_t *count, auto items) {
            vk_.GetPhysicalDeviceQueueFamilyProperties(handle, count, items);
        });
        const auto family = std::find_if(families.begin(), families.end(), [](const auto &queues) {
            return (queues.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
        });
        if (properties.apiVersion >= VK_API_VERSION_1_1 && family != families.end()) {
            candidates.push_back(
                {handle, static_cast<uint32_t>(family - families.begin()), describe(vk_, handle)});
        }
    }
    std::stable_sort(
        candidates.begin(), candidates.end(),
        [](const Candidate &a, const Candidate &b) { return a.info.type < b.info.type; });
    return candidates;
}

sylvite_vulkan_device Instance::open(int32_t index) {
    const std::vector<Candidate> candidates = devices();
    if (candidates.empty()) {
        fail(SYLVITE_DEVICE_ERROR, "no device supports Vulkan 1.1 and compute shaders");
    }
    if (index < 0 || static_cast<size_t>(index) >= candidates.size()) {
        refuse("device is %d, but must be from 0 to %zu, an index in the list of Vulkan devices",
               index, candidates.size() - 1);
    }
    const Candidate &chosen = candidates[index];
    handles_.physical_device = chosen.handle;
    handles_.queue_family = chosen.queue_family;
    handles_.features = chosen.info.features;

    const bool with_8bit = (handles_.features & SYLVITE_VULKAN_FEATURE_8BIT) != 0;
    FeatureChain features(with_8bit);
    features.for_each([&](uint32_t feature, VkBool32 &first, VkBool32 &second) {
        first = second = (handles_.features & feature) != 0 ? VK_TRUE : VK_FALSE;
    });
    std::vector<const char *> extensions;
    if (with_8bit) {
        extensions.assign(k8BitExtensions.begin(), k8BitExtensions.end());
    }
    if (has_extension(vk_, chosen.handle, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME)) {
        extensions.push_back(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);
        handles_.float_controls = 1;
    }
    if (has_extension(vk_, chosen.handle, kPortabilitySubset)) {  // Which is then compulsory.
        extensions.push_back(kPortabilitySubset);
    }

    const float priority = 1;
    auto queue = described<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queue.queueFamilyIndex = chosen.queue_family;
    queue.queueCount = 1;
    queue.pQueuePriorities = &priority;
    auto info = described<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    info.pNext = &features.core;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue;
    info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
    info.ppEnabledExtensionNames = extensions.data();
    VkDevice device = VK_NULL_HANDLE;
    check(vk_.CreateDevice(chosen.handle, &info, nullptr, &device), "open the device");
    vk_.load(device);
    handles_.device = device;
    vk_.GetDeviceQueue(device, chosen.queue_family, 0, &handles_.queue);
    return handles_;
}

}  // namespace sylvite::internal::vulkan
