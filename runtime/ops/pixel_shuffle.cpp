#include "core/options.h"
#include "core/overlap.h"
#include "kernels/shuffle.h"
#include "move/move.h"
#include "sylvite/shuffle.h"

namespace sylvite::internal {
namespace {

enum class Direction : uint8_t { kToPixels, kToChannels };

int64_t checked_factor(const sylvite_pixel_shuffle_options *options) {
    const int64_t factor = read_options(options, sylvite_pixel_shuffle_defaults()).factor;
    if (factor < 1) {
        refuse("factor is %" PRId64 ", but must be at least 1", factor);
    }
    return factor;
}

Shape output_shape(const Tensor &x, int64_t factor, Direction direction) {
    if (x.rank() < 3) {
        refuse("x has shape %s, but must have at least 3 axes: (..., C, H, W)",
               x.shape_text().c_str());
    }
    Shape shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
        shape.push_back(x.extent(axis));
    }
    int64_t &channels = shape[x.rank() - 3];
    int64_t &height = shape[x.rank() - 2];
    int64_t &width = shape[x.rank() - 1];
    const int64_t square = saturating_product(factor, factor);
    if (direction == Direction::kToPixels) {
        if (channels % square != 0) {
            refuse("factor is %" PRId64 ", but its square must divide the %" PRId64 " channels",
                   factor, channels);
        }
        channels /= square;
        height = saturating_product(height, factor);
        width = saturating_product(width, factor);
    } else {
        if (height % factor != 0 || width % factor != 0) {
            refuse("factor is %" PRId64 ", but must divide the height, %" PRId64
                   ", and the width, %" PRId64,
                   factor, height, width);
        }
        channels = saturating_product(channels, square);
        height /= factor;
        width /= factor;
    }
    if (std::max({channels, height, width}) == INT64_MAX) {
        refuse("factor is %" PRId64 ", but the output's extents must fit 64 bits", factor);
    }
    return shape;
}

Rearrangement rearrangement(const Tensor &x, const Tensor &out, int64_t r, Direction direction) {
    const int c = x.rank() - 3;
    const int h = c + 1;
    const int w = c + 2;
    const bool to_pixels = direction == Direction::kToPixels;
    const Tensor &pixels = to_pixels ? out : x;
    const Tensor &channels = to_pixels ? x : out;
    Rearrangement all{&x,
                      {{r, w, 1, c, 1},
                       {channels.extent(w), w, r, w, 1},
                       {r, h, 1, c, r},
                       {channels.extent(h), h, r, h, 1},
                       {pixels.extent(c), c, 1, c, r * r}}};
    if (!to_pixels) {
        for (AxisPair &loop : all.loops) {
            loop = {loop.extent, loop.x_axis, loop.x_step, loop.out_axis, loop.out_step};
        }
    }
    return all;
}

void rearrange_on_cpu(Call &call, const RearrangeProblem &problem) {
    problem.for_each_part([&](const Rearrangement &part) {
        CopyNest nest = nest_of(problem.out, part);
        move(call, nest, should_stream_copy(problem.out));
    });
}

sylvite_status run(sylvite_context *context, const sylvite_tensor *x, const sylvite_tensor *out,
                   const sylvite_pixel_shuffle_options *options, Direction direction) {
    const char *name = direction == Direction::kToPixels ? "pixel_shuffle" : "pixel_unshuffle";
    return run_operation(name, context, [&](Call &call) {
        const Tensor input = call.tensor("x", x);
        const Tensor output = call.tensor("out", out);
        const int64_t factor = checked_factor(options);
        const Shape shape = output_shape(input, factor, direction);
        require_dtype(output, input.dtype());
        require_shape(output, shape.begin(), shape.size());
        require_distinct_elements(output);
        require_disjoint(output, input);
        const auto parts = [&](RearrangeProblem::Visit visit) {
            visit(rearrangement(input, output, factor, direction));
        };
        dispatch(call, RearrangeProblem{output, parts}, rearrange_on_cpu,
                 {&sylvitek_shuffle_grain});
    });
}

sylvite_status describe(const sylvite_tensor *x, sylvite_tensor *out,
                        const sylvite_pixel_shuffle_options *options, Direction direction) {
    return guarded([&] {
        const Tensor input("x", x);
        const Shape shape = output_shape(input, checked_factor(options), direction);
        Shape strides;
        for (int axis = 0; axis < input.rank(); ++axis) {
            strides.push_back(input.stride(axis));
        }
        // A single row or column has no stride, but grows beside the other axis of its plane.
        int64_t &height = strides[input.rank() - 2];
        int64_t &width = strides[input.rank() - 1];
        height = height != 0 ? height : width;
        width = width != 0 ? width : height;
        require_pointer("out", out) = dense_in_order(shape, strides, input.dtype());
    });
}

}  // namespace
}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvite_pixel_shuffle(sylvite_context *context, const sylvite_tensor *x,
                                     const sylvite_tensor *out,
                                     const sylvite_pixel_shuffle_options *options) {
    return run(context, x, out, options, Direction::kToPixels);
}

sylvite_status sylvite_pixel_unshuffle(sylvite_context *context, const sylvite_tensor *x,
                                       const sylvite_tensor *out,
                                       const sylvite_pixel_shuffle_options *options) {
    return run(context, x, out, options, Direction::kToChannels);
}

sylvite_status sylvite_pixel_shuffle_describe(const sylvite_tensor *x, sylvite_tensor *out,
                                              const sylvite_pixel_shuffle_options *options) {
    return describe(x, out, options, Direction::kToPixels);
}

sylvite_status sylvite_pixel_unshuffle_describe(const sylvite_tensor *x, sylvite_tensor *out,
                                                const sylvite_pixel_shuffle_options *options) {
    return describe(x, out, options, Direction::kToChannels);
}
