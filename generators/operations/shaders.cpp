// The shaders that no recipe yields.
#include "generators/compile/table.h"
#include "generators/device/elementwise.h"
#include "generators/device/probe.h"
#include "generators/device/shuffle.h"
#include "generators/device/sums.h"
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
constexpr int kSumsWindows = 16;  // Counted in loads, without those that neighbours repeat.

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

void add_bf16_rows(Table &table, const Target &target) {
    for (const std::string type : {"f16", "f32", "f64"}) {
        add(table, "to_bf16_" + type, kStreams, gpu::convert_to_bf16, target,
            format_names().at(type));
    }
    add(table, "add_to_bf16", kStreams, gpu::add_and_convert_to_bf16, target);
    add(table, "from_bf16", kStreams, gpu::convert_from_bf16);
}

void add_sum_rows(Table &table, const Target &target, const std::string &type) {
    const Format format = format_names().at(type);
    add(table, "window_sum_" + type, kSumsWindows, gpu::window_sum, target, format);
    add(table, "long_sum_" + type, kNoItems, gpu::long_sum, target, format);
    add(table, "normalize_from_sums_" + type, kComputes, gpu::normalize_from_sums, target, format);
    add(table, "lrn_from_sums_" + type, kComputes, gpu::lrn_from_sums, target, format);
    add(table, "prepare_scale_" + type + "_to_f32", kNoItems, gpu::prepare_scale, target, format,
        Halide::Float(32));
    add(table, "prepare_scale_" + type + "_to_f64", kNoItems, gpu::prepare_scale, target, format,
        Halide::Float(64));
    // The same code twice, as a strided axis wants wider workgroups than a contiguous one.
    for (const std::string &name : {"normalize_" + type, "normalize_strided_" + type}) {
        add(table, name, kNoItems, gpu::normalize, target, format, false);
        if (storage_type(format).bits() == 16) {
            add(table, name + "_paired", kNoItems, gpu::normalize, target, format, true);
        }
    }
    // With f64 parameters its arguments would not fit the push constants.
    if (format != Format::kF64) {
        add(table, "lrn_" + type, kSumsWindows, gpu::lrn, target, format);
        add(table, "lrn_across_lanes_" + type, kStreams, gpu::lrn_across_lanes, target, format);
    }
}

const compile::Rows rows([](Table &table) {
    const Target target = shaders::vulkan_target();
    add_device_rows(table, target);
    add_shuffle_rows(table);
    add_bf16_rows(table, target);
    for (const char *type : {"f16", "bf16", "f32", "f64"}) {
        add_sum_rows(table, target, type);
    }
});

}  // namespace
}  // namespace sylvite::generators
