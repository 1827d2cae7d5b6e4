// How the runtime holds compiled GPU kernels.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "generators/device/interface.h"
#include "vulkan/shader_record.h"

namespace sylvite::internal::vulkan {

using Shader = sylvitek_shader;

// A row of the table of kernels; the build declares these in "kernels/UNIT.h". They are
// functions so that the tuner can put candidates in their place, as it does with the CPU's kernels.
using ShaderRow = const Shader *();

// What tells one pipeline of a shader from another: the Constants that it uses, and then a word for
// each argument of a flexible one.
using Specialisation = std::vector<uint32_t>;

using PushConstants = std::array<uint32_t, device::kMaxPushWords>;

// Overwrites `baked` with what the pipeline must know, and returns the rest. `scalars` are those of
// a family's shader.
PushConstants split_parameters(const Shader &shader, const device::Constants &constants,
                               const device::Arguments &arguments, const uint32_t *scalars,
                               Specialisation &baked);

// The module for a device that has these of device::Trait.
std::vector<uint32_t> spirv_of(const Shader &shader, uint32_t traits);

}  // namespace sylvite::internal::vulkan
