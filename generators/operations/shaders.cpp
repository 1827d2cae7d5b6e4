// The shaders that no recipe yields.
#include "generators/compile/table.h"
#include "generators/device/elementwise.h"
#include "generators/device/probe.h"
#include "generators/device/shuffle.h"
#include "generators/vulkan/compile.h"
#include "schedules/vulkan/workgroups.h"

namespace sylvite::generators {
namespace {

using namespace algorithms;
using compile::Table;

// The most items that a thread takes.
constexpr int kNoItems = 0;
constexpr int kComputes = 4;
constexpr int kStreams = 8;

// The shader `define(blank kernel, arguments...)`.
template <class Define, class... Arguments>
void add(Table &table, const std::string &name, int items, Define define, Arguments... arguments) {
    const auto build = [=](const compile::VulkanKnobs &knobs) {
        gpu::Kernel kernel = define(gpu::Kernel(knobs.workgroup_size), arguments...);
        schedules::schedule_workgroups(kernel);
        return kernel.output;
    };
    compile::VulkanKnobs knobs;
    knobs.items = std::max(items, 1);
    table.shaders.push_back({name, knobs, build, items != kNoItems});
}

void add_device_rows(Table &table, const Target &target) {
    add(table, "probe_f32", kNoItems, gpu::probe_f32, target);
    add(table, "probe_f64", kNoItems, gpu::probe_f64, target);
    add(table, "probe_scalars", kNoItems, gpu::probe_scalars, target);
    add(table, "copy_words", kNoItems, gpu::copy_words);
    for (const int bits : {8, 16, 32}) {
        add(table, "copy_u" + std::to_string(bits), kStreams, gpu::copy, Halide::UInt(bits));
    }
}

void add_shuffle_rows(Table &table) {
    for (const int bits : {8, 16, 32}) {
        const std::string name = "shuffle_u" + std::to_string(bits);
        add(table, name, kComputes, gpu::shuffle, Halide::UInt(bits), 1);
        if (bits < 32) {
            add(table, name + "_words", kComputes, gpu::shuffle, Halide::UInt(bits), 32 / bits);
            add(table, name + "_rows", kStreams, gpu::shuffle_rows, 32 / bits);
        }
    }
    add(table, "shuffle_runs", kStreams, gpu::shuffle, Halide::UInt(32), 1);
}

const compile::Rows rows([](Table &table) {
    const Target target = shaders::vulkan_target();
    add_device_rows(table, target);
    add_shuffle_rows(table);
});

}  // namespace
}  // namespace sylvite::generators
