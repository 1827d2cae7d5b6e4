// Turns the SPIR-V that Halide emits into what Sylvite's Vulkan runtime dispatches.
#pragma once

#include <cstdint>
#include <vector>

namespace sylvite::shaders {

// Halide's back end cannot emit these instructions, so lowering.cpp calls a GLSL function that no
// kernel needs in the place of each, and rewrite_spirv puts the real instruction there.
constexpr const char *kFmaStandIn = "mix";
constexpr const char *kMultiplyHighStandIn = "atan2_f32";
constexpr const char *kWidenHalfStandIn = "sinh_f32";
constexpr const char *kNarrowHalfStandIn = "cosh_f32";

// Where the value of one of the shader's scalars comes from.
struct ScalarSource {
    bool specialised;  // A specialisation constant rather than a push constant.
    uint32_t word;     // Its index in device::Constants or device::Arguments.
};

struct ShaderInterface {
    std::vector<ScalarSource> scalars;  // In the order of Halide's uniform block.
    std::vector<uint32_t> operands;     // The operand behind each buffer, in Halide's order.
    bool is_autoscheduled = false;      // Then its loops may be long, and it may read its output.
};

// Moves the scalars from a uniform buffer to push constants (in order) and specialisation
// constants, binds operand i at i, forbids reassociation, and asks for loops to be unrolled.
std::vector<uint32_t> rewrite_spirv(const std::vector<uint32_t> &module,
                                    const ShaderInterface &interface);

}  // namespace sylvite::shaders
