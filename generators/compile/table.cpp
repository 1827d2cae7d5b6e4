#include "generators/compile/table.h"

#include <set>
#include <stdexcept>

#include "generators/recipe/emit.h"

namespace sylvite::compile {
namespace {

std::vector<std::function<void(Table &)>> &contributors() {
    static std::vector<std::function<void(Table &)>> list;
    return list;
}

// Names become C symbols and keys of profiles.
template <class Row> void check_names(const std::vector<Row> &rows, std::set<std::string> &seen) {
    for (const Row &row : rows) {
        if (row.name.empty() || row.name.find_first_not_of(
                                    "abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
            throw std::runtime_error("the name '" + row.name + "' must be made of a-z, 0-9 and _");
        }
        if (!seen.insert(row.name).second) {
            throw std::runtime_error("two kernels are named " + row.name);
        }
    }
}

}  // namespace

Rows::Rows(std::function<void(Table &)> add) { contributors().push_back(std::move(add)); }

void fill(Table &table) {
    for (const auto &add : contributors()) {
        add(table);
    }
    recipe::detail::add_operation_list(table, table.operations);
    if (!table.vulkan) {
        table.shaders.clear();
        table.vulkan_source.clear();
    }
    std::set<std::string> on_cpu;
    std::set<std::string> on_gpu;
    check_names(table.kernels, on_cpu);
    check_names(table.settings, on_cpu);
    check_names(table.shaders, on_gpu);
}

CpuKernel generator_kernel(const std::string &name, const std::string &generator,
                           const Halide::GeneratorParamsMap &parameters,
                           const KnobsByVariant &knobs) {
    using namespace Halide::Internal;
    const auto build = [=](const Halide::Target &target, const CpuKnobs &chosen) {
        const auto instance =
            GeneratorRegistry::create(generator, Halide::GeneratorContext(target));
        instance->set_generatorparam_values(parameters);
        for (const auto &[knob, member] : CpuKnobs::members()) {
            instance->set_generatorparam_value(knob, std::to_string(chosen.*member));
        }
        CpuPipeline built{instance->build_pipeline(), {}};
        for (const AbstractGenerator::ArgInfo &argument : instance->arginfos()) {
            if (argument.dir == ArgInfoDirection::Input) {
                const Halide::Parameter input = instance->input_parameter(argument.name).at(0);
                built.inputs.emplace_back(input.name(),
                                          input.is_buffer() ? Halide::Argument::InputBuffer
                                                            : Halide::Argument::InputScalar,
                                          input.type(), input.dimensions(),
                                          input.get_argument_estimates());
            }
        }
        return built;
    };
    CpuKernel kernel{name, knobs, build};
    kernel.converts_f16 = parameters.count("format") != 0 && parameters.at("format") == "f16";
    kernel.typed = true;
    return kernel;
}

}  // namespace sylvite::compile
