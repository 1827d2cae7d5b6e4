/* What the recipes of generators/operations/quantize.cpp take. Plain C, like their tables. */
#pragma once

#include "sylvite/convert.h"

enum { SYLVITEK_MX_BLOCK = 32 };

typedef struct sylvitek_block_options { /* NOLINT(modernize-use-using) */
    uint64_t struct_size;
    int32_t axis_count;
    int32_t axes[SYLVITE_MAX_RANK]; /* NOLINT(modernize-avoid-c-arrays) */
    sylvite_rounding rounding;
    uint64_t seed;
} sylvitek_block_options;
