/* Operations on a GPU. Pass a context made here to any dense operation. Its tensors may be in
 * device buffers, or on the host, in which case they are copied there and back.
 *
 * This header needs no Vulkan headers, and a program links no Vulkan library: the system's loader
 * is opened when first needed. sylvite/vulkan_interop.h shares an application's own objects.
 * Contexts and buffers do not survive a fork. */
#ifndef SYLVITE_VULKAN_H
#define SYLVITE_VULKAN_H

#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ---- */

typedef int32_t sylvite_vulkan_device_type;
enum {
    SYLVITE_VULKAN_DISCRETE_GPU = 0,
    SYLVITE_VULKAN_INTEGRATED_GPU = 1,
    SYLVITE_VULKAN_VIRTUAL_GPU = 2,
    SYLVITE_VULKAN_OTHER_DEVICE = 3,
    SYLVITE_VULKAN_SOFTWARE_DEVICE = 4
};

/* Only f64 needs its feature. The others make operations on narrow elements faster. */
enum {
    SYLVITE_VULKAN_FEATURE_8BIT = 1,  /* storageBuffer8BitAccess and shaderInt8 */
    SYLVITE_VULKAN_FEATURE_16BIT = 2, /* storageBuffer16BitAccess and shaderInt16 */
    SYLVITE_VULKAN_FEATURE_F64 = 4    /* shaderFloat64 and shaderInt64 */
};

typedef struct sylvite_vulkan_device_info {
    char name[256];
    sylvite_vulkan_device_type type;
    uint32_t features;
    uint64_t memory_bytes;   /* Of the largest device-local heap. */
    uint64_t unified_memory; /* 1 if the host shares that heap, so that buffers can be mapped. */
    uint64_t reserved[5];
} sylvite_vulkan_device_info;

/* Describes up to `capacity` devices and sets `count` to how many there are. They are ordered by
 * type, so real GPUs come first. Devices below Vulkan 1.1 are left out. */
SYLVITE_API sylvite_status sylvite_vulkan_list_devices(sylvite_vulkan_device_info *devices,
                                                       int32_t capacity, int32_t *count);

typedef struct sylvite_vulkan_options {
    uint64_t struct_size;
    int32_t device;   /* An index in the list of devices. */
    int32_t reserved; /* 0 */
} sylvite_vulkan_options;

static inline sylvite_vulkan_options sylvite_vulkan_defaults(void) {
    const sylvite_vulkan_options options = {sizeof options, 0, 0};
    return options;
}

/* Makes a context whose operations return once the device has finished them. `options` may be
 * NULL. Free it with sylvite_context_destroy; its buffers and batches may outlive it. */
SYLVITE_API sylvite_status sylvite_vulkan_context_create(const sylvite_vulkan_options *options,
                                                         sylvite_context **context);

SYLVITE_API sylvite_status sylvite_vulkan_get_device_info(sylvite_context *context,
                                                          sylvite_vulkan_device_info *info);

/* The driver compiles each kernel on its first use in a context. An application can spare later
 * runs that wait by saving the context's cache and restoring it before their first operation.
 *
 * This sets `size` to the bytes of the cache, and writes them if `capacity` allows. */
SYLVITE_API sylvite_status sylvite_vulkan_save_pipeline_cache(sylvite_context *context, void *data,
                                                              int64_t capacity, int64_t *size);

/* A cache that is damaged, or from another device or version of the driver, is ignored, which is no
 * error. `restored`, unless it is NULL, is set to 0 in that case and otherwise to 1. */
SYLVITE_API sylvite_status sylvite_vulkan_restore_pipeline_cache(sylvite_context *context,
                                                                 const void *data, int64_t size,
                                                                 int32_t *restored);

/* ---- Buffers ---- */

/* Device memory with undefined contents, for use with `context` and its batches. */
SYLVITE_API sylvite_status sylvite_buffer_create(sylvite_context *context, int64_t size,
                                                 sylvite_buffer **buffer);

/* A batch that has recorded work on the buffer keeps it until reset. NULL is ignored. */
SYLVITE_API void sylvite_buffer_destroy(sylvite_buffer *buffer);

SYLVITE_API int64_t sylvite_buffer_size(const sylvite_buffer *buffer);

/* These two follow all work submitted so far and return when the bytes have arrived. */
SYLVITE_API sylvite_status sylvite_buffer_write(sylvite_buffer *buffer, int64_t byte_offset,
                                                const void *data, int64_t size);
SYLVITE_API sylvite_status sylvite_buffer_read(sylvite_buffer *buffer, int64_t byte_offset,
                                               void *data, int64_t size);

/* On unified memory, hands the buffer to the host once all work submitted so far has finished:
 * `data` points at its bytes, to read and write in place. Until it is unmapped, transfers and
 * operations on it are refused, and a batch that uses it must not be submitted. The status is
 * SYLVITE_UNSUPPORTED on other devices and for an imported buffer. */
SYLVITE_API sylvite_status sylvite_buffer_map(sylvite_buffer *buffer, void **data);

/* Hands it back to the device, if it is mapped. */
SYLVITE_API sylvite_status sylvite_buffer_unmap(sylvite_buffer *buffer);

/* A view of a buffer; row-major if `strides` is NULL. Operations check it, this does not. */
static inline sylvite_tensor sylvite_buffer_view(sylvite_buffer *buffer, int64_t byte_offset,
                                                 sylvite_dtype dtype, int32_t rank,
                                                 const int64_t *shape, const int64_t *strides) {
    sylvite_tensor view = sylvite_view(NULL, dtype, rank, shape, strides);
    view.buffer = buffer;
    view.byte_offset = byte_offset;
    return view;
}

/* ---- Batches ---- */

/* Makes a context on the same device whose operations are recorded rather than run, with a barrier
 * wherever one depends on another. Its tensors must be in buffers, except for single numbers. Free
 * it with sylvite_context_destroy, which waits for it. */
SYLVITE_API sylvite_status sylvite_vulkan_batch_create(sylvite_context *context,
                                                       sylvite_context **batch);

/* Starts what was recorded, and returns at once. A batch may be submitted again and again (each
 * time waits for the time before), but records nothing more until it is reset. */
SYLVITE_API sylvite_status sylvite_vulkan_batch_submit(sylvite_context *batch);

SYLVITE_API sylvite_status sylvite_vulkan_batch_wait(sylvite_context *batch);

/* Waits for the batch and empties it. */
SYLVITE_API sylvite_status sylvite_vulkan_batch_reset(sylvite_context *batch);

#ifdef __cplusplus
}
#endif

#endif
