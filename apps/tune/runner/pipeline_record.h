/* An autoscheduled GPU pipeline, as autoschedule_vulkan.cpp writes it in C. */
#pragma once

#include "vulkan/shader_record.h"

/* NOLINTBEGIN(modernize-avoid-c-arrays) */
struct sylvite_tune_dispatch {
    const struct sylvitek_shader *shader;
    uint32_t workgroups[3];
    int32_t buffer_count;
    /* The one that it writes comes first. The inputs count from 0, then the output, then scratch.
     */
    int32_t buffers[4];
};
/* NOLINTEND(modernize-avoid-c-arrays) */

struct sylvite_tune_pipeline {
    int32_t dispatch_count;
    const struct sylvite_tune_dispatch *dispatches;
    int32_t buffer_count;
    const int64_t *buffer_bytes;
};
