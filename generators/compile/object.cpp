// Compiles the kernels that share a target into one object.
#include "generators/compile/outputs.h"

namespace sylvite::compile {

void write_object(const Build &build, const std::string &object) {
    const Halide::Target target = build.platform.target_of(object);
    const std::string name = build.table.unit + "_" + object;
    Halide::Module all(name, target);
    all.set_any_strict_float(true);
    for (const CpuKernel &kernel : build.table.kernels) {
        for (const Code &code : build.platform.all_code(kernel, build.profile)) {
            if (code.object != object) {
                continue;
            }
            for_row(code.name(), [&] {
                CpuPipeline built = kernel.build(target, code.knobs);
                const Halide::Module module =
                    built.pipeline.compile_to_module(built.inputs, build.symbol(code.name()),
                                                     target, Halide::LinkageType::ExternalPlusArgv);
                for (const Halide::Buffer<> &buffer : module.buffers()) {
                    all.append(buffer);
                }
                for (const Halide::Internal::LoweredFunc &function : module.functions()) {
                    all.append(function);
                }
            });
        }
    }
    all.compile({{Halide::OutputFileType::object, build.folder / (name + ".o")}});
}

}  // namespace sylvite::compile
