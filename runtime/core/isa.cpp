#include "core/isa.h"

#include <cstdint>

#include "core/records.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace sylvite::internal {

#if defined(__x86_64__)

namespace {

struct CpuidLeaf {
    explicit CpuidLeaf(unsigned leaf, unsigned part = 0) {
        __get_cpuid_count(leaf, part, &eax, &ebx, &ecx, &edx);
    }
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

bool has_all(uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; }

uint32_t register_state_saved_by_os() {
    uint32_t low = 0;
    uint32_t high = 0;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

}  // namespace

// Halide compiles the variants for Haswell and Skylake-X, so LLVM may use any of their integer
// extensions as well.
int best_supported_variant() {
    constexpr uint32_t kYmmState = 0x06;
    constexpr uint32_t kZmmState = 0xE6;
    const CpuidLeaf extended(7);
    const bool avx2 = has_all(CpuidLeaf(1).ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C |
                                                    bit_MOVBE | bit_POPCNT) &&
                      has_all(extended.ebx, bit_AVX2 | bit_BMI | bit_BMI2) &&
                      has_all(CpuidLeaf(0x80000001).ecx, bit_LZCNT) &&
                      has_all(register_state_saved_by_os(), kYmmState);
    if (!avx2) {
        return variant_allowed_by(SYLVITE_ISA_BASELINE);
    }
    const bool avx512 = has_all(extended.ebx, bit_AVX512F | bit_AVX512CD | bit_AVX512BW |
                                                  bit_AVX512DQ | bit_AVX512VL) &&
                        has_all(register_state_saved_by_os(), kZmmState);
    return variant_allowed_by(avx512 ? SYLVITE_ISA_AVX512 : SYLVITE_ISA_AVX2);
}

uint8_t supported_extensions() {
    const CpuidLeaf extended(7);
    const bool vbmi =
        has_all(extended.ecx, bit_AVX512VBMI) && has_all(extended.ebx, bit_AVX512IFMA);
    const bool bf16 = extended.eax >= 1 && has_all(CpuidLeaf(7, 1).eax, bit_AVX512BF16);
    return (vbmi ? SYLVITEK_VBMI : 0) | (bf16 ? SYLVITEK_BF16 : 0);
}

#else

int best_supported_variant() { return 0; }

uint8_t supported_extensions() { return 0; }

#endif

int variant_allowed_by(sylvite_isa cap) {
    const int count = kVariants.size();
    if (cap == SYLVITE_ISA_BEST) {
        return count - 1;
    }
    for (int variant = 0; variant < count; ++variant) {
        if (kVariants[variant] == cap) {
            return variant;
        }
    }
    return cap == SYLVITE_ISA_BASELINE ? 0 : -1;
}

}  // namespace sylvite::internal

const char *sylvite_isa_name(sylvite_isa isa) {
    switch (isa) {
    case SYLVITE_ISA_BEST: return "best";
    case SYLVITE_ISA_BASELINE: return "baseline";
    case SYLVITE_ISA_AVX2: return "avx2";
    case SYLVITE_ISA_AVX512: return "avx512";
    case SYLVITE_ISA_NEON: return "neon";
    default: return "unknown";
    }
}
