// The schedule of the families' shaders: every step is taken by all threads of a workgroup. The
// runtime chooses for each call how many threads there are, and how many elements each holds.
#pragma once

#include "generators/families/gpu/workgroup.h"
#include "schedules/knobs.h"

namespace sylvite::schedules {

inline void schedule_steps(families::gpu::Workgroup &group) {
    group.output.output_buffer().dim(0).set_min(0);
    group.output.update()
        .allow_race_conditions()
        .gpu_blocks(group.work.y)
        .gpu_threads(group.work.x);
    for (families::gpu::Workgroup::Step &step : group.steps) {
        // generators/vulkan moves the shared ones to the workgroup's memory.
        step.func.compute_at(group.output, group.work.y)
            .store_in(Halide::MemoryType::Stack)
            .bound(group.item, 0, step.size);
        if (!step.is_shared) {
            step.func.bound(group.lane, 0, device::kMostLanes);
        }
        for (int update = 0; update < step.func.num_update_definitions(); ++update) {
            step.func.update(update)
                .allow_race_conditions()
                .gpu_threads(step.lanes[update])
                .never_partition_all();
        }
    }
}

// `items` counts the elements of a thread.
inline VulkanKnobs map_shader_knobs() { return {128, 16}; }
inline VulkanKnobs window_shader_knobs() { return {256, 8}; }
inline VulkanKnobs row_shader_knobs() { return {256, 32}; }

}  // namespace sylvite::schedules
