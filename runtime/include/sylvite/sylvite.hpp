// Sylvite's C++17 interface: the C functions with default options, owned contexts and exceptions.
// The C headers document each operation. Programs built without exceptions use those directly.
#ifndef SYLVITE_SYLVITE_HPP
#define SYLVITE_SYLVITE_HPP

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "sylvite/convert.hpp"
#include "sylvite/coo.hpp"
#include "sylvite/core.hpp"
#include "sylvite/shuffle.hpp"
#include "sylvite/sylvite.h"

namespace sylvite {

namespace detail {
// Returns the list's whole length, so that the operation refuses a list that did not fit.
template <class T> int32_t assign_axes(T *to, std::initializer_list<T> from) {
    std::copy_n(from.begin(), std::min<size_t>(from.size(), SYLVITE_MAX_RANK), to);
    return static_cast<int32_t>(from.size());
}
}  // namespace detail

struct SqsumOptions : sylvite_sqsum_options {
    SqsumOptions() : sylvite_sqsum_options(sylvite_sqsum_defaults()) {}
    explicit SqsumOptions(Extents windows, Extents strides = {}, Extents leads = {})
        : SqsumOptions() {
        for (const Extents &list : {strides, leads}) {
            if (list.size() != 0 && list.size() != windows.size()) {
                throw Error(SYLVITE_INVALID_ARGUMENT,
                            "stride and lead must have one entry for each axis of window");
            }
        }
        axis_count = detail::assign_axes(window, windows);
        detail::assign_axes(stride, strides);
        detail::assign_axes(lead, leads);
    }
};

struct NormalizeOptions : sylvite_normalize_options {
    explicit NormalizeOptions(std::initializer_list<int32_t> over = {1})
        : sylvite_normalize_options(sylvite_normalize_defaults()) {
        axis_count = detail::assign_axes(axes, over);
    }
};

struct LrnOptions : sylvite_lrn_options {
    explicit LrnOptions(int64_t window_size, std::initializer_list<int32_t> over = {1})
        : sylvite_lrn_options(sylvite_lrn_defaults()) {
        size = window_size;
        axis_count = detail::assign_axes(axes, over);
    }
};

// A tensor, or nullptr for an operand that is left out.
class OptionalTensor {
public:
    OptionalTensor(const Tensor &tensor) : tensor_(&tensor) {}
    OptionalTensor(const Tensor *tensor) : tensor_(tensor) {}
    [[nodiscard]] const Tensor *get() const { return tensor_; }

private:
    const Tensor *tensor_;
};

// Operations take these in place of the C structs, so that `{}` means the defaults.
struct PowOptions : sylvite_pow_options {
    PowOptions() : sylvite_pow_options(sylvite_pow_defaults()) {}
    PowOptions(const sylvite_pow_options &options) : sylvite_pow_options(options) {}
    explicit PowOptions(sylvite_accuracy wanted) : PowOptions() { accuracy = wanted; }
};

struct ToBf16Options : sylvite_to_bf16_options {
    ToBf16Options() : sylvite_to_bf16_options(sylvite_to_bf16_defaults()) {}
    ToBf16Options(const sylvite_to_bf16_options &options) : sylvite_to_bf16_options(options) {}
};

struct RmsNormOptions : sylvite_rms_norm_options {
    RmsNormOptions() : sylvite_rms_norm_options(sylvite_rms_norm_defaults()) {}
    RmsNormOptions(const sylvite_rms_norm_options &options) : sylvite_rms_norm_options(options) {}
    explicit RmsNormOptions(std::initializer_list<int32_t> over) : RmsNormOptions() {
        axis_count = detail::assign_axes(axes, over);
    }
};

inline void sqsum(const Tensor &x, const Tensor &out, const sylvite_sqsum_options &options,
                  sylvite_context *context = nullptr) {
    check(sylvite_sqsum(context, &x, &out, &options));
}

inline Tensor sqsum_describe(const Tensor &x, const sylvite_sqsum_options &options) {
    Tensor out{};
    check(sylvite_sqsum_describe(&x, &out, &options));
    return out;
}

inline void normalize(const Tensor &x, const Tensor &out, const sylvite_normalize_options &options,
                      sylvite_context *context = nullptr) {
    check(sylvite_normalize(context, &x, &out, &options));
}

inline void normalize_backward(const Tensor &grad, const Tensor &x, const Tensor &grad_x,
                               const sylvite_normalize_options &options,
                               sylvite_context *context = nullptr) {
    check(sylvite_normalize_backward(context, &grad, &x, &grad_x, &options));
}

inline void lrn(const Tensor &x, const Tensor &out, const sylvite_lrn_options &options,
                sylvite_context *context = nullptr) {
    check(sylvite_lrn(context, &x, &out, &options));
}

inline void lrn_backward(const Tensor &grad, const Tensor &x, const Tensor &grad_x,
                         const sylvite_lrn_options &options, sylvite_context *context = nullptr) {
    check(sylvite_lrn_backward(context, &grad, &x, &grad_x, &options));
}

inline void rms_norm(const Tensor &x, OptionalTensor weight, const Tensor &out,
                     const RmsNormOptions &options = {}, sylvite_context *context = nullptr) {
    check(sylvite_rms_norm(context, &x, weight.get(), &out, &options));
}

inline void add_rms_norm(const Tensor &x, const Tensor &residual, OptionalTensor weight,
                         const Tensor &out, const Tensor &sum, const RmsNormOptions &options = {},
                         sylvite_context *context = nullptr) {
    check(sylvite_add_rms_norm(context, &x, &residual, weight.get(), &out, &sum, &options));
}

inline void rms_norm_backward(const Tensor &grad, const Tensor &x, OptionalTensor weight,
                              const Tensor &grad_x, OptionalTensor grad_weight,
                              const RmsNormOptions &options = {},
                              sylvite_context *context = nullptr) {
    check(sylvite_rms_norm_backward(context, &grad, &x, weight.get(), &grad_x, grad_weight.get(),
                                    &options));
}

inline void pow(const Tensor &x, const Tensor &y, const Tensor &out, const PowOptions &options = {},
                sylvite_context *context = nullptr) {
    check(sylvite_pow(context, &x, &y, &out, &options));
}

inline void pow(const Tensor &x, double y, const Tensor &out, const PowOptions &options = {},
                sylvite_context *context = nullptr) {
    check(sylvite_pow_scalar_exponent(context, &x, y, &out, &options));
}

inline void pow(double x, const Tensor &y, const Tensor &out, const PowOptions &options = {},
                sylvite_context *context = nullptr) {
    check(sylvite_pow_scalar_base(context, x, &y, &out, &options));
}

inline void powr(const Tensor &x, const Tensor &y, const Tensor &out,
                 const PowOptions &options = {}, sylvite_context *context = nullptr) {
    check(sylvite_powr(context, &x, &y, &out, &options));
}

inline void pown(const Tensor &x, const Tensor &n, const Tensor &out,
                 const PowOptions &options = {}, sylvite_context *context = nullptr) {
    check(sylvite_pown(context, &x, &n, &out, &options));
}

inline void rootn(const Tensor &x, const Tensor &n, const Tensor &out,
                  const PowOptions &options = {}, sylvite_context *context = nullptr) {
    check(sylvite_rootn(context, &x, &n, &out, &options));
}

inline void to_bf16(const Tensor &x, const Tensor &out, const ToBf16Options &options = {},
                    sylvite_context *context = nullptr) {
    check(sylvite_to_bf16(context, &x, &out, &options));
}

inline void add_to_bf16(const Tensor &x, const Tensor &add, const Tensor &out,
                        const ToBf16Options &options = {}, sylvite_context *context = nullptr) {
    check(sylvite_add_to_bf16(context, &x, &add, &out, &options));
}

inline void from_bf16(const Tensor &x, const Tensor &out, sylvite_context *context = nullptr) {
    check(sylvite_from_bf16(context, &x, &out));
}

}  // namespace sylvite

#endif
