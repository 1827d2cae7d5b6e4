/* A compiled GPU kernel, as generators/vulkan/compile.cpp writes it. Plain C, like what is written.
 */
#pragma once

#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

struct sylvitek_shader {
    const char *name;
    const uint8_t *code; /* The words of its SPIR-V for all devices, in LEB128. */
    uint32_t code_bytes;
    uint32_t constants_used; /* Bit i for word i of device::Constants. */
    uint32_t push_count;
    const uint8_t *pushed; /* Words of device::Arguments, in order. */
    int32_t workgroup_size;
    int32_t items; /* The knob: the most that a thread takes. */
    /* The same kernel for every device, if this one's workgroups are too large for some. */
    const struct sylvitek_shader *portable;
    uint32_t binding_count;
    uint32_t written_count;  /* Of the first bindings. */
    const uint8_t *operands; /* The operand at each binding. */
    uint32_t narrow_storage; /* The device::Trait of each width of narrow element in its buffers. */
    uint32_t shared_bytes;
};
