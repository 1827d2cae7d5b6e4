// How the runtime holds and calls generated kernels.
#pragma once

#include <HalideRuntime.h>

#include <array>
#include <cstdint>

#include "core/isa.h"
#include "core/records.h"

namespace sylvite::internal {

static_assert(SYLVITEK_VARIANTS == kVariants.size());

// A record with the type of its functions. The build defines these in "kernels/UNIT.h".
template <class Function> struct Kernel {
    const sylvitek_kernel *record;
};

// Innermost first. Kernels compute offsets in int32, so extent * stride must fit with room to add.
struct KernelAxis {
    int64_t extent;
    int64_t stride;  // In elements.
};

// Kernels are compiled without assertions: they read only the address and the axes, and trust them.
template <int Rank> class KernelBuffer {
public:
    template <class... Axes>
    explicit KernelBuffer(const void *data, Axes... axes)
        : axes_{halide_dimension_t(0, static_cast<int32_t>(axes.extent),
                                   static_cast<int32_t>(axes.stride))...} {
        buffer_.host = static_cast<uint8_t *>(const_cast<void *>(data));
        buffer_.dimensions = Rank;
        buffer_.dim = axes_.data();
    }
    KernelBuffer(const KernelBuffer &) = delete;
    KernelBuffer &operator=(const KernelBuffer &) = delete;

    operator halide_buffer_t *() { return &buffer_; }

private:
    std::array<halide_dimension_t, Rank> axes_;
    halide_buffer_t buffer_{};
};

template <class... Axes> KernelBuffer(const void *, Axes...) -> KernelBuffer<sizeof...(Axes)>;

inline KernelBuffer<1> dense_buffer(const void *data, int64_t count) {
    return KernelBuffer<1>(data, KernelAxis{count, 1});
}

}  // namespace sylvite::internal
