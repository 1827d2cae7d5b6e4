// One call of a stage's kernel. A tile's fixed cost is mostly this, so it writes no more than
// kernels read: they have no assertions, and trust a buffer's address, extents and strides.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "core/kernel.h"
#include "families/scalars.h"
#include "families/staging.h"

namespace sylvite::internal {

class Invocation {
public:
    Invocation(const sylvitek_stage &stage, const Scalars *scalars, const KernelArguments &hints)
        : arguments(hints), inputs_(stage.inputs), between_(stage.scalar_count + kFixedArguments) {
        void **next = &argv_[inputs_];
        for (int scalar = 0; scalar < stage.scalar_count; ++scalar) {
            *next++ = const_cast<Scalars::Value *>(&(*scalars)[stage.scalars[scalar]]);
        }
        *next++ = &arguments.vectors_constant;
        *next++ = &arguments.rows_constant;
        *next++ = &arguments.streams;
        *next++ = &arguments.ahead;
        *next++ = &arguments.index_low;
        *next++ = &arguments.index_high;
        *next++ = &arguments.index_step;
        *next = &arguments.index_pitch;
    }
    Invocation(const Invocation &) = delete;
    Invocation &operator=(const Invocation &) = delete;

    void set_port(int port, void *buffer) { argv_[port < inputs_ ? port : port + between_] = buffer; }

    void set_port(int port, Panel panel, int64_t width, int64_t height) {
        Buffer &buffer = buffers_[port];
        const void *axes = buffer.axes.data();
        std::memcpy(&buffer.header[offsetof(halide_buffer_t, host)], &panel.data, sizeof(void *));
        std::memcpy(&buffer.header[offsetof(halide_buffer_t, dim)], &axes, sizeof(void *));
        buffer.axes[0].extent = static_cast<int32_t>(width);
        buffer.axes[1].extent = static_cast<int32_t>(height);
        buffer.axes[1].stride = static_cast<int32_t>(panel.pitch);
        buffer.axes[0].min = buffer.axes[1].min = 0;
        set_port(port, &buffer);
    }

    void run(const Call &call, const sylvitek_kernel &kernel) { call.code_of(kernel).run(argv_.data()); }

    KernelArguments arguments;

private:
    // As halide_buffer_t and halide_dimension_t, without their constructors.
    struct Buffer {
        struct Axis {
            int32_t min, extent, stride, flags;
        };
        alignas(halide_buffer_t) std::array<char, sizeof(halide_buffer_t)> header;
        std::array<Axis, 2> axes;
    };
    static_assert(sizeof(Buffer::Axis) == sizeof(halide_dimension_t));
    static constexpr int kFixedArguments = 8;

    int inputs_;
    int between_;
    std::array<Buffer, SYLVITEK_MOST_PORTS> buffers_;
    std::array<void *, SYLVITEK_MOST_PORTS + SYLVITEK_MOST_SCALARS + kFixedArguments> argv_;
};

}  // namespace sylvite::internal
