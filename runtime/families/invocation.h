// One call of a stage's kernel. A tile's fixed cost is mostly this, so it writes no more than
// kernels read: they have no assertions, and trust a buffer's address, extents and strides.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "core/blocks.h"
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

    void set_port(int port, void *buffer) {
        argv_[port < inputs_ ? port : port + between_] = buffer;
    }

    void set_port(int port, Panel panel, int64_t width, int64_t height) {
        set_axes(port, panel.data, {{width, 1}, {height, panel.pitch}});
    }

    // The three loops of an operand of the block.
    void set_port(int port, const Block &block, int operand, int size) {
        set_axes(port, block.origin[operand],
                 {block.axis(0, operand, size), block.axis(1, operand, size),
                  block.axis(2, operand, size)});
    }

    void run(const Call &call, const sylvitek_kernel &kernel) {
        call.code_of(kernel).run(argv_.data());
    }

    KernelArguments arguments;

private:
    void set_axes(int port, const char *data, std::initializer_list<KernelAxis> axes) {
        Buffer &buffer = buffers_[port];
        Buffer::Axis *next = buffer.axes.data();
        std::memcpy(&buffer.header[offsetof(halide_buffer_t, host)],
                    static_cast<const void *>(&data), sizeof(void *));
        std::memcpy(&buffer.header[offsetof(halide_buffer_t, dim)],
                    static_cast<const void *>(&next), sizeof(void *));
        for (const KernelAxis &axis : axes) {
            next->min = 0;
            next->extent = static_cast<int32_t>(axis.extent);
            next++->stride = static_cast<int32_t>(axis.stride);
        }
        set_port(port, &buffer);
    }

    // As halide_buffer_t and halide_dimension_t, without their constructors.
    struct Buffer {
        struct Axis {
            int32_t min, extent, stride, flags;
        };
        alignas(halide_buffer_t) std::array<char, sizeof(halide_buffer_t)> header;
        std::array<Axis, 3> axes;
    };
    static_assert(sizeof(Buffer::Axis) == sizeof(halide_dimension_t));
    static constexpr int kFixedArguments = 8;

    int inputs_;
    int between_;
    std::array<Buffer, SYLVITEK_MOST_PORTS> buffers_;
    std::array<void *, SYLVITEK_MOST_PORTS + SYLVITEK_MOST_SCALARS + kFixedArguments> argv_;
};

}  // namespace sylvite::internal
