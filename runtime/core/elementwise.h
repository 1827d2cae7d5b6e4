// Runs a one-dimensional dense kernel over tensors of any shape and strides.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "core/call.h"
#include "core/function_ref.h"
#include "core/loop_nest.h"
#include "core/tensor.h"

namespace sylvite::internal {

// Elementwise kernels are never given fewer elements, so they end by redoing a whole vector group
// and need no scalar tail. schedules/cpu/elementwise.h holds the same limit.
inline constexpr int kShortestRun = 64;

using RunFunction = FunctionRef<void(int32_t count, const Pointers &operands)>;

// `operands` are the output and then up to two inputs that broadcast to it. `run` is called,
// perhaps on several threads at once, with dense runs in which the output aliases no input. Short
// runs are padded with copies of one of their elements. `element_cost` is as in parallel_ranges.
void map_elements(Call &call, std::initializer_list<const Tensor *> operands, int64_t element_cost,
                  RunFunction run);

}  // namespace sylvite::internal
