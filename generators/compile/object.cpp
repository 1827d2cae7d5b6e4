// Compiles the kernels that share a target into one object.
#include "generators/compile/outputs.h"
#include "generators/math/fma.h"

namespace sylvite::compile {

void write_object(const Build &build, const std::string &object) {
    const Halide::Target target = build.platform.target_of(object);
    // Halide has the bf16 instruction only with all of Zen 4's, some of which Intel's cores lack.
    const Halide::Target lowered_for = target.without_feature(Halide::Target::AVX512_Zen4);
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
                    built.inputs, build.symbol(code.name()), lowered_for,
                    Halide::LinkageType::ExternalPlusArgv));
            });
        }
    }
    build.stage.write_object(lowered_for, modules,
                             build.folder / (build.table.unit + "_" + object + ".o"),
                             object == "bf16"  ? "+avx512bf16"
                             : object == "f16" ? "-fullfp16"
                                               : "");
}

}  // namespace sylvite::compile
