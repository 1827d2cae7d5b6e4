// The `device` argument, and arrays that live on a Vulkan device.
#pragma once

#include "python/array.h"

namespace sylvite::python {

// For "vulkan", the calling thread's open batch if it has one.
sylvite_context *context_for(nb::handle device);

// The name of the device that device="vulkan" uses, or None.
nb::object vulkan_device_name();

// A sylvite.vulkan.Array.
bool is_vulkan_array(nb::handle object);
Array borrow_vulkan_array(const char *name, nb::handle object, Access access, Elements elements);
Array allocate_vulkan_array(const Array &like, const sylvite_tensor &description);
void mark_vulkan_array_written(nb::handle object);

// What sylvite/vulkan.py is built on.
void define_vulkan_functions(nb::module_ &module);

}  // namespace sylvite::python
