// The last lowering pass of a GPU kernel, and the one place that works around Halide's SPIR-V back
// end.
#pragma once

#include <Halide.h>

namespace sylvite::shaders {

Halide::Internal::Stmt lower_for_spirv(const Halide::Internal::Stmt &pipeline);

}  // namespace sylvite::shaders
