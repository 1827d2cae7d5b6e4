// Turns the SPIR-V that Halide emits into what Sylvite's Vulkan runtime dispatches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "generators/device/interface.h"

namespace sylvite::shaders {

// Halide's back end cannot emit these instructions, so lowering.cpp calls a GLSL function in a way
// that no kernel can in the place of each, and rewrite_spirv puts the real instruction there.
constexpr const char *kFmaStandIn = "mix";
constexpr const char *kMultiplyHighStandIn = "atan2_f32";
constexpr const char *kWidenHalfStandIn = "sinh_f32";
constexpr const char *kNarrowHalfStandIn = "cosh_f32";
constexpr const char *kRoughInverseStandIn = "tanh_f32";

// Where the value of one of the shader's scalars comes from.
struct ScalarSource {
    bool specialised;  // A specialisation constant rather than a push constant.
    uint32_t word;     // Its index in device::Constants or device::Arguments.
};

struct ShaderInterface {
    std::vector<ScalarSource> scalars;  // In the order of Halide's uniform block.
    std::vector<uint32_t> operands;     // The operand behind each buffer, in Halide's order.
    bool is_flexible = false;           // See device::kPushedCode.
};

constexpr uint32_t kLanesWord = offsetof(device::Constants, lanes) / sizeof(int32_t);
constexpr uint32_t kSharedPlacesWord = offsetof(device::Constants, shared_places) / sizeof(int32_t);

struct Spirv {
    std::vector<uint32_t> words;     // For every device, as generators/device/traits.h describes.
    std::vector<uint32_t> operands;  // The operand at each binding; those that it writes are first.
    uint32_t written_count = 0;
    uint32_t narrow_storage = 0;  // The traits that would spare it reaching elements through words.
    uint32_t shared_bytes = 0;
};

// Moves the scalars from a uniform buffer to push constants (in order) and specialisation
// constants, frees narrow integers of optional features, makes f32 arithmetic IEEE 754's, and asks
// for loops to be unrolled.
Spirv rewrite_spirv(const std::vector<uint32_t> &words, const ShaderInterface &interface);

}  // namespace sylvite::shaders
