// Once its channel axis is split in two, a shuffle is a copy between two strided views.
#pragma once

#include "core/blocks.h"
#include "core/call.h"
#include "core/loop_nest.h"

namespace sylvite::internal {

// Adds the two loops that take the place of the channel axis, whose strides `channel` gives.
inline void append_transposition(Loops &loops, const Strides &channel,
                                 const ShuffleProblem &problem) {
    loops.push_back({problem.groups, {channel[0], channel[1] * problem.group_size}});
    loops.push_back({problem.group_size, {channel[0] * problem.groups, channel[1]}});
}

// Copies operand 1 of a nest to operand 0 with the shuffle kernel that suits their strides.
class PermutedCopy {
public:
    PermutedCopy(Call &call, const LoopNest &nest, int element_size);

    void run_on_threads(Call &call);

    // With both origins moved by these many bytes, which are whole elements.
    void run_at(int64_t to_offset, int64_t from_offset) const;

private:
    void run(LoopNest &nest) const;

    LoopNest nest_;  // Loop 0 is the run, loop 1 the groups and loop 2 the members.
    int unit_ = 1;   // The bytes in the kernel's element.
    int (*kernel_)(halide_buffer_t *, halide_buffer_t *);
};

}  // namespace sylvite::internal
