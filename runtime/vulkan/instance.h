// Finding devices, and opening one for programs that have none of their own.
#pragma once

#include <memory>
#include <vector>

#include "sylvite/vulkan_interop.h"
#include "vulkan/loader.h"

namespace sylvite::internal::vulkan {

// Whether SYLVITE_VULKAN_LIMITS asks to use no more of any device than the Android Baseline profile
// promises.
bool is_held_to_baseline();

bool has_extension(const Functions &vk, VkPhysicalDevice device, const char *name);

// Its `features` are those that the hardware offers, and that Sylvite may use.
sylvite_vulkan_device_info describe(const Functions &vk, VkPhysicalDevice device);

// A VkInstance of Sylvite's own, and at most one VkDevice on it.
class Instance {
public:
    struct Candidate {
        VkPhysicalDevice handle;
        uint32_t queue_family;
        sylvite_vulkan_device_info info;
    };

    explicit Instance(PFN_vkGetInstanceProcAddr get_address = system_loader());
    Instance(const Instance &) = delete;
    Instance &operator=(const Instance &) = delete;
    ~Instance();

    // Those that can run the kernels, best first.
    [[nodiscard]] std::vector<Candidate> devices() const;

    // The device lives as long as this instance.
    sylvite_vulkan_device open(int32_t index);

private:
    Functions vk_;
    sylvite_vulkan_device handles_ = sylvite_vulkan_device_defaults();
};

}  // namespace sylvite::internal::vulkan
