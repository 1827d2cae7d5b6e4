#include "core/loop_nest.h"

namespace sylvite::internal {

LoopNest nest_over(std::initializer_list<const Tensor *> operands) {
    const Tensor &first = **operands.begin();
    LoopNest nest;
    for (int axis = first.rank() - 1; axis >= 0; --axis) {
        nest.loops.push_back({first.extent(axis), {}});
    }
    int operand = 0;
    for (const Tensor *tensor : operands) {
        nest.origin[operand] = tensor->data();
        for (int level = 0; level < tensor->rank(); ++level) {
            nest.loops[level].stride[operand] = tensor->byte_stride(tensor->rank() - 1 - level);
        }
        ++operand;
    }
    return nest;
}

void fold(LoopNest &nest) {
    Loops &loops = nest.loops;
    for (Loop &loop : loops) {
        if (loop.stride[0] < 0) {
            nest.origin = advanced(nest.origin, loop, loop.extent - 1);
            for (int64_t &stride : loop.stride) {
                stride = -stride;
            }
        }
    }
    loops.sort([](const Loop &a, const Loop &b) { return a.stride[0] < b.stride[0]; });
    merge_neighbours(loops);
}

void merge_neighbours(Loops &loops) {
    int kept = 0;
    for (const Loop &loop : loops) {
        if (loop.extent == 1) {
            continue;
        }
        if (kept > 0 && continues(loops[kept - 1], loop)) {
            loops[kept - 1].extent *= loop.extent;
        } else {
            loops[kept++] = loop;
        }
    }
    loops.truncate(kept);
}

}  // namespace sylvite::internal
