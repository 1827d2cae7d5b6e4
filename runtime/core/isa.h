// The CPU variants, and which of them this processor runs.
#pragma once

#include <array>
#include <cstdint>

#include "sylvite/core.h"

namespace sylvite::internal {

// Slowest first; a processor that runs one runs all before it. generators/compile/variants.cpp
// lists each kernel's variants in the same order.
#if defined(__x86_64__)
inline constexpr std::array<sylvite_isa, 3> kVariants = {SYLVITE_ISA_BASELINE, SYLVITE_ISA_AVX2,
                                                         SYLVITE_ISA_AVX512};
#elif defined(__aarch64__) || defined(__arm__)
inline constexpr std::array<sylvite_isa, 1> kVariants = {SYLVITE_ISA_NEON};
#else
#error "Sylvite runs on x86-64 and Arm"
#endif

// The index in kVariants of the best one that the processor and the operating system support.
int best_supported_variant();

// The extensions of core/records.h that the processor has. Slow: Settings keeps the answer.
uint8_t supported_extensions();

// The highest index in kVariants that `cap` allows, or -1 if it is no variant of this family.
int variant_allowed_by(sylvite_isa cap);

}  // namespace sylvite::internal
