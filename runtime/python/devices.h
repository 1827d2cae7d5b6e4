// The one place where the `device` argument becomes a context.
#pragma once

#include "python/arguments.h"

namespace sylvite::python {

inline sylvite_context *context_for(nb::handle device) {
    if (choice("device", device, {"cpu", "vulkan"}) == 0) {
        return nullptr;
    }
    raise(PyExc_RuntimeError, "device is %R, but this build has no Vulkan back end", device.ptr());
}

// The name of the device that device="vulkan" uses, or None.
inline nb::object vulkan_device_name() { return nb::none(); }

}  // namespace sylvite::python
