// glibc's vector pow, under its names in the x86-64 vector ABI.
#include "vector_pow.h"

SYLVITE_BENCH_POW(libmvec_f32_avx512, __m512, 512, "_ZGVeN16vv_powf")
SYLVITE_BENCH_POW(libmvec_f64_avx512, __m512d, 512, "_ZGVeN8vv_pow")
SYLVITE_BENCH_POW(libmvec_f32_avx2, __m256, 256, "_ZGVdN8vv_powf")
SYLVITE_BENCH_POW(libmvec_f64_avx2, __m256d, 256, "_ZGVdN4vv_pow")
