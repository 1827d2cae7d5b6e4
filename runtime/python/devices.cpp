#include "python/devices.h"

#include <map>
#include <utility>
#include <vector>

#include "python/arguments.h"
#include "python/call.h"
#include "python/numpy_arrays.h"
#include "sylvite/vulkan.h"

namespace sylvite::python {
namespace {

using nb::handle;

// The GIL guards these. Contexts are never destroyed, since another thread may be using one, and
// since a driver may be gone by the time that static destructors run.
int32_t chosen_device = 0;
std::map<int32_t, sylvite_context *> contexts;

thread_local sylvite_context *open_batch = nullptr;

sylvite_context *context_of(int32_t device) {
    sylvite_context *&context = contexts[device];
    if (context == nullptr) {
        sylvite_vulkan_options options = sylvite_vulkan_defaults();
        options.device = device;
        check(sylvite_vulkan_context_create(&options, &context));
    }
    return context;
}

sylvite_context *vulkan_context() {
    return open_batch != nullptr ? open_batch : context_of(chosen_device);
}

std::vector<sylvite_vulkan_device_info> listed_devices(sylvite_status &status) {
    constexpr int32_t kMostDevices = 64;
    std::vector<sylvite_vulkan_device_info> devices(kMostDevices);
    int32_t count = 0;
    status = sylvite_vulkan_list_devices(devices.data(), kMostDevices, &count);
    devices.resize(std::min(count, kMostDevices));
    return devices;
}

sylvite_buffer *buffer_in(handle capsule) {
    return static_cast<sylvite_buffer *>(nb::cast<nb::capsule>(capsule).data());
}

nb::object allocate_buffer(handle size) {
    sylvite_buffer *buffer = nullptr;
    check(
        sylvite_buffer_create(context_of(chosen_device), integer<int64_t>("size", size), &buffer));
    return nb::capsule(buffer, [](void *owned) noexcept {
        sylvite_buffer_destroy(static_cast<sylvite_buffer *>(owned));
    });
}

nb::object devices() {
    sylvite_status status = SYLVITE_OK;
    nb::list described;
    for (const sylvite_vulkan_device_info &device : listed_devices(status)) {
        described.append(nb::make_tuple(nb::str(device.name), device.type, device.memory_bytes,
                                        device.features));
    }
    check(status);
    return std::move(described);
}

nb::object set_device(handle index) {
    const auto device = integer<int32_t>("index", index);
    context_of(device);
    chosen_device = device;
    return nb::none();
}

nb::object save_pipeline_cache() {
    std::vector<char> saved;
    int64_t size = 0;
    do {
        saved.resize(size);
        check(sylvite_vulkan_save_pipeline_cache(context_of(chosen_device), saved.data(), size,
                                                 &size));
    } while (static_cast<size_t>(size) > saved.size());
    return nb::bytes(saved.data(), size);
}

nb::object restore_pipeline_cache(handle saved) {
    const auto bytes = nb::cast<nb::bytes>(saved);
    int32_t restored = 0;
    check(sylvite_vulkan_restore_pipeline_cache(context_of(chosen_device), bytes.data(),
                                                static_cast<int64_t>(bytes.size()), &restored));
    return nb::bool_(restored != 0);
}

// `bytes` is a contiguous vector of uint8.
template <bool ToDevice> nb::object transfer(handle capsule, handle offset, handle bytes) {
    const sylvite_tensor host = borrow("bytes", bytes).view;
    const auto byte_offset = integer<int64_t>("offset", offset);
    sylvite_buffer *buffer = buffer_in(capsule);
    call_without_gil(Runs::kOnDevice, [&] {
        return ToDevice ? sylvite_buffer_write(buffer, byte_offset, host.data, host.shape[0])
                        : sylvite_buffer_read(buffer, byte_offset, host.data, host.shape[0]);
    });
    return nb::none();
}

sylvite_context *batch_in(handle capsule) {
    return static_cast<sylvite_context *>(nb::cast<nb::capsule>(capsule).data());
}

// On the open batch's device, if there is one.
nb::object create_batch() {
    sylvite_context *batch = nullptr;
    check(sylvite_vulkan_batch_create(vulkan_context(), &batch));
    return nb::capsule(batch, [](void *owned) noexcept {
        sylvite_context_destroy(static_cast<sylvite_context *>(owned));
    });
}

// The caller keeps the batch alive until it records into another, or into None.
nb::object record_into(handle batch) {
    open_batch = batch.is_none() ? nullptr : batch_in(batch);
    return nb::none();
}

nb::object run_batches(handle batches) {
    for (const auto step : {sylvite_vulkan_batch_submit, sylvite_vulkan_batch_wait}) {
        for (const handle batch : batches) {
            call(0, step, batch_in(batch));
        }
    }
    return nb::none();
}

// An empty ndarray with the array's element type.
Array prototype_of(const char *name, handle array, Elements elements) {
    return borrow_ndarray(name, array.attr("_prototype"), Access::kRead, elements);
}

}  // namespace

sylvite_context *context_for(handle device) {
    if (choice("device", device, {"cpu", "vulkan"}) == 0) {
        return nullptr;
    }
    return vulkan_context();
}

nb::object vulkan_device_name() {
    sylvite_vulkan_device_info open{};
    if (sylvite_vulkan_get_device_info(contexts[chosen_device], &open) == SYLVITE_OK) {
        return nb::str(open.name);
    }
    sylvite_status status = SYLVITE_OK;
    const auto listed = listed_devices(status);
    return listed.empty() ? nb::none() : nb::object(nb::str(listed.at(chosen_device).name));
}

bool is_vulkan_array(handle object) { return nb::hasattr(object.type(), "_sylvite_storage"); }

Array borrow_vulkan_array(const char *name, handle object, Access access, Elements elements) {
    const nb::object storage = object.attr("_sylvite_storage");
    if (access == Access::kRead) {
        storage.attr("require_contents")(name);
    }
    Array array = prototype_of(name, object, elements);
    array.owner = nb::borrow(object);
    array.kind = Kind::kVulkan;
    sylvite_tensor &view = array.view;
    view.data = nullptr;
    view.buffer = buffer_in(nb::getattr(storage, "buffer"));
    view.byte_offset = integer<int64_t>(name, object.attr("_byte_offset"));
    const auto shape = nb::cast<nb::tuple>(object.attr("_shape"));
    const auto steps = nb::cast<nb::tuple>(object.attr("_steps"));
    view.rank = static_cast<int32_t>(shape.size());
    require_supported_rank(name, view.rank);
    for (int axis = 0; axis < view.rank; ++axis) {
        view.shape[axis] = integer<int64_t>(name, shape[axis]);
        view.strides[axis] = integer<int64_t>(name, steps[axis]);
    }
    return array;
}

Array allocate_vulkan_array(const Array &like, const sylvite_tensor &description) {
    sylvite_tensor nothing{};
    nothing.dtype = description.dtype;
    nothing.rank = 1;
    const Array typed = allocate_ndarray(prototype_of("x", like.owner, Elements::kWords), nothing);
    nb::list shape;
    nb::list steps;
    for (int axis = 0; axis < description.rank; ++axis) {
        shape.append(description.shape[axis]);
        steps.append(description.strides[axis]);
    }
    const nb::object made = like.owner.attr("_allocate")(typed.owner.attr("dtype"), shape, steps);
    mark_vulkan_array_written(made);
    return borrow_vulkan_array("out", made, Access::kWrite, Elements::kWords);
}

void mark_vulkan_array_written(handle object) {
    object.attr("_sylvite_storage").attr("mark_written")();
}

void define_vulkan_functions(nb::module_ &module) {
    define(module, "vulkan_devices", devices);
    define(module, "vulkan_set_device", set_device);
    define(module, "vulkan_save_pipeline_cache", save_pipeline_cache);
    define(module, "vulkan_restore_pipeline_cache", restore_pipeline_cache);
    define(module, "vulkan_allocate", allocate_buffer);
    define(module, "vulkan_write", transfer<true>);
    define(module, "vulkan_read", transfer<false>);
    define(module, "vulkan_create_batch", create_batch);
    define(module, "vulkan_record_into", record_into);
    define(module, "vulkan_run_batches", run_batches);
}

}  // namespace sylvite::python
