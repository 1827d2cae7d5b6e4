#include "vulkan/loader.h"

#include "core/error.h"
#include "platform/platform.h"

namespace sylvite::internal::vulkan {
namespace {

template <class Function>
void assign(Function &slot, PFN_vkVoidFunction address, const char *name) {
    if (address == nullptr) {
        fail(SYLVITE_DEVICE_ERROR, "Vulkan has no %s; Sylvite needs version 1.1 or later", name);
    }
    slot = reinterpret_cast<Function>(address);
}

}  // namespace

void Functions::load(PFN_vkGetInstanceProcAddr get_address, VkInstance instance) {
#define SYLVITE_LOAD(name) assign(name, get_address(instance, "vk" #name), "vk" #name);
    SYLVITE_INSTANCE_FUNCTIONS(SYLVITE_LOAD)
#undef SYLVITE_LOAD
}

void Functions::load(VkDevice device) {
#define SYLVITE_LOAD(name) assign(name, GetDeviceProcAddr(device, "vk" #name), "vk" #name);
    SYLVITE_DEVICE_FUNCTIONS(SYLVITE_LOAD)
#undef SYLVITE_LOAD
}

PFN_vkGetInstanceProcAddr system_loader() {
    const char *why = "";
    void *entry = platform::vulkan_entry_point(why);
    if (entry == nullptr) {
        fail(SYLVITE_DEVICE_ERROR, "the Vulkan loader is not installed: %s", why);
    }
    return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

void check(VkResult result, const char *action) {
    if (result >= VK_SUCCESS) {
        return;
    }
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_MEMORY_MAP_FAILED:
        fail(SYLVITE_OUT_OF_MEMORY, "Vulkan could not %s: the host is out of memory", action);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        fail(SYLVITE_OUT_OF_MEMORY, "Vulkan could not %s: the device is out of memory", action);
    case VK_ERROR_DEVICE_LOST:
        fail(SYLVITE_DEVICE_ERROR,
             "Vulkan could not %s: the device was lost; make a new context and new buffers",
             action);
    case VK_ERROR_INCOMPATIBLE_DRIVER:
        fail(SYLVITE_DEVICE_ERROR, "Vulkan could not %s: no driver for version 1.1 is installed",
             action);
    default: fail(SYLVITE_DEVICE_ERROR, "Vulkan could not %s: VkResult %d", action, result);
    }
}

}  // namespace sylvite::internal::vulkan
