// Sylvite's C++17 interface: the C functions with default options, owned contexts and exceptions.
// The C headers document each operation. Programs built without exceptions use those directly.
#ifndef SYLVITE_SYLVITE_HPP
#define SYLVITE_SYLVITE_HPP

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "sylvite/sylvite.h"

namespace sylvite {

class Error : public std::runtime_error {
public:
    Error(sylvite_status status, const std::string &message)
        : std::runtime_error(message), status_(status) {}
    [[nodiscard]] sylvite_status status() const noexcept { return status_; }

private:
    sylvite_status status_;
};

// Throws the calling thread's latest error unless `status` is SYLVITE_OK.
inline void check(sylvite_status status) {
    if (status != SYLVITE_OK) {
        throw Error(status, sylvite_last_error());
    }
}

using Tensor = sylvite_tensor;
using Extents = std::initializer_list<int64_t>;

// A view of host memory; row-major if no strides are given.
inline Tensor view(const void *data, sylvite_dtype dtype, Extents shape, Extents strides = {}) {
    if (strides.size() != 0 && strides.size() != shape.size()) {
        throw Error(SYLVITE_INVALID_ARGUMENT, "strides must have one entry for each axis of shape");
    }
    return sylvite_view(data, dtype, static_cast<int32_t>(shape.size()), shape.begin(),
                        strides.size() == 0 ? nullptr : strides.begin());
}

// The element type of a C++ arithmetic type. f16 and bf16 have none: name those to view().
template <class T> constexpr sylvite_dtype dtype_of() {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "pass the element type to view()");
    if constexpr (std::is_floating_point_v<T>) {
        static_assert(sizeof(T) >= 4, "pass the element type to view()");
        return sizeof(T) == 4 ? SYLVITE_F32 : SYLVITE_F64;
    } else if constexpr (sizeof(T) == 1) {
        return std::is_signed_v<T> ? SYLVITE_I8 : SYLVITE_U8;
    } else if constexpr (sizeof(T) == 2) {
        return std::is_signed_v<T> ? SYLVITE_I16 : SYLVITE_U16;
    } else if constexpr (sizeof(T) == 4) {
        return std::is_signed_v<T> ? SYLVITE_I32 : SYLVITE_U32;
    } else {
        return std::is_signed_v<T> ? SYLVITE_I64 : SYLVITE_U64;
    }
}

template <class T> Tensor view(const T *data, Extents shape, Extents strides = {}) {
    return view(data, dtype_of<T>(), shape, strides);
}

struct ContextOptions : sylvite_context_options {
    ContextOptions() : sylvite_context_options(sylvite_context_defaults()) {}
    ContextOptions(const sylvite_context_options &options) : sylvite_context_options(options) {}
};

// Owns a context, and converts to the pointer that operations take as their last argument.
class Context {
public:
    explicit Context(const ContextOptions &options = {}) {
        sylvite_context *created = nullptr;
        check(sylvite_context_create(&options, &created));
        handle_.reset(created);
    }
    // Takes ownership of a context made through the C interface.
    explicit Context(sylvite_context *owned) noexcept : handle_(owned) {}

    operator sylvite_context *() const noexcept { return handle_.get(); }

private:
    struct Destroy {
        void operator()(sylvite_context *context) const noexcept {
            sylvite_context_destroy(context);
        }
    };
    std::unique_ptr<sylvite_context, Destroy> handle_;
};

inline const char *version() noexcept { return sylvite_version(); }

inline void set_num_threads(int32_t count) { check(sylvite_set_num_threads(count)); }

inline int32_t get_num_threads(sylvite_context *context = nullptr) {
    int32_t count = 0;
    check(sylvite_get_num_threads(context, &count));
    return count;
}

inline sylvite_isa get_isa(sylvite_context *context = nullptr) {
    sylvite_isa isa = SYLVITE_ISA_BEST;
    check(sylvite_get_isa(context, &isa));
    return isa;
}

namespace detail {
// Returns the list's whole length, so that the operation refuses a list that did not fit.
template <class T> int32_t assign_axes(T *to, std::initializer_list<T> from) {
    std::copy_n(from.begin(), std::min<size_t>(from.size(), SYLVITE_MAX_RANK), to);
    return static_cast<int32_t>(from.size());
}
}  // namespace detail

struct ShuffleOptions : sylvite_shuffle_options {
    ShuffleOptions() : sylvite_shuffle_options(sylvite_shuffle_defaults()) {}
};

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

// Operations take these three in place of the C structs, so that `{}` means the defaults.
struct PowOptions : sylvite_pow_options {
    PowOptions() : sylvite_pow_options(sylvite_pow_defaults()) {}
    PowOptions(const sylvite_pow_options &options) : sylvite_pow_options(options) {}
    explicit PowOptions(sylvite_accuracy wanted) : PowOptions() { accuracy = wanted; }
};

struct ToBf16Options : sylvite_to_bf16_options {
    ToBf16Options() : sylvite_to_bf16_options(sylvite_to_bf16_defaults()) {}
    ToBf16Options(const sylvite_to_bf16_options &options) : sylvite_to_bf16_options(options) {}
};

struct CooOptions : sylvite_coo_options {
    CooOptions() : sylvite_coo_options(sylvite_coo_defaults()) {}
    CooOptions(const sylvite_coo_options &options) : sylvite_coo_options(options) {}
};

inline void shuffle(const Tensor &x, const Tensor &out, const sylvite_shuffle_options &options,
                    sylvite_context *context = nullptr) {
    check(sylvite_shuffle(context, &x, &out, &options));
}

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

inline void lrn(const Tensor &x, const Tensor &out, const sylvite_lrn_options &options,
                sylvite_context *context = nullptr) {
    check(sylvite_lrn(context, &x, &out, &options));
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

// `values` may be null.
inline void coo_sort(const Tensor &indices, const Tensor *values, const CooOptions &options = {},
                     sylvite_context *context = nullptr) {
    check(sylvite_coo_sort(context, &indices, values, &options));
}

// Returns the number of entries left. `values` may be null.
inline int64_t coo_coalesce(const Tensor &indices, const Tensor *values,
                            const CooOptions &options = {}, sylvite_context *context = nullptr) {
    int64_t nnz = 0;
    check(sylvite_coo_coalesce(context, &indices, values, &nnz, &options));
    return nnz;
}

inline bool coo_is_sorted(const Tensor &indices, const CooOptions &options = {},
                          sylvite_context *context = nullptr) {
    int32_t sorted = 0;
    check(sylvite_coo_is_sorted(context, &indices, &sorted, &options));
    return sorted != 0;
}

inline void coo_row_pointers(const Tensor &indices, const Tensor &out,
                             const CooOptions &options = {}, sylvite_context *context = nullptr) {
    check(sylvite_coo_row_pointers(context, &indices, &out, &options));
}

}  // namespace sylvite

#endif
