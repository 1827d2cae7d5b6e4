// The call shapes of mkl-dnn's bf16_cvt_utils, on any CPU. As there, rounding is to nearest even
// and subnormal inputs become signed zeros. Arrays that overlap throw sylvite::Error.
#ifndef SYLVITE_COMPAT_MKLDNN_BF16_HPP
#define SYLVITE_COMPAT_MKLDNN_BF16_HPP

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sylvite/sylvite.hpp"

namespace sylvite::compat::mkldnn {

using mkldnn_bfloat16_t = uint16_t;

namespace detail {

inline Tensor vector(const void *data, sylvite_dtype dtype, size_t size) {
    return view(data, dtype, {static_cast<int64_t>(size)});
}

inline ToBf16Options flushing() {
    ToBf16Options options;
    options.subnormals = SYLVITE_SUBNORMALS_FLUSH;
    return options;
}

}  // namespace detail

namespace bf16_cvt_utils {

inline mkldnn_bfloat16_t cvt_float_to_bfloat16(float value) {
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    const bool below_normal = (bits & 0x7F800000U) == 0;
    return below_normal ? static_cast<uint16_t>((bits >> 16) & 0x8000U)
                        : sylvite_bf16_from_f32(value);
}

inline void cvt_float_to_bfloat16(mkldnn_bfloat16_t *out, const float *in) {
    *out = cvt_float_to_bfloat16(*in);
}

inline void cvt_float_to_bfloat16(mkldnn_bfloat16_t *out, const float *in, size_t size) {
    to_bf16(detail::vector(in, SYLVITE_F32, size), detail::vector(out, SYLVITE_BF16, size),
            detail::flushing());
}

inline float cvt_bfloat16_to_float(mkldnn_bfloat16_t value) { return sylvite_bf16_to_f32(value); }

inline void cvt_bfloat16_to_float(float *out, const mkldnn_bfloat16_t *in) {
    *out = cvt_bfloat16_to_float(*in);
}

inline void cvt_bfloat16_to_float(float *out, const mkldnn_bfloat16_t *in, size_t size) {
    from_bf16(detail::vector(in, SYLVITE_BF16, size), detail::vector(out, SYLVITE_F32, size));
}

inline void add_floats_and_cvt_to_bfloat16(mkldnn_bfloat16_t *out, const float *a, const float *b,
                                           size_t size) {
    add_to_bf16(detail::vector(a, SYLVITE_F32, size), detail::vector(b, SYLVITE_F32, size),
                detail::vector(out, SYLVITE_BF16, size), detail::flushing());
}

constexpr mkldnn_bfloat16_t approx_bfloat16_lowest() { return SYLVITE_BF16_LOWEST; }

inline bool is_float_representable_in_bfloat16(float value) {
    return sylvite_bf16_is_exact(value) != 0;
}

}  // namespace bf16_cvt_utils
}  // namespace sylvite::compat::mkldnn

#endif
