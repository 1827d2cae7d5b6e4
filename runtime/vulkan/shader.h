// How the runtime holds compiled GPU kernels.
#pragma once

#include <cstdint>
#include <vector>

#include "generators/device/interface.h"
#include "vulkan/shader_record.h"

namespace sylvite::internal::vulkan {

using Shader = sylvitek_shader;

// A row of the table of kernels; the build declares these in "kernels/UNIT.h". They are
// functions so that the tuner can put candidates in their place, as it does with the CPU's kernels.
using ShaderRow = const Shader *();

// The module for a device that has these of device::Trait.
std::vector<uint32_t> spirv_of(const Shader &shader, uint32_t traits);

}  // namespace sylvite::internal::vulkan
