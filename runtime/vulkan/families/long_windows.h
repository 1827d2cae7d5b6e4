// Window sums that no single launch takes: long ones, and those over more than two axes.
#pragma once

#include "vulkan/families/job.h"
#include "window/window_nest.h"

namespace sylvite::internal::vulkan {

// Both views have the axes of the nest, and may be the same if the windows slide. Unless `flag` is
// empty, nothing happens while it is lowered.
void record_window_sums(Work &work, const WindowNest &nest, const View &terms, const View &sums,
                        const View &flag);

// The same for a job that adds a row of its operand `lead` into operand 0. False, with nothing
// recorded, unless the first pass of the nest is a tree.
bool record_sums_by_rows(Work &work, const WindowNest &nest, const Job &job);

}  // namespace sylvite::internal::vulkan
