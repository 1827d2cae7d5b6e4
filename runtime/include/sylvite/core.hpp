// Errors, tensors and contexts in C++17: what every operation shares.
#ifndef SYLVITE_CORE_HPP
#define SYLVITE_CORE_HPP

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "sylvite/core.h"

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

}  // namespace sylvite

#endif
