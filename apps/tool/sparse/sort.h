// `sylvite sort`.
#pragma once

#include "commands.h"
#include "sparse/sparse_file.h"

namespace sylvite::tool {

struct SortArguments {
    CooOptions options;
    bool coalesce = false;
};

// Equal indices keep the file's order, so the output is the same on any number of threads.
void sort_entries(SparseFile &file, const SortArguments &arguments, sylvite_context *context);

void run_sort(const Job &job, const SortArguments &arguments);

}  // namespace sylvite::tool
