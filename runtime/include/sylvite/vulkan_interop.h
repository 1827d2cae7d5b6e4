/* Operations on an application's own VkDevice, VkBuffers and command buffers. The application keeps
 * each object alive for as long as anything made from it, and Sylvite never destroys one. */
#ifndef SYLVITE_VULKAN_INTEROP_H
#define SYLVITE_VULKAN_INTEROP_H

#include <vulkan/vulkan_core.h>

#include "sylvite/vulkan.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sylvite_vulkan_device {
    uint64_t struct_size;
    PFN_vkGetInstanceProcAddr get_instance_proc_addr; /* NULL: the system loader's. */
    VkInstance instance;                              /* With an apiVersion of 1.1 or later. */
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    uint32_t queue_family; /* Of `queue` and of command buffers; it must support compute. */
    uint32_t features;     /* The SYLVITE_VULKAN_FEATURE_ sets that `device` has enabled. */
    /* If the application also uses `queue` from other threads: called with `locked` 1 before each
     * submission and 0 after it. */
    void (*lock_queue)(void *user_data, int32_t locked);
    void *user_data;
    /* 1 if `device` has enabled VK_KHR_shader_float_controls, or is used as Vulkan 1.2 or later.
     * Kernels then ask it to keep subnormals and signed zeros, and to round to nearest. */
    uint32_t float_controls;
    uint32_t reserved; /* 0 */
} sylvite_vulkan_device;

static inline sylvite_vulkan_device sylvite_vulkan_device_defaults(void) {
    const sylvite_vulkan_device device = {sizeof device, NULL, NULL, NULL, NULL, NULL, 0, 0,
                                          NULL,          NULL, 0,    0};
    return device;
}

/* As sylvite_vulkan_context_create, on the application's device. The first context on a kind of
 * device submits a little work to `queue` and waits for it. */
SYLVITE_API sylvite_status sylvite_vulkan_context_import(const sylvite_vulkan_device *device,
                                                         sylvite_context **context);

/* Wraps `size` bytes of `handle` from `byte_offset` on, which may be any multiple of the size of
 * the elements stored there. It needs STORAGE_BUFFER usage, and TRANSFER_DST or TRANSFER_SRC for
 * sylvite_buffer_write or sylvite_buffer_read. Sylvite cannot see that two VkBuffers share memory.
 * Unless the device has the feature for them, 8- and 16-bit elements are reached through the 32-bit
 * words that hold them, so the size of a VkBuffer with such elements must be a multiple of 4. */
SYLVITE_API sylvite_status sylvite_vulkan_buffer_import(sylvite_context *context, VkBuffer handle,
                                                        int64_t byte_offset, int64_t size,
                                                        sylvite_buffer **buffer);

/* Makes a batch that records into `commands`, which is in the recording state and outside a render
 * pass. Operations change its compute pipeline, descriptor set 0 and push constants. They run in
 * the COMPUTE_SHADER stage, and the batch orders them among themselves; barriers against other
 * commands are the application's. The application submits `commands`, and resets or destroys the
 * batch once they have finished. */
SYLVITE_API sylvite_status sylvite_vulkan_batch_import(sylvite_context *context,
                                                       VkCommandBuffer commands,
                                                       sylvite_context **batch);

#ifdef __cplusplus
}
#endif

#endif
