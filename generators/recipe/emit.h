// Writes an operation as C: the tables of runtime/families/operation.h, and its function.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "generators/compile/table.h"
#include "generators/recipe/program.h"

namespace sylvite::recipe::detail {

// Names of rows in the table of kernels; empty for none.
struct StageKernels {
    std::string map, rows, columns, chain;
};
using KernelsOf = std::function<StageKernels(const Program &, const Stage &)>;

// Declarations that C and C++ both read.
inline std::string c_linkage(const std::string &declarations) {
    return "#ifdef __cplusplus\nextern \"C\" {\n#endif\n" + declarations +
           "#ifdef __cplusplus\n}\n#endif\n";
}

// Every unit defines sylvitek_operations_UNIT, which ends with NULL.
void add_operation_list(compile::Table &table, const std::vector<std::string> &names);

// The options struct, its defaults and the function, for an operation with no hand-written header.
std::string c_declarations(const Signature &signature);

// Defines the static sylvitek_stage `name`, which is the program's only one.
std::string c_only_stage(const std::string &name, const Program &program,
                         const StageKernels &kernels);

// Defines sylvitek_operation_NAME and the function. `vulkan` is the C expression for that field.
std::string c_definitions(const Signature &signature, const std::vector<Program> &programs,
                          const KernelsOf &kernels_of, const std::string &vulkan);

}  // namespace sylvite::recipe::detail
