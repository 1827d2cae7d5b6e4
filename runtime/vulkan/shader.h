// A compiled kernel, as generators/vulkan/compile.cpp writes it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "generators/device/interface.h"

namespace sylvite::internal::vulkan {

struct Shader {
    const char *name;
    const uint8_t *code;  // The words of its SPIR-V, in LEB128.
    uint32_t code_bytes;
    uint32_t constants_used;  // Bit i for word i of device::Constants.
    uint32_t push_count;
    std::array<uint8_t, device::kMaxPushWords> pushed;  // Words of device::Arguments, in order.

    [[nodiscard]] std::vector<uint32_t> spirv() const;
};

}  // namespace sylvite::internal::vulkan
