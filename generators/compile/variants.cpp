#include "generators/compile/variants.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "generators/math/primitives.h"

namespace sylvite::compile {
namespace {

using Halide::Target;

bool contains(const std::vector<std::string> &names, const std::string &name) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

Platform::Platform(const Target &target, const std::vector<std::string> &built) : target_(target) {
    if (target.arch == Target::X86 && target.bits == 64) {
        variants_ = {"baseline", "avx2", "avx512"};
    } else if (target.arch == Target::ARM) {
        variants_ = {"neon"};
    } else {
        throw std::runtime_error("Sylvite runs on x86-64 and Arm, not on " + target.to_string());
    }
    std::copy_if(variants_.begin(), variants_.end(), std::back_inserter(built_),
                 [&](const std::string &variant) { return contains(built, variant); });
    if (built_.empty()) {
        built_ = variants_;
    }
    // Android reserves x18 for its shadow call stack, but Halide tells LLVM that the system is
    // Linux.
    if (target.os == Target::Android && target.arch == Target::ARM && target.bits == 64) {
        setenv("HL_LLVM_ARGS", "-reserve-regs-for-regalloc=X18", 1);
    }
}

Target Platform::target_of(const std::string &object) const {
    const std::string avx2 = "-sse41-avx-avx2-fma-f16c";
    const std::string avx512 = avx2 + "-avx512-avx512_skylake";
    const std::map<std::string, std::string> features = {
        {"baseline", ""},
        {"avx2", avx2},
        {"avx512", avx512},
        {"vbmi", avx512 + "-avx512_cannonlake"},
        {"bf16", avx512 + "-avx512_zen4"},
        {"neon", ""},
        // Only with arm_fp16 does Halide convert f16 with fcvtl and fcvtn, which every arm64 core
        // has. It also permits newer instructions, which the LLVM stage forbids again.
        {"f16", "-arm_fp16"},
        {"scalar", "-no_neon"}};
    // strict_float keeps the written order of operations, which the same bits on every CPU rest on.
    // The runtime checks arguments, owns the threads and gives kernels their scratch memory, so
    // they need nothing of Halide's runtime and cannot collide with an application's copy of it.
    return Target(target_.to_string() + features.at(object) +
                  "-strict_float-no_asserts-no_bounds_query-no_runtime");
}

// Halide has the bf16 instruction only with all of Zen 4's, some of which Intel's cores lack.
Platform::Lowering Platform::lowering_of(const std::string &object) const {
    return {target_of(object).without_feature(Target::AVX512_Zen4), object == "bf16" ? "+avx512bf16"
                                                                    : object == "f16" ? "-fullfp16"
                                                                                      : ""};
}

Code Platform::code(const CpuKernel &kernel, const std::string &variant,
                    const Profile &profile) const {
    std::string chosen = built_.front();
    for (const std::string &candidate : variants_) {
        if (!kernel.cold && contains(built_, candidate)) {
            chosen = candidate;
        }
        if (candidate == variant) {
            break;
        }
    }
    const std::map<std::string, CpuKnobs> defaults = {{"baseline", kernel.knobs.baseline},
                                                      {"avx2", kernel.knobs.avx2},
                                                      {"avx512", kernel.knobs.avx512},
                                                      {"neon", kernel.knobs.neon}};
    Code code{&kernel, kernel.name, chosen, chosen, defaults.at(chosen)};
    if (target_.arch == Target::ARM && kernel.converts_f16 && algorithms::has_llvm_stage(target_)) {
        code.object = "f16";
    }
    // 32-bit NEON flushes subnormals, so there all arithmetic is scalar, in narrow loops. So is
    // 64-bit data, on whose interleaved stores LLVM crashes.
    if (target_.bits == 32 && !kernel.moves_bits_only) {
        code.object = "scalar";
        code.knobs.unroll = 1;
        code.knobs.vector_bytes = 8;
    }
    code.knobs = profile.tuned(code.knobs, chosen, code.row);
    return code;
}

std::optional<Code> Platform::extended_code(const CpuKernel &kernel, const Profile &profile) const {
    if (kernel.extension == Extension::kNone || kernel.cold || !contains(built_, "avx512") ||
        (kernel.extension == Extension::kBf16 && !algorithms::has_llvm_stage(target_))) {
        return std::nullopt;
    }
    const std::string object = kernel.extension == Extension::kVbmi ? "vbmi" : "bf16";
    const std::string row = kernel.name + (kernel.extension == Extension::kVbmi ? "_vbmi" : "_cvt");
    const CpuKnobs plain = profile.tuned(kernel.knobs.avx512, "avx512", kernel.name);
    return Code{&kernel, row, "avx512", object, profile.tuned(plain, "avx512", row)};
}

std::vector<Code> Platform::all_code(const CpuKernel &kernel, const Profile &profile) const {
    std::vector<Code> all;
    for (const std::string &variant : built_) {
        if (Code own = code(kernel, variant, profile); own.variant == variant && own.exists()) {
            all.push_back(std::move(own));
        }
    }
    if (std::optional<Code> extended = extended_code(kernel, profile)) {
        all.push_back(std::move(*extended));
    }
    return all;
}

}  // namespace sylvite::compile
