// Compiles the sylvite_shader rows of the kernel table into NAME.h.
// Usage: sylvite_generate_vulkan -n NAME SHADER:GENERATOR[:PARAMETER...]...

#include <fstream>
#include <iostream>
#include <sstream>

#include "generators/device/elementwise.h"
#include "generators/device/probe.h"
#include "generators/device/shuffle.h"
#include "generators/device/sums.h"
#include "generators/vulkan/compile.h"
#include "schedules/vulkan/workgroups.h"

namespace {

using namespace sylvite::algorithms;

struct Row {
    std::vector<std::string> fields;

    [[nodiscard]] const std::string &parameter(int index) const { return fields.at(2 + index); }
    [[nodiscard]] Format format(int index = 0) const { return format_names().at(parameter(index)); }
    [[nodiscard]] int number(int index) const { return std::stoi(parameter(index)); }
    [[nodiscard]] bool paired() const { return fields.back() == "paired"; }
};

gpu::Kernel define(const Row &row) {
    const Target target = sylvite::shaders::vulkan_target();
    const std::map<std::string, PowFunction> functions = {{"pow", PowFunction::kPow},
                                                          {"powr", PowFunction::kPowr},
                                                          {"pown", PowFunction::kPown},
                                                          {"rootn", PowFunction::kRootn}};
    const std::map<std::string, Accuracy> accuracies = {
        {"default", Accuracy::kDefault}, {"fast", Accuracy::kFast}, {"high", Accuracy::kHigh}};
    const std::map<std::string, std::function<gpu::Kernel()>> generators = {
        {"probe_f32", [&] { return gpu::probe_f32(target); }},
        {"probe_f64", [&] { return gpu::probe_f64(target); }},
        {"copy", [&] { return gpu::copy(Halide::UInt(row.number(0))); }},
        {"shuffle", [&] { return gpu::shuffle(Halide::UInt(row.number(0)), row.number(1)); }},
        {"shuffle_rows", [&] { return gpu::shuffle_rows(row.number(0)); }},
        {"to_bf16", [&] { return gpu::convert_to_bf16(target, row.format()); }},
        {"add_to_bf16", [&] { return gpu::add_and_convert_to_bf16(target); }},
        {"from_bf16", [&] { return gpu::convert_from_bf16(); }},
        {"pow",
         [&] {
             return gpu::raise(target, functions.at(row.parameter(1)), row.format(),
                               accuracies.at(row.parameter(2)));
         }},
        {"window_sum", [&] { return gpu::window_sum(target, row.format()); }},
        {"long_sum", [&] { return gpu::long_sum(target, row.format()); }},
        {"lrn", [&] { return gpu::lrn(target, row.format()); }},
        {"lrn_across_lanes", [&] { return gpu::lrn_across_lanes(target, row.format()); }},
        {"lrn_from_sums", [&] { return gpu::lrn_from_sums(target, row.format()); }},
        {"normalize", [&] { return gpu::normalize(target, row.format(), row.paired()); }},
        {"normalize_from_sums", [&] { return gpu::normalize_from_sums(target, row.format()); }},
        {"prepare_scale",
         [&] { return gpu::prepare_scale(target, row.format(0), storage_type(row.format(1))); }},
    };
    return generators.at(row.fields.at(1))();
}

}  // namespace

int main(int argc, char **argv) {
    const std::vector<std::string> arguments(argv, argv + argc);
    std::ostringstream source;
    for (size_t i = 3; i < arguments.size(); ++i) {
        try {
            const Row row{Halide::Internal::split_string(arguments[i], ":")};
            gpu::Kernel kernel = define(row);
            sylvite::schedules::schedule_workgroups(kernel);
            sylvite::shaders::write_shader(source, row.fields.at(0), kernel.output);
        } catch (const Halide::Error &error) {
            std::cerr << arguments[i] << ": " << error.what() << "\n";
            return 1;
        } catch (const std::exception &error) {
            std::cerr << arguments[i] << ": " << error.what() << "\n";
            return 1;
        }
    }
    std::ofstream file(arguments.at(2) + ".h");
    return (file << source.str() << std::flush) ? 0 : 1;
}
