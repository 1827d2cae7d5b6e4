// The C++17 form of sylvite/vulkan.h, which documents it.
#ifndef SYLVITE_VULKAN_HPP
#define SYLVITE_VULKAN_HPP

#include <vector>

#include "sylvite/sylvite.hpp"
#include "sylvite/vulkan.h"

namespace sylvite::vulkan {

using DeviceInfo = sylvite_vulkan_device_info;

inline std::vector<DeviceInfo> list_devices() {
    int32_t count = 0;
    check(sylvite_vulkan_list_devices(nullptr, 0, &count));
    std::vector<DeviceInfo> devices(count);
    check(sylvite_vulkan_list_devices(devices.data(), count, &count));
    devices.resize(std::min<size_t>(count, devices.size()));
    return devices;
}

inline Context create_context(int32_t device = 0) {
    sylvite_vulkan_options options = sylvite_vulkan_defaults();
    options.device = device;
    sylvite_context *created = nullptr;
    check(sylvite_vulkan_context_create(&options, &created));
    return Context(created);
}

inline DeviceInfo get_device_info(sylvite_context *context) {
    DeviceInfo info{};
    check(sylvite_vulkan_get_device_info(context, &info));
    return info;
}

inline std::vector<char> save_pipeline_cache(sylvite_context *context) {
    std::vector<char> saved;
    for (int64_t size = 0;;) {
        const auto capacity = static_cast<int64_t>(saved.size());
        check(sylvite_vulkan_save_pipeline_cache(context, saved.data(), capacity, &size));
        saved.resize(size);
        if (size <= capacity) {
            return saved;
        }
    }
}

// False if the cache was stale or damaged, and so ignored.
inline bool restore_pipeline_cache(sylvite_context *context, const void *data, int64_t size) {
    int32_t restored = 0;
    check(sylvite_vulkan_restore_pipeline_cache(context, data, size, &restored));
    return restored != 0;
}

class Buffer {
public:
    Buffer(sylvite_context *context, int64_t size) {
        sylvite_buffer *created = nullptr;
        check(sylvite_buffer_create(context, size, &created));
        handle_.reset(created);
    }
    // Takes ownership of a buffer made through the C interface.
    explicit Buffer(sylvite_buffer *owned) noexcept : handle_(owned) {}

    operator sylvite_buffer *() const noexcept { return handle_.get(); }
    [[nodiscard]] int64_t size() const noexcept { return sylvite_buffer_size(*this); }

    void write(const void *data, int64_t size, int64_t byte_offset = 0) const {
        check(sylvite_buffer_write(*this, byte_offset, data, size));
    }
    void read(void *data, int64_t size, int64_t byte_offset = 0) const {
        check(sylvite_buffer_read(*this, byte_offset, data, size));
    }

    template <class Element = void> [[nodiscard]] Element *map() const {
        void *data = nullptr;
        check(sylvite_buffer_map(*this, &data));
        return static_cast<Element *>(data);
    }
    void unmap() const { check(sylvite_buffer_unmap(*this)); }

    // Row-major if no strides are given.
    [[nodiscard]] Tensor view(sylvite_dtype dtype, Extents shape, Extents strides = {},
                              int64_t byte_offset = 0) const {
        Tensor tensor = sylvite::view(nullptr, dtype, shape, strides);
        tensor.buffer = *this;
        tensor.byte_offset = byte_offset;
        return tensor;
    }

private:
    struct Destroy {
        void operator()(sylvite_buffer *buffer) const noexcept { sylvite_buffer_destroy(buffer); }
    };
    std::unique_ptr<sylvite_buffer, Destroy> handle_;
};

// Pass it to operations as their context.
class Batch : public Context {
public:
    explicit Batch(sylvite_context *context) : Context(create(context)) {}

    void submit() const { check(sylvite_vulkan_batch_submit(*this)); }
    void wait() const { check(sylvite_vulkan_batch_wait(*this)); }
    void reset() const { check(sylvite_vulkan_batch_reset(*this)); }

private:
    static sylvite_context *create(sylvite_context *context) {
        sylvite_context *created = nullptr;
        check(sylvite_vulkan_batch_create(context, &created));
        return created;
    }
};

}  // namespace sylvite::vulkan

#endif
