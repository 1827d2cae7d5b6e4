// The kinds of kernel that a stage can have on the CPU.
#pragma once

#include "generators/compile/table.h"
#include "generators/recipe/program.h"

namespace sylvite::families {

// What a row of the table builds from, long after the programs have gone.
struct Job {
    recipe::detail::Program program;
    recipe::detail::Stage stage;
    bool windows_have_strides;
    bool rarely_runs;
    int row_length;
};

using Build = compile::CpuPipeline(const Job &, const Halide::Target &, const compile::CpuKnobs &);

// They fill the fields of sylvitek_stage. The last is the `chain` of a map.
Build build_map, build_rows, build_columns, build_chain, build_chain_and_map;
// The `map` of a program's whole_rows.
Build build_whole_rows;
// The `map` and the `rows` of an operation with row_length().
Build build_short_map, build_short_maxima;

}  // namespace sylvite::families
