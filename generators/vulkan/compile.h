// From a scheduled pipeline to the source text of a runtime/vulkan/shader.h Shader. Only Halide's
// SPIR-V is kept: its host code would need Halide's runtime.
#pragma once

#include <Halide.h>

#include <ostream>
#include <string>

namespace sylvite::shaders {

Halide::Target vulkan_target();

void write_shader(std::ostream &source, const std::string &name, const Halide::Func &output);

}  // namespace sylvite::shaders
