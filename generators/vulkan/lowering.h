// The last lowering pass of a GPU kernel, and the one place that works around Halide's SPIR-V back
// end.
#pragma once

#include <Halide.h>

namespace sylvite::shaders {

// For any pipeline.
Halide::Internal::Stmt lower_for_spirv(const Halide::Internal::Stmt &pipeline);

// For one that schedules/vulkan/workgroups.h has laid out in workgroups of `lanes`.
Halide::Internal::Stmt lower_for_spirv(const Halide::Internal::Stmt &pipeline, int lanes);

// For a flexible kernel; place_steps() is a part of it.
Halide::Internal::Stmt lower_steps_for_spirv(const Halide::Internal::Stmt &pipeline, int lanes);
Halide::Internal::Stmt place_steps(const Halide::Internal::Stmt &pipeline);

}  // namespace sylvite::shaders
