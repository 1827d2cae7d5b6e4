/* A compiled GPU kernel, as generators/vulkan/compile.cpp writes it. Plain C, like what is written.
 */
#pragma once

#include "families/operation.h"

struct sylvitek_shader {
    const char *name;
    const uint8_t *code; /* The words of its SPIR-V for all devices, in LEB128. */
    uint32_t code_bytes;
    uint32_t constants_used; /* Bit i for word i of device::Constants. */
    uint32_t push_count;
    const uint16_t *pushed; /* Words of device::Arguments and what follows them, in order. */
    int32_t workgroup_size;
    int32_t items; /* The knob: the most that a thread takes. */
    /* The same kernel for every device, if this one's workgroups are too large for some. */
    const struct sylvitek_shader *portable;
    uint32_t binding_count;
    uint32_t written_count;  /* Of the first bindings. */
    const uint8_t *operands; /* The operand at each binding. */
    uint32_t narrow_storage; /* The device::Trait of each width of narrow element in its buffers. */
    uint32_t shared_bytes;
    uint32_t is_flexible; /* See device::kPushedCode. Its workgroup size is only a wish. */
};

/* Sums and maxima that are taken together. */
struct sylvitek_pass {
    uint8_t count;
    uint8_t is_mirrored;
    uint32_t maxima; /* Bit i if number i is one. */
};

/* A shader made from a recipe. generators/device/form.h says how its operands are numbered. */
struct sylvitek_family_shader {
    const struct sylvitek_shader *(*row)(void);
    const struct sylvitek_pass *passes;
    uint8_t pass_count, ordinary_passes; /* The rest are the wide graph's. */
    uint8_t shared_values;               /* Of a row, which its threads share. */
    uint8_t left_count;                  /* Values of a row that it leaves for a sum over rows. */
    int8_t flag, left_values;            /* The operands that hold these, or -1. */
    uint8_t uses_index;
    uint32_t types[8]; /* Bit t for each sylvite_dtype t that the operand may have. */
};

struct sylvitek_program_shaders {
    const struct sylvitek_family_shader *main; /* NULL if another program stands in. */
    /* NULL, or takes rows: the sums over rows, or the long windows of a recipe that is one sum. */
    const struct sylvitek_family_shader *second;
};
