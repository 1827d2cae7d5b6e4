// The CPU variants of a platform, and the Halide targets that they are compiled for.
#pragma once

#include "generators/compile/profile.h"
#include "generators/compile/table.h"

namespace sylvite::compile {

// One function to compile.
struct Code {
    const CpuKernel *kernel;
    std::string row;  // Its name in profiles: the kernel's, with a suffix for an extension.
    std::string variant;
    // The object that holds it. cmake/SylviteKernels.cmake lists these, as an object has one
    // target.
    std::string object;
    CpuKnobs knobs;

    [[nodiscard]] std::string name() const { return row + "_" + variant; }
    [[nodiscard]] bool exists() const {
        return kernel->only_for.empty() || kernel->only_for.count(variant) != 0;
    }
};

class Platform {
public:
    // `target` has no CPU features. `built` names the variants to compile; empty means all.
    Platform(const Halide::Target &target, const std::vector<std::string> &built);

    // Slowest first, as kVariants in runtime/core/isa.h.
    [[nodiscard]] const std::vector<std::string> &variants() const { return variants_; }
    [[nodiscard]] const std::vector<std::string> &built() const { return built_; }
    [[nodiscard]] Halide::Target target_of(const std::string &object) const;

    // What Halide compiles an object for, and LLVM's features beyond that.
    struct Lowering {
        Halide::Target target;
        std::string features;
    };
    [[nodiscard]] Lowering lowering_of(const std::string &object) const;

    // What runs under `variant`: code of another variant if that one is not built.
    [[nodiscard]] Code code(const CpuKernel &kernel, const std::string &variant,
                            const Profile &profile) const;
    [[nodiscard]] std::optional<Code> extended_code(const CpuKernel &kernel,
                                                    const Profile &profile) const;
    // Each of the above, once.
    [[nodiscard]] std::vector<Code> all_code(const CpuKernel &kernel, const Profile &profile) const;

private:
    Halide::Target target_;
    std::vector<std::string> variants_;
    std::vector<std::string> built_;
};

}  // namespace sylvite::compile
