// The table of kernels: what a file of generators/operations asks the build to compile.
//
// Each file is a unit. Linked with main.cpp it is a program, which writes
//   kernels/UNIT.h    declarations of the records, then Table::header
//   UNIT.c            the records of kernels and settings (runtime/core/records.h), then source
//   UNIT_vulkan.c     the records of shaders, then vulkan_source
//   UNIT_BUILD.o      the kernels of one variant
// Profiles, which the tuner writes, override the knobs that rows give here.
#pragma once

#include <Halide.h>

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "schedules/knobs.h"

namespace sylvite::compile {

using schedules::CpuKnobs;
using schedules::VulkanKnobs;

struct KnobsByVariant {
    KnobsByVariant(const CpuKnobs &all = {}) : baseline(all), avx2(all), avx512(all), neon(all) {}
    CpuKnobs baseline, avx2, avx512, neon;
};

// On Xeons a store to a line that was not requested ahead stalls the core. Zen 3 gains nothing.
inline KnobsByVariant with_prefetch(KnobsByVariant knobs = {}) {
    knobs.avx512.prefetch_bytes = 2048;
    return knobs;
}

// A scheduled pipeline. Its function takes `inputs` in this order, then the pipeline's outputs.
// It is compiled with strict_float and without assertions or Halide's runtime: it must not
// allocate on the heap or have a parallel loop.
struct CpuPipeline {
    Halide::Pipeline pipeline;
    std::vector<Halide::Argument> inputs;
};

// Instructions that only some processors with AVX-512 have.
enum class Extension : uint8_t {
    kNone,
    kVbmi,  // Byte permutes. The Target has AVX512_Cannonlake.
    kBf16   // vcvtne2ps2bf16. See has_bf16_instruction().
};

// The runtime sees it as `struct sylvitek_kernel sylvitek_NAME`.
struct CpuKernel {
    std::string name;
    KnobsByVariant knobs;
    std::function<CpuPipeline(const Halide::Target &, const CpuKnobs &)> build;

    bool converts_f16 = false;
    // It does no float arithmetic and has no 64-bit lanes, so it may use 32-bit Arm's NEON.
    bool moves_bits_only = false;
    // It rarely runs: it is built once, for the lowest variant (on x86, a Target without FMA).
    bool cold = false;
    // The avx512 variant is built a second time with this, and chosen where the processor has it.
    Extension extension = Extension::kNone;
    // kernels/UNIT.h also has it as kernels::NAME, whose function takes its arguments directly.
    bool typed = false;
    // If any variants are named, the others' code is null.
    std::set<std::string> only_for = {};
};

// The runtime sees it as `const struct sylvitek_shader *sylvitek_NAME_vulkan(void)`, and in C++ as
// vulkan::shaders::NAME.
struct Shader {
    std::string name;
    VulkanKnobs knobs;
    // The scheduled output. Above kPortableWorkgroup it is called again, for that size.
    std::function<Halide::Func(const VulkanKnobs &)> build;
    bool has_items = true;  // Whether its launch heeds the knob `items`.
};

// Tunable numbers by which the runtime cuts and shares work: `struct sylvitek_setting
// sylvitek_NAME`. OPERATION_grain has grain_bytes; OPERATION_tiles has tile_bytes and band_bytes.
struct Setting {
    std::string name;
    std::map<std::string, int> knobs;
};

// A few microseconds of work: several times what handing a task to a spinning worker costs.
inline Setting default_grain(const std::string &operation) {
    return {operation + "_grain", {{"grain_bytes", 196608}}};
}

// Filling it must be cheap, as each run does so; the work belongs in `build`. An exception from
// either ends the build with its message.
struct Table {
    std::string unit;     // The file's name without its extension.
    std::string library;  // The NAME of sylvite_add_operations, or empty in Sylvite's own build.
    bool vulkan = true;   // If not, `shaders` and `vulkan_source` are dropped.

    std::vector<CpuKernel> kernels;
    std::vector<Shader> shaders;
    std::vector<Setting> settings;
    std::vector<std::string> operations;  // The names for sylvitek_operations_UNIT.
    std::string listed_shaders;  // Initialisers, each with its comma, for sylvitek_shaders_UNIT.

    // C text. The first three may include the runtime's headers, as "core/records.h".
    std::string header;
    std::string source;
    std::string vulkan_source;  // Its own object: a program that never names it links no shader.
    std::string public_header;  // For sylvite_add_operations(NAME): a part of NAME.h.
};

// At namespace scope, `const Rows rows(add_rows);` has the driver call add_rows(table). Calls come
// after main() has started, in the order of construction.
struct Rows {
    explicit Rows(std::function<void(Table &)> add);
};

// Makes those calls, and checks the rows' names.
void fill(Table &table);

// A typed row whose pipeline comes from a registered Halide::Generator, which has the knobs among
// its GeneratorParams.
CpuKernel generator_kernel(const std::string &name, const std::string &generator,
                           const Halide::GeneratorParamsMap &parameters = {},
                           const KnobsByVariant &knobs = {});

}  // namespace sylvite::compile
