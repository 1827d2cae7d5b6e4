// The CPU's kernels for the stages of a unit's recipes. Stages that compute the same share one.
#pragma once

#include <map>
#include <set>
#include <string>

#include "generators/compile/table.h"
#include "generators/recipe/emit.h"

namespace sylvite::families {

class CpuKernels {
public:
    explicit CpuKernels(compile::Table &table) : table_(table) {}

    void add_settings(const recipe::detail::Signature &signature);

    // Adds the stage's rows to the table, unless an equal stage has.
    recipe::detail::StageKernels kernels_of(const recipe::detail::Signature &signature,
                                            const recipe::detail::Program &program,
                                            const recipe::detail::Stage &stage);

private:
    compile::Table &table_;
    std::map<std::string, std::string> names_by_content_;
    std::set<std::string> names_;
};

}  // namespace sylvite::families
