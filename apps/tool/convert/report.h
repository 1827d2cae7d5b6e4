// Tells what a conversion did and what it cost.
#pragma once

#include <cstdint>
#include <string>

#include "convert/plan.h"
#include "io/output_file.h"

namespace sylvite::tool {

// Of the files that hold the tensors.
struct FileSizes {
    uint64_t before = 0;
    uint64_t after = 0;
};

// The sizes and the tensors that lost most, for a person.
std::string summary(const Plan &plan, const FileSizes &sizes);

// Every tensor's loss, as JSON.
void write_report(const Plan &plan, const FileSizes &sizes, OutputFile &file);

}  // namespace sylvite::tool
