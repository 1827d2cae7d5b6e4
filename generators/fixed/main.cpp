// The program that sylvite_add_kernel runs. It writes FUNCTION.o, FUNCTION.c and
// include/FUNCTION.h.
//
//   operation=NAME function=NAME out=FOLDER platform=ARCH-BITS-OS variant=NAME
//   row=NAME  The library's kernel that does most of the same work, whose knobs it takes.
//   [feature=NAME...] [profile=FILE...] [stage=WORD...] [autoscheduler=NAME plugin=FILE]
//   [emulate_fma=1] [for_tuner=1] PARAMETER=VALUE...
#include "generators/compile/command_line.h"
#include "generators/compile/llvm_stage.h"
#include "generators/compile/variants.h"
#include "generators/fixed/kernel.h"
#include "generators/math/fma.h"

namespace sylvite::compile {
namespace {

using Halide::Internal::starts_with;

CpuKernel nearest_kernel(const std::string &row, const std::string &type) {
    const bool converts = row.find("to_bf16") != std::string::npos || starts_with(row, "from_bf16");
    CpuKernel kernel{row, {}, nullptr};
    if (starts_with(row, "pow")) {
        kernel.knobs.avx2.unroll = kernel.knobs.avx512.unroll = 4;
        kernel.knobs.neon.unroll = 2;
    } else if (converts) {
        kernel.knobs = CpuKnobs{0, 4, 0};
    } else if (starts_with(row, "lrn")) {
        kernel.knobs = CpuKnobs{0, 2, 0};
        kernel.knobs.avx2.unroll = 4;
    }
    if (starts_with(row, "lrn") || starts_with(row, "normalize")) {
        kernel.knobs.neon.vector_bytes = 32;
    }
    kernel.knobs = with_prefetch(kernel.knobs);
    kernel.converts_f16 = type == "f16" || type[0] == 'e';
    kernel.moves_bits_only =
        type.find("64") == std::string::npos &&
        (starts_with(row, "shuffle") || (converts && !starts_with(row, "add")));
    return kernel;
}

// The generator's own parameters: the words that main() does not read.
Halide::GeneratorParamsMap parameters_of(const CommandLine &line) {
    const std::set<std::string> own = {
        "operation", "function", "out",    "platform",      "variant",     "feature",  "row",
        "profile",   "stage",    "plugin", "autoscheduler", "emulate_fma", "for_tuner"};
    Halide::GeneratorParamsMap parameters;
    for (const std::string &word : line.words()) {
        const size_t equals = word.find('=');
        if (equals == std::string::npos) {
            throw std::runtime_error("the parameter '" + word + "' must be written NAME=VALUE");
        }
        if (own.count(word.substr(0, equals)) == 0) {
            parameters[word.substr(0, equals)] = word.substr(equals + 1);
        }
    }
    return parameters;
}

// In the first release, naming the variant was the only way to ask.
algorithms::FmaEmulation emulation_for(const CommandLine &line) {
    const std::set<std::string> released = {"sqsum", "normalize", "lrn", "pow"};
    if (line.value("emulate_fma") == "1") {
        return algorithms::FmaEmulation::kAsked;
    }
    return released.count(line.value("operation")) != 0 ? algorithms::FmaEmulation::kWarned
                                                        : algorithms::FmaEmulation::kRefused;
}

// Of shuffle or pow.
fixed::Kernel special_kernel(const std::string &operation, Halide::GeneratorParamsMap parameters,
                             const fixed::Options &options) {
    const auto generator = Halide::Internal::GeneratorRegistry::create(
        operation, Halide::GeneratorContext(options.target, options.scheduler));
    for (const auto &[knob, member] : CpuKnobs::members()) {
        parameters[knob] = std::to_string(options.knobs.*member);
    }
    parameters["may_use_heap"] = options.may_use_heap ? "true" : "false";
    generator->set_generatorparam_values(parameters);
    fixed::Kernel kernel = {{}, {{generator->build_module(options.function + "_body"), {}}}};
    const std::string type = parameters.emplace("type", "f32").first->second;
    const int bits = std::stoi(type.substr(type.find_first_of("1368")));
    const Halide::Type element = type[0] == 'i'                ? Halide::Int(bits)
                                 : type[0] == 'f' && bits > 16 ? Halide::Float(bits)
                                                               : Halide::UInt(bits);
    for (const auto &argument : generator->arginfos()) {
        kernel.operands.push_back(
            {argument.name, element, argument.dir == Halide::Internal::ArgInfoDirection::Output});
        kernel.calls[0].operands.push_back(argument.name);
    }
    return kernel;
}

fixed::Kernel kernel_of(const std::string &operation, const Halide::GeneratorParamsMap &parameters,
                        const fixed::Options &options) {
    std::string known;
    for (const std::string &name : Halide::Internal::GeneratorRegistry::enumerate()) {
        if (name == operation) {
            return special_kernel(operation, parameters, options);
        }
        known += " " + name;
    }
    for (const auto &signature : recipe::detail::enlisted()) {
        if (signature->name == operation) {
            recipe::detail::check_signature(*signature);
            return fixed::kernel_of(fixed::Request(*signature, parameters), options);
        }
        known += " " + signature->name;
    }
    throw std::runtime_error("there is no OPERATION " + operation +
                             " for a fixed shape, only:" + known);
}

void run(const CommandLine &line) {
    const LlvmStage stage(line.all("stage"));
    const Platform platform(Halide::Target(line.value("platform")), {});
    const CpuKernel kernel = nearest_kernel(line.value("row"), line.value("type"));
    const Code code = platform.code(kernel, line.value("variant"), Profile(line.all("profile")));
    std::string features;
    for (const std::string &feature : line.all("feature")) {
        features += "-" + feature;
    }
    const Halide::Target target(platform.target_of(code.object).to_string() + features);
    Halide::AutoschedulerParams scheduler;
    if (const std::string name = line.value("autoscheduler"); !name.empty()) {
        Halide::load_plugin(line.value("plugin"));
        scheduler = {name, {{"parallelism", "1"}}};
    }
    algorithms::fma_emulation() = emulation_for(line);

    Halide::GeneratorParamsMap parameters = parameters_of(line);
    std::string description = line.value("operation") + " of dense tensors, for " +
                              line.value("variant") + features + ":";
    for (const auto &[name, value] : parameters) {
        description.append(" ").append(name).append("=").append(value);
    }
    const std::string function = line.value("function");
    const bool for_tuner = line.value("for_tuner") == "1";
    fixed::Options options = {function, target, code.knobs, scheduler, for_tuner};
    for (const auto &[knob, member] : CpuKnobs::members()) {
        if (const auto given = parameters.extract(knob)) {
            options.knobs.*member = std::stoi(given.mapped());
        }
    }
    const fixed::Kernel whole = kernel_of(line.value("operation"), parameters, options);
    const std::filesystem::path folder = line.value("out");
    std::vector<Halide::Module> modules;
    modules.reserve(whole.calls.size());
    for (const fixed::Kernel::Call &call : whole.calls) {
        modules.push_back(call.module);
    }
    fixed::write_c(whole, function, description, folder, for_tuner);
    stage.write_object(target, modules, folder / (function + ".o"));
}

}  // namespace
}  // namespace sylvite::compile

int main(int argc, char **argv) {
    using namespace sylvite::compile;
    return exit_status_of([&] { run(CommandLine(argc, argv)); });
}
