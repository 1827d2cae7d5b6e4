// The one schedule of the GPU kernels: a group is a workgroup and a lane is a thread in it. How
// many items a thread takes, and along which dimension, is chosen by the runtime for each call.
#pragma once

#include "generators/device/kernel.h"

namespace sylvite::schedules {

inline void schedule_workgroups(algorithms::gpu::Kernel &kernel) {
    using algorithms::gpu::Stage;
    using Halide::MemoryType;
    const Halide::RVar lane = kernel.work.y;
    const Halide::RVar group = kernel.work.z;
    kernel.output.output_buffer().dim(0).set_min(0);
    kernel.output.update().allow_race_conditions().gpu_blocks(group).gpu_threads(lane);

    for (Stage &stage : kernel.stages) {
        stage.func.bound_storage(kernel.item, stage.most_items);
        // Stack is a thread's own memory. Register would insist on constant loop bounds.
        stage.func.store_in(stage.readers == Stage::kWorkgroup ? MemoryType::GPUShared
                                                               : MemoryType::Stack);
        if (stage.readers == Stage::kWorkgroup) {
            stage.func.reorder_storage(kernel.lane, kernel.item);  // A warp meets every bank once.
        }
        if (stage.readers == Stage::kNextStep) {
            stage.func.compute_at(kernel.output, lane);
            continue;
        }
        stage.func.compute_at(kernel.output, group).gpu_threads(kernel.lane);
        if (stage.func.has_update_definition()) {
            stage.func.update().gpu_threads(kernel.lane);
        }
    }
}

}  // namespace sylvite::schedules
