// SLEEF's 1-ULP pow and its fast one. sleef.h declares them only in a build for one variant.
#include "vector_pow.h"

SYLVITE_BENCH_POW(sleef_f32_avx512, __m512, 512, "Sleef_powf16_u10avx512f")
SYLVITE_BENCH_POW(sleef_f64_avx512, __m512d, 512, "Sleef_powd8_u10avx512f")
SYLVITE_BENCH_POW(sleef_fast_f32_avx512, __m512, 512, "Sleef_fastpowf16_u3500avx512f")
SYLVITE_BENCH_POW(sleef_f32_avx2, __m256, 256, "Sleef_powf8_u10avx2")
SYLVITE_BENCH_POW(sleef_f64_avx2, __m256d, 256, "Sleef_powd4_u10avx2")
SYLVITE_BENCH_POW(sleef_fast_f32_avx2, __m256, 256, "Sleef_fastpowf8_u3500avx2")
