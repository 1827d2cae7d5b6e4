// The functions of sylvite/vulkan.h and sylvite/vulkan_interop.h.

#include <cstring>

#include "core/options.h"
#include "vulkan/device.h"

using namespace sylvite::internal;
using namespace sylvite::internal::vulkan;

namespace {

constexpr uint32_t kAllFeatures =
    SYLVITE_VULKAN_FEATURE_8BIT | SYLVITE_VULKAN_FEATURE_16BIT | SYLVITE_VULKAN_FEATURE_F64;
constexpr int64_t kMostBytes = int64_t{1} << 60;

sylvite_context *new_context(std::shared_ptr<Session> session, std::unique_ptr<Recorder> batch) {
    auto context = std::make_unique<sylvite_context>();
    context->device = std::make_unique<VulkanDevice>(std::move(session), std::move(batch));
    return context.release();
}

sylvite_context *new_batch(sylvite_context *context, VkCommandBuffer borrowed) {
    const auto &session = VulkanDevice::of("context", context).session();
    return new_context(session,
                       std::make_unique<Recorder>(session->gpu, session->memory, borrowed));
}

template <class Handle> void require_handle(const char *name, Handle handle) {
    if (handle == VK_NULL_HANDLE) {
        refuse("%s is VK_NULL_HANDLE, but is required", name);
    }
}

void require_byte_count(const char *name, int64_t bytes) {
    if (bytes < 0 || bytes > kMostBytes) {
        refuse("%s is %" PRId64 ", but must be from 0 to 2^60", name, bytes);
    }
}

const sylvite_buffer &checked_transfer(sylvite_buffer *given, int64_t byte_offset, const void *data,
                                       int64_t size) {
    const sylvite_buffer &buffer = require_pointer("buffer", given);
    buffer.session->gpu.require_not_inherited();
    if (buffer.is_mapped) {
        refuse("buffer is mapped, but must be unmapped before a transfer");
    }
    require_byte_count("byte_offset", byte_offset);
    require_byte_count("size", size);
    if (byte_offset + size > buffer.range->size) {
        refuse("byte_offset is %" PRId64 " and size is %" PRId64 ", but the buffer has %" PRId64
               " bytes",
               byte_offset, size, buffer.range->size);
    }
    if (size > 0) {
        require_pointer("data", static_cast<const char *>(data));
    }
    return buffer;
}

sylvite_status use_own_batch(sylvite_context *batch, void (Recorder::*action)()) {
    return guarded([&] {
        VulkanDevice::of("batch", batch).use_batch([&](Recorder &recorder) {
            if (recorder.is_borrowed()) {
                refuse("batch records into the application's command buffer, which the application "
                       "must submit and wait for");
            }
            (recorder.*action)();
        });
    });
}

}  // namespace

sylvite_status sylvite_vulkan_list_devices(sylvite_vulkan_device_info *devices, int32_t capacity,
                                           int32_t *count) {
    return guarded([&] {
        require_pointer("count", count);
        if (capacity < 0) {
            refuse("capacity is %d, but must not be negative", capacity);
        }
        if (capacity > 0) {
            require_pointer("devices", devices);
        }
        const auto found = Instance().devices();
        *count = static_cast<int32_t>(found.size());
        for (int32_t i = 0; i < std::min(capacity, *count); ++i) {
            devices[i] = found[i].info;
        }
    });
}

sylvite_status sylvite_vulkan_context_create(const sylvite_vulkan_options *options,
                                             sylvite_context **context) {
    return guarded([&] {
        require_pointer("context", context);
        const auto chosen = read_options(options, sylvite_vulkan_defaults());
        require_reserved(chosen.reserved == 0);
        auto instance = std::make_unique<Instance>();
        const sylvite_vulkan_device handles = instance->open(chosen.device);
        *context = new_context(std::make_shared<Session>(handles, std::move(instance)), nullptr);
    });
}

sylvite_status sylvite_vulkan_context_import(const sylvite_vulkan_device *device,
                                             sylvite_context **context) {
    return guarded([&] {
        require_pointer("context", context);
        const auto handles =
            read_options(&require_pointer("device", device), sylvite_vulkan_device_defaults(),
                         offsetof(sylvite_vulkan_device, float_controls));
        require_reserved(handles.reserved == 0);
        require_handle("device.instance", handles.instance);
        require_handle("device.physical_device", handles.physical_device);
        require_handle("device.device", handles.device);
        require_handle("device.queue", handles.queue);
        if ((handles.features & ~kAllFeatures) != 0) {
            refuse("device.features is %u, but must be a set of SYLVITE_VULKAN_FEATURE_ bits",
                   handles.features);
        }
        *context = new_context(std::make_shared<Session>(handles, nullptr), nullptr);
    });
}

sylvite_status sylvite_vulkan_get_device_info(sylvite_context *context,
                                              sylvite_vulkan_device_info *info) {
    return guarded([&] {
        require_pointer("info", info) = VulkanDevice::of("context", context).session()->gpu.info;
    });
}

sylvite_status sylvite_buffer_create(sylvite_context *context, int64_t size,
                                     sylvite_buffer **buffer) {
    return guarded([&] {
        require_pointer("buffer", buffer);
        const auto &session = VulkanDevice::of("context", context).session();
        require_byte_count("size", size);
        *buffer = new sylvite_buffer{session, session->memory.allocate(size)};
    });
}

sylvite_status sylvite_vulkan_buffer_import(sylvite_context *context, VkBuffer handle,
                                            int64_t byte_offset, int64_t size,
                                            sylvite_buffer **buffer) {
    return guarded([&] {
        require_pointer("buffer", buffer);
        const auto &session = VulkanDevice::of("context", context).session();
        require_handle("handle", handle);
        require_byte_count("byte_offset", byte_offset);
        require_byte_count("size", size);
        *buffer = new sylvite_buffer{session,
                                     std::make_shared<Buffer>(Buffer{handle, byte_offset, size})};
    });
}

void sylvite_buffer_destroy(sylvite_buffer *buffer) {
    if (buffer != nullptr && !buffer->session->gpu.is_inherited()) {
        // What the host's cache still held would later fall on the memory's next user.
        sylvite_buffer_unmap(buffer);
        delete buffer;
    }
}

int64_t sylvite_buffer_size(const sylvite_buffer *buffer) {
    return buffer != nullptr ? buffer->range->size : 0;
}

sylvite_status sylvite_buffer_write(sylvite_buffer *buffer, int64_t byte_offset, const void *data,
                                    int64_t size) {
    return guarded([&] {
        const sylvite_buffer &to = checked_transfer(buffer, byte_offset, data, size);
        to.session->write(*to.range, byte_offset, data, size);
    });
}

sylvite_status sylvite_buffer_read(sylvite_buffer *buffer, int64_t byte_offset, void *data,
                                   int64_t size) {
    return guarded([&] {
        const sylvite_buffer &from = checked_transfer(buffer, byte_offset, data, size);
        from.session->read(*from.range, byte_offset, data, size);
    });
}

sylvite_status sylvite_buffer_map(sylvite_buffer *buffer, void **data) {
    return guarded([&] {
        require_pointer("data", data);
        Session &session = *require_pointer("buffer", buffer).session;
        session.gpu.require_not_inherited();
        const Buffer &range = *buffer->range;
        if (range.mapped == nullptr) {
            fail(SYLVITE_UNSUPPORTED, "buffer cannot be mapped: %s; write and read it instead",
                 session.gpu.info.unified_memory != 0 ? "it is the application's own"
                                                      : "its device has no unified memory");
        }
        if (!buffer->is_mapped) {
            session.reclaim(range, 0, range.size);
        }
        buffer->is_mapped = true;
        *data = range.mapped;
    });
}

sylvite_status sylvite_buffer_unmap(sylvite_buffer *buffer) {
    if (buffer != nullptr && !buffer->is_mapped) {
        return SYLVITE_OK;
    }
    return guarded([&] {
        Session &session = *require_pointer("buffer", buffer).session;
        session.gpu.require_not_inherited();
        session.memory.flush(*buffer->range, 0, buffer->range->size);
        buffer->is_mapped = false;
    });
}

sylvite_status sylvite_vulkan_save_pipeline_cache(sylvite_context *context, void *data,
                                                  int64_t capacity, int64_t *size) {
    return guarded([&] {
        require_pointer("size", size);
        require_byte_count("capacity", capacity);
        if (capacity > 0) {
            require_pointer("data", static_cast<char *>(data));
        }
        const std::vector<char> saved =
            VulkanDevice::of("context", context).session()->gpu.pipeline_cache().save();
        *size = static_cast<int64_t>(saved.size());
        if (*size <= capacity) {
            std::memcpy(data, saved.data(), saved.size());
        }
    });
}

sylvite_status sylvite_vulkan_restore_pipeline_cache(sylvite_context *context, const void *data,
                                                     int64_t size, int32_t *restored) {
    return guarded([&] {
        require_byte_count("size", size);
        const auto *saved = static_cast<const char *>(data);
        if (size > 0) {
            require_pointer("data", saved);
        }
        const bool is_sound = VulkanDevice::of("context", context)
                                  .session()
                                  ->gpu.pipeline_cache()
                                  .restore(saved, size);
        if (restored != nullptr) {
            *restored = is_sound ? 1 : 0;
        }
    });
}

sylvite_status sylvite_vulkan_batch_create(sylvite_context *context, sylvite_context **batch) {
    return guarded([&] {
        require_pointer("batch", batch);
        *batch = new_batch(context, VK_NULL_HANDLE);
    });
}

sylvite_status sylvite_vulkan_batch_import(sylvite_context *context, VkCommandBuffer commands,
                                           sylvite_context **batch) {
    return guarded([&] {
        require_pointer("batch", batch);
        require_handle("commands", commands);
        *batch = new_batch(context, commands);
    });
}

sylvite_status sylvite_vulkan_batch_submit(sylvite_context *batch) {
    return use_own_batch(batch, &Recorder::submit);
}

sylvite_status sylvite_vulkan_batch_wait(sylvite_context *batch) {
    return use_own_batch(batch, &Recorder::wait);
}

sylvite_status sylvite_vulkan_batch_reset(sylvite_context *batch) {
    return guarded([&] {
        VulkanDevice::of("batch", batch).use_batch([](Recorder &recorder) { recorder.reset(); });
    });
}
