// Compiles the sylvite_shader rows of the kernel table into one C file.
// Usage: sylvite_generate_vulkan -o FILE SHADER:GENERATOR[:PARAMETER...][:KNOB=VALUE...]...

#include <fstream>
#include <iostream>
#include <sstream>

#include "generators/device/elementwise.h"
#include "generators/device/probe.h"
#include "generators/device/shuffle.h"
#include "generators/device/sums.h"
#include "generators/vulkan/compile.h"
#include "schedules/knobs.h"
#include "schedules/vulkan/workgroups.h"

namespace {

using namespace sylvite::algorithms;

struct Row {
    // Of two values for one knob the later counts.
    explicit Row(const std::string &text) {
        const std::map<std::string, int *> by_name = {{"workgroup_size", &knobs.workgroup_size},
                                                      {"items", &knobs.items}};
        for (const std::string &field : Halide::Internal::split_string(text, ":")) {
            if (const size_t equals = field.find('='); equals != std::string::npos) {
                *by_name.at(field.substr(0, equals)) = std::stoi(field.substr(equals + 1));
            } else {
                fields.push_back(field);
            }
        }
    }

    std::vector<std::string> fields;
    sylvite::schedules::VulkanKnobs knobs;

    [[nodiscard]] const std::string &parameter(int index) const { return fields.at(2 + index); }
    [[nodiscard]] Format format(int index = 0) const { return format_names().at(parameter(index)); }
    [[nodiscard]] int number(int index) const { return std::stoi(parameter(index)); }
    [[nodiscard]] bool paired() const { return fields.back() == "paired"; }
};

gpu::Kernel define(const Row &row, const gpu::Kernel &blank) {
    const Target target = sylvite::shaders::vulkan_target();
    const std::map<std::string, PowFunction> functions = {{"pow", PowFunction::kPow},
                                                          {"powr", PowFunction::kPowr},
                                                          {"pown", PowFunction::kPown},
                                                          {"rootn", PowFunction::kRootn}};
    const std::map<std::string, Accuracy> accuracies = {
        {"default", Accuracy::kDefault}, {"fast", Accuracy::kFast}, {"high", Accuracy::kHigh}};
    const std::map<std::string, std::function<gpu::Kernel()>> generators = {
        {"probe_f32", [&] { return gpu::probe_f32(blank, target); }},
        {"probe_f64", [&] { return gpu::probe_f64(blank, target); }},
        {"probe_scalars", [&] { return gpu::probe_scalars(blank, target); }},
        {"copy_words", [&] { return gpu::copy_words(blank); }},
        {"copy", [&] { return gpu::copy(blank, Halide::UInt(row.number(0))); }},
        {"shuffle",
         [&] { return gpu::shuffle(blank, Halide::UInt(row.number(0)), row.number(1)); }},
        {"shuffle_rows", [&] { return gpu::shuffle_rows(blank, row.number(0)); }},
        {"to_bf16", [&] { return gpu::convert_to_bf16(blank, target, row.format()); }},
        {"add_to_bf16", [&] { return gpu::add_and_convert_to_bf16(blank, target); }},
        {"from_bf16", [&] { return gpu::convert_from_bf16(blank); }},
        {"pow",
         [&] {
             return gpu::raise(blank, target, functions.at(row.parameter(1)), row.format(),
                               accuracies.at(row.parameter(2)));
         }},
        {"window_sum", [&] { return gpu::window_sum(blank, target, row.format()); }},
        {"long_sum", [&] { return gpu::long_sum(blank, target, row.format()); }},
        {"lrn", [&] { return gpu::lrn(blank, target, row.format()); }},
        {"lrn_across_lanes", [&] { return gpu::lrn_across_lanes(blank, target, row.format()); }},
        {"lrn_from_sums", [&] { return gpu::lrn_from_sums(blank, target, row.format()); }},
        {"normalize", [&] { return gpu::normalize(blank, target, row.format(), row.paired()); }},
        {"normalize_from_sums",
         [&] { return gpu::normalize_from_sums(blank, target, row.format()); }},
        {"prepare_scale",
         [&] {
             return gpu::prepare_scale(blank, target, row.format(0), storage_type(row.format(1)));
         }},
    };
    return generators.at(row.fields.at(1))();
}

sylvite::shaders::Compiled compile(const Row &row, int workgroup_size) {
    gpu::Kernel kernel = define(row, gpu::Kernel(workgroup_size));
    sylvite::schedules::schedule_workgroups(kernel);
    return sylvite::shaders::compile_shader(row.fields.at(0), kernel.output, kernel.lanes);
}

void write_row(std::ostream &source, const Row &row) {
    using sylvite::device::kPortableWorkgroup;
    const std::string name = row.fields.at(0) + "_vulkan";
    std::string portable;
    if (row.knobs.workgroup_size > kPortableWorkgroup) {
        portable = name + "_portable";
        sylvite::shaders::write_record(
            source, portable, {name, compile(row, kPortableWorkgroup), row.knobs.items, ""});
    }
    sylvite::shaders::write_record(
        source, name, {name, compile(row, row.knobs.workgroup_size), row.knobs.items, portable});
    source << "const struct sylvitek_shader *sylvitek_" << name << "(void) { return &" << name
           << "; }\n\n";
}

}  // namespace

int main(int argc, char **argv) {
    const std::vector<std::string> arguments(argv, argv + argc);
    std::ostringstream source;
    source << sylvite::shaders::kRecordHeader;
    for (size_t i = 3; i < arguments.size(); ++i) {
        try {
            write_row(source, Row(arguments[i]));
        } catch (const Halide::Error &error) {
            std::cerr << arguments[i] << ": " << error.what() << "\n";
            return 1;
        } catch (const std::exception &error) {
            std::cerr << arguments[i] << ": " << error.what() << "\n";
            return 1;
        }
    }
    std::ofstream file(arguments.at(2));
    return (file << source.str() << std::flush) ? 0 : 1;
}
