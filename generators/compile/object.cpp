// Compiles the kernels that share a target into one object.
#include "generators/compile/outputs.h"
#include "generators/math/fma.h"

namespace sylvite::compile {

void write_object(const Build &build, const std::string &object) {
    const Halide::Target target = build.platform.target_of(object);
    const Platform::Lowering lowering = build.platform.lowering_of(object);
    std::vector<Halide::Module> modules;
    for (const CpuKernel &kernel : build.table.kernels) {
        for (const Code &code : build.platform.all_code(kernel, build.profile)) {
            if (code.object != object) {
                continue;
            }
            // A lower variant runs only where no better one can, and cold code hardly at all.
            const bool is_fallback = kernel.cold || code.variant != build.platform.built().back();
            algorithms::fma_emulation() = build.may_emulate_fma || is_fallback
                                              ? algorithms::FmaEmulation::kAsked
                                              : algorithms::FmaEmulation::kRefused;
            for_row(code.name(), [&] {
                CpuPipeline built = kernel.build(target, code.knobs);
                modules.push_back(built.pipeline.compile_to_module(
                    built.inputs, build.symbol(code.name()), lowering.target,
                    Halide::LinkageType::ExternalPlusArgv));
            });
        }
    }
    build.stage.write_object(lowering.target, modules,
                             build.folder / (build.table.unit + "_" + object + ".o"),
                             lowering.features);
}

}  // namespace sylvite::compile
