// The program that sylvite_add_kernel runs. It writes FUNCTION.o and FUNCTION.h.
//
//   operation=NAME function=NAME out=FOLDER platform=ARCH-BITS-OS variant=NAME
//   row=NAME  The library's kernel that does most of the same work, whose knobs it takes.
//   [feature=NAME...] [profile=FILE...] [stage=WORD...] [autoscheduler=NAME plugin=FILE]
//   [emulate_fma=1] PARAMETER=VALUE...
#include "generators/compile/command_line.h"
#include "generators/compile/llvm_stage.h"
#include "generators/compile/variants.h"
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
    kernel.converts_f16 = type == "f16";
    kernel.moves_bits_only =
        type.find("64") == std::string::npos &&
        (starts_with(row, "shuffle") || (converts && !starts_with(row, "add")));
    return kernel;
}

// The generator's own parameters: the words that main() does not read.
Halide::GeneratorParamsMap parameters_of(const CommandLine &line) {
    const std::set<std::string> own = {"operation", "function", "out",           "platform",
                                       "variant",   "feature",  "row",           "profile",
                                       "stage",     "plugin",   "autoscheduler", "emulate_fma"};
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

    const auto generator = Halide::Internal::GeneratorRegistry::create(
        line.value("operation"), Halide::GeneratorContext(target, scheduler));
    Halide::GeneratorParamsMap parameters = parameters_of(line);
    for (const auto &[knob, member] : CpuKnobs::members()) {
        parameters.emplace(knob, std::to_string(code.knobs.*member));
    }
    generator->set_generatorparam_values(parameters);
    const std::string function = line.value("function");
    const Halide::Module module = generator->build_module(function);
    const std::filesystem::path folder = line.value("out");
    module.compile({{Halide::OutputFileType::c_header, folder / (function + ".h")}});
    stage.write_object(target, {module}, folder / (function + ".o"));
}

}  // namespace
}  // namespace sylvite::compile

int main(int argc, char **argv) {
    using namespace sylvite::compile;
    return exit_status_of([&] { run(CommandLine(argc, argv)); });
}
