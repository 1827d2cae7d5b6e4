// Plain loops, compiled once for each variant so that the compiler may use its vectors.
#pragma once

#include "sylvite/core.h"

namespace sylvite::internal::coo {

// `Loop` must be always_inline. Attributes, unlike a file's flags, do not reach the inline
// functions that it calls, so the linker cannot give other callers a copy that they cannot run.
template <auto Loop> struct Vectorized;

template <class Result, class... Arguments, Result (*Loop)(Arguments...)> struct Vectorized<Loop> {
    static auto for_variant([[maybe_unused]] sylvite_isa isa) {
#if defined(__x86_64__)
        if (isa == SYLVITE_ISA_AVX512) {
            return avx512;
        }
        if (isa == SYLVITE_ISA_AVX2) {
            return avx2;
        }
#endif
        return baseline;
    }

private:
    static Result baseline(Arguments... arguments) { return Loop(arguments...); }
#if defined(__x86_64__)
    [[gnu::target("avx2")]] static Result avx2(Arguments... arguments) {
        return Loop(arguments...);
    }
    [[gnu::target("avx512f,avx512bw,avx512dq,avx512vl")]] static Result
    avx512(Arguments... arguments) {
        return Loop(arguments...);
    }
#endif
};

}  // namespace sylvite::internal::coo
