/* An operation as the build describes it: its signature, and the programs made from its recipe.
 * Plain C, like the source that generators/recipe/emit.cpp writes. The checks, the families,
 * Python, the tool and the tuner all read this, so that a name or a default stands once. */
#pragma once

#include <stddef.h> /* NOLINT(modernize-deprecated-headers) */

#include "core/records.h"
#include "sylvite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Changes with anything in this file or in how kernels are called. A library of users' operations
 * runs only on a runtime of the layout that it was built with. */
enum { SYLVITEK_LAYOUT = 1 };

enum {
    SYLVITEK_MOST_OPERANDS = 7,
    SYLVITEK_FIRST_PLANE = 8, /* Slots from here on hold what one stage leaves for a later one. */
    SYLVITEK_MOST_PLANES = 24,
    SYLVITEK_MOST_PORTS = 16,
    SYLVITEK_MOST_SCALARS = 96,
    SYLVITEK_LARGEST_OPTIONS = 1024 /* Bytes. */
};

/* ---- The signature ---- */

enum sylvitek_family { SYLVITEK_MAP, SYLVITEK_ALONG_AXES, SYLVITEK_WINDOW, SYLVITEK_SPECIAL };

enum sylvitek_shape {
    SYLVITEK_WHOLE,      /* That of the leading input, or that all inputs broadcast to. */
    SYLVITEK_BROADCASTS, /* To the whole. */
    SYLVITEK_OVER_AXES,  /* The extents of the summed axes, in the tensor's order. */
    SYLVITEK_ALONG_AXIS, /* Rank 1, along the axis that `axis_option` names. */
    SYLVITEK_PER_ROW,    /* The whole, with extent 1 along the summed axes. */
    SYLVITEK_PER_WINDOW  /* One element for each strided window. */
};

/* Values of `type_of` that are no operand. */
enum { SYLVITEK_OWN_TYPE = -1, SYLVITEK_ARITHMETIC_TYPE = -2 };

struct sylvitek_operand {
    const char *name; /* An option of the same name shares its keyword: a number or a tensor. */
    const char *doc;
    uint8_t is_output;
    uint8_t optional;        /* An optional output is absent if operand `type_of` is. */
    uint8_t keyword_only;    /* In Python. */
    uint8_t type_positional; /* Python requires this output's type, by position. */
    uint8_t shape;
    int8_t axis_option;
    int8_t type_of; /* The operand whose type it has. */
    uint32_t types; /* Bit t for each sylvite_dtype t that it may have. */
    int32_t field;  /* If not 0, the offset of its pointer in the options struct. */
    double if_absent;
    uint8_t in_pairs; /* A byte holds two elements of the last axis. */
};

enum sylvitek_option_kind {
    SYLVITEK_REAL,    /* double */
    SYLVITEK_INTEGER, /* int64_t */
    SYLVITEK_FLAG,    /* int32_t */
    SYLVITEK_CHOICE,  /* int32_t: an index in `choices`. */
    SYLVITEK_AXIS,    /* int32_t */
    SYLVITEK_AXES,    /* int32_t[SYLVITE_MAX_RANK], and an int32_t at `count_field`. */
    SYLVITEK_LIST     /* int64_t[SYLVITE_MAX_RANK], likewise. An operation's lists share a count. */
};

enum sylvitek_rule { SYLVITEK_ANY, SYLVITEK_FINITE, SYLVITEK_NOT_NEGATIVE, SYLVITEK_POSITIVE };

struct sylvitek_option {
    const char *name;
    const char *doc;
    uint8_t kind;
    uint8_t rule;                     /* Of a real. */
    uint8_t required;                 /* Outside C. */
    uint8_t positional;               /* In Python, after the inputs that are not optional. */
    uint8_t none_default;             /* Python spells the default None. */
    uint8_t is_unsigned;              /* An integer whose bits are those of a uint64_t. */
    int8_t needed_by, needing_choice; /* That option's choice refuses None here; or -1. */
    int32_t field, count_field;       /* Offsets in the options struct. */
    int64_t least, most;              /* Of an integer. */
    const char *const *choices;       /* Ends with NULL. */
};

struct sylvitek_field {
    uint32_t offset, size;
};

/* ---- Programs ---- */

/* One step of the arithmetic on options; families/scalar_steps.h has their meanings. */
struct sylvitek_scalar {
    uint8_t step;
    uint8_t type;  /* In which kernels take it: the type of arithmetic, SYLVITE_BOOL or _U32. */
    uint8_t in[3]; /* Earlier steps, or an option. */
    double constant;
};

/* How a port's values may vary along the innermost loop of a kernel. All the ports of one role are
 * dense there or else, unless they are elements, all constant. */
enum sylvitek_role { SYLVITEK_ELEMENT, SYLVITEK_VECTOR, SYLVITEK_ROW };

/* A buffer that a kernel reads or writes. */
struct sylvitek_port {
    uint8_t slot; /* An operand, or a plane. */
    uint8_t type;
    uint8_t role;
    uint8_t is_maximum; /* Of a reduction's output; otherwise it is a sum. */
    uint8_t in_pairs;   /* As its operand, so the buffer is half as wide. */
};

enum sylvitek_stage_kind {
    SYLVITEK_ELEMENTS,      /* A map over the whole shape, or over the windows. */
    SYLVITEK_ROW_VALUES,    /* A map over the rows. */
    SYLVITEK_REDUCE,        /* Each row to sums and maxima. */
    SYLVITEK_CHECK_VECTORS, /* The same, to whether the row meets a vector that is out of range. */
    SYLVITEK_SUM_OVER_ROWS, /* As SYLVITEK_REDUCE, with rows and their elements exchanged. */
    SYLVITEK_WINDOW_SUM,    /* Of one input. */
    SYLVITEK_MIRRORED_WINDOW_SUM
};

/* A kernel takes the input ports, the scalars, the arguments in families/kernel_arguments.h, and
 * last the output ports. A window sum without kernels adds its input as it is. */
struct sylvitek_stage {
    uint8_t kind;
    uint8_t inputs, outputs, scalar_count;
    uint8_t uses_index;
    uint8_t takes_constants; /* If not, every port must be dense, except the rows of `rows`. */
    const struct sylvitek_port *ports;
    const uint8_t *scalars;
    const struct sylvitek_kernel *map;     /* Of a map. */
    const struct sylvitek_kernel *rows;    /* Reduces dense rows, or NULL if that is rare. */
    const struct sylvitek_kernel *columns; /* Reduces rows that lie side by side. */
    const struct sylvitek_kernel
        *chain; /* Adds short windows from left to right; a map's also maps. */
};

/* The value that a flag or a choice must have. */
struct sylvitek_fixed {
    uint8_t option, value;
};

/* The recipe for one combination of types. */
struct sylvitek_program {
    uint8_t arithmetic;                    /* SYLVITE_F32 or SYLVITE_F64. */
    uint8_t types[SYLVITEK_MOST_OPERANDS]; /* Of the operands, as its kernels take them. */
    uint8_t converts;                      /* Bit i: other types of operand i may be converted. */
    uint8_t stage_count, scalar_count, plane_count;
    uint8_t doubt; /* If not 0, the slot of a plane of bytes, set where `wide` must take over. */
    const struct sylvitek_stage *stages;
    const struct sylvitek_scalar *scalars;
    const struct sylvitek_program *wide; /* The same recipe with unbounded exponents, or NULL. */
    uint8_t fixed_count;
    const struct sylvitek_fixed *fixed;
    /* Along axes, if the stages need nothing but the operands' elements: all those operands and
     * scalars. Its `map`, if any, does every stage on dense rows of at most two parts, and after
     * the outputs takes a byte for each row. It sets that of a row in doubt, and leaves the row
     * alone. */
    const struct sylvitek_stage *whole_rows;
};

/* Where the shaders of an operation are. Both are NULL if it has none. */
struct sylvitek_shader_source {
    const char *name; /* Sylvite's own are found by it, so that only a device links them. */
    const struct sylvitek_program_shaders *programs;
};

/* The stage that converts between two types, one of them f32 or f64. */
typedef const struct sylvitek_stage *sylvitek_conversions(int from, int to);
SYLVITE_API sylvitek_conversions sylvitek_conversion;
SYLVITE_API sylvitek_conversions sylvitek_float_conversion; /* Only f16, bf16, f32 and f64. */

struct sylvitek_operation {
    uint32_t layout;
    uint8_t family;
    uint8_t operand_count, option_count, reserved_count, program_count, f64_rule_length;
    uint8_t lead;     /* The operand that decides the shape and the type of arithmetic. */
    uint8_t in_place; /* An output may be the same view as an input of its type. */
    uint8_t unlisted; /* It gets no Python function and no command by itself. */
    /* The options that the family reads, or -1. */
    int8_t axes_option, size_option, stride_option, lead_option, offset_option;
    uint8_t row_length; /* If not 0, rows are the last axis and have this length. */
    uint32_t options_size, first_options_size; /* 0 if it has no options struct. */

    const char *name;
    const char *doc;
    const char *form_of; /* "", or the function that runs it when given its further inputs. */
    const struct sylvitek_operand *operands; /* The inputs, then the outputs. */
    const struct sylvitek_option *options;
    const struct sylvitek_field *reserved;
    const void *defaults;

    const struct sylvitek_program *programs;
    const struct sylvitek_scalar *f64_rule; /* If its last step gives true, the CPU uses f64. */
    const struct sylvitek_setting *grain, *tiles;
    struct sylvitek_shader_source vulkan;

    /* Of a special operation, which keeps its own checks and kernels. */
    sylvite_status (*special)(sylvite_context *context, const sylvite_tensor *const *tensors,
                              const void *options);
    /* NULL, or what stands in for sylvitek_describe. */
    sylvite_status (*describe)(const sylvite_tensor *const *tensors, const void *options,
                               sylvite_tensor *outputs);
    sylvitek_conversions *conversions; /* Those of its operands' types, so that it links no more. */
};

/* A shared library of users' operations exports one of these, under the same name. */
struct sylvitek_library {
    uint32_t layout; /* First in every layout. */
    const char *name;
    const struct sylvitek_operation *const *const *units; /* Both levels end with NULL. */
};

/* ---- Running ---- */

/* `tensors` has one pointer for each operand: NULL if it is absent or lies in `options`. `options`
 * is the operation's own struct, or NULL. Generated functions call their family's form, so that a
 * program links only the families that it uses. */
#define SYLVITEK_RUNNER(name)                                                   \
    SYLVITE_API sylvite_status name(const struct sylvitek_operation *operation, \
                                    sylvite_context *context,                   \
                                    const sylvite_tensor *const *tensors, const void *options)
SYLVITEK_RUNNER(sylvitek_run);
SYLVITEK_RUNNER(sylvitek_run_map);
SYLVITEK_RUNNER(sylvitek_run_along_axes);
SYLVITEK_RUNNER(sylvitek_run_window);

/* Checks the inputs and options, and describes each output in `outputs`, in their order: with no
 * data, dense in the memory order of the leading input. An output that is absent gets dtype 0. One
 * whose type the caller chooses gets the leading input's if it may, and otherwise its first. */
SYLVITE_API sylvite_status sylvitek_describe(const struct sylvitek_operation *operation,
                                             const sylvite_tensor *const *tensors,
                                             const void *options, sylvite_tensor *outputs);

#ifdef __cplusplus
}
#endif
