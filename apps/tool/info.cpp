#include <fmt/core.h>

#include "commands.h"
#include "sylvite/vulkan.hpp"

namespace sylvite::tool {

void run_info() {
    fmt::print("version: {}\nisa: {}\nthreads: {}\n", version(), sylvite_isa_name(get_isa()),
               get_num_threads());
    std::vector<vulkan::DeviceInfo> devices;
    std::string reason = "no device";
    try {
        devices = vulkan::list_devices();
    } catch (const Error &error) {
        reason = error.what();
    }
    fmt::print("vulkan: {}\n", devices.empty() ? "none (" + reason + ")" : devices[0].name);
    for (size_t i = 1; i < devices.size(); ++i) {
        fmt::print("vulkan:{}: {}\n", i, devices[i].name);
    }
}

}  // namespace sylvite::tool
