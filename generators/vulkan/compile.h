// From a scheduled pipeline to the C source of a runtime/vulkan/shader_record.h record. Only
// Halide's SPIR-V is kept: its host code would need Halide's runtime.
#pragma once

#include <Halide.h>

#include <ostream>
#include <string>
#include <vector>

#include "generators/vulkan/spirv.h"

namespace sylvite::shaders {

Halide::Target vulkan_target();

// Where a call of halide_vulkan_run has the kernel's own arguments.
inline constexpr int kLaunchArguments = 10;

// One for each kernel, in the order of their launches.
std::vector<std::vector<uint32_t>> spirv_modules(const Halide::Module &module);

struct Compiled {
    Spirv spirv;
    uint32_t constants_used = 0;
    std::vector<uint32_t> pushed;
    int workgroup_size = 0;
    bool is_flexible = false;
};

Compiled compile_shader(const std::string &name, const Halide::Func &output);

struct Record {
    std::string name;
    Compiled shader;
    int items = 1;
    std::string portable;  // The variable of an earlier record, or empty.
};

inline constexpr const char *kRecordHeader = "#include \"vulkan/shader_record.h\"\n";

// Defines a static `variable`.
void write_record(std::ostream &source, const std::string &variable, const Record &record);

}  // namespace sylvite::shaders
