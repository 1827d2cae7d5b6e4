// The block formats. Splitting each blocked axis in two makes a block a row, which the along-axes
// family runs on any back end. Partial blocks get views of their own.
#include <algorithm>

#include "core/arithmetic.h"
#include "core/options.h"
#include "core/overlap.h"
#include "families/problem.h"
#include "kernels/quantize.h"
#include "ops/block_formats.h"

namespace sylvite::internal {
namespace {

struct Format {
    const char *name;
    const sylvitek_operation *quantize, *dequantize;
    sylvite_dtype data, scales;
    int blocked_axes;  // The last so many.
    std::array<int64_t, 2> block;
    int packing;  // The elements in one of `data`.
};

// In the order of sylvite_format.
// clang-format off
const std::array<Format, 3> kFormats = {{
    {"fp8", &sylvitek_operation_quantize_fp8, &sylvitek_operation_dequantize_fp8,
     SYLVITE_F8_E4M3FN, SYLVITE_F32, 2, {128, 128}, 1},
    {"mxfp8", &sylvitek_operation_quantize_mxfp8, &sylvitek_operation_dequantize_mxfp8,
     SYLVITE_F8_E4M3FN, SYLVITE_U8, 1, {1, SYLVITEK_MX_BLOCK}, 1},
    {"mxfp4", &sylvitek_operation_quantize_mxfp4, &sylvitek_operation_dequantize_mxfp4,
     SYLVITE_U8, SYLVITE_U8, 1, {1, SYLVITEK_MX_BLOCK}, 2},
}};
// clang-format on

const Format &checked_format(sylvite_format format) {
    if (format < 0 || format >= static_cast<int>(kFormats.size())) {
        refuse("format is %d, but must be fp8 (0), mxfp8 (1) or mxfp4 (2)", format);
    }
    return kFormats[format];
}

// The shapes of the three tensors, as the options and the first input give them.
class Blocking {
public:
    Blocking(const sylvite_quantize_options *given, const Tensor &input, bool input_is_data)
        : options(read_options(given, sylvite_quantize_defaults())),
          format(checked_format(options.format)) {
        if (options.rounding < SYLVITE_ROUND_NEAREST ||
            options.rounding > SYLVITE_ROUND_STOCHASTIC) {
            refuse("rounding is %d, but must be nearest (0), truncate (1) or stochastic (2)",
                   options.rounding);
        }
        input_is_data ? require_dtype(input, format.data) : require_float(input);
        if (input.rank() < format.blocked_axes) {
            refuse("%s has rank %d, but %s needs at least %d", input.name(), input.rank(),
                   format.name, format.blocked_axes);
        }
        const int per_element = input_is_data ? format.packing : 1;
        const int64_t last = input.extent(input.rank() - 1);
        if (format.blocked_axes == 1 && last % (SYLVITEK_MX_BLOCK / per_element) != 0) {
            refuse("%s has shape %s, but in %s its last extent must be a multiple of %d",
                   input.name(), input.shape_text().c_str(), format.name,
                   SYLVITEK_MX_BLOCK / per_element);
        }
        const std::array<int64_t, 2> wanted = checked_block();
        for (int axis = 0; axis < input.rank(); ++axis) {
            const int from_end = input.rank() - axis;
            const int64_t extent =
                saturating_product(input.extent(axis), from_end == 1 ? per_element : 1);
            const int64_t side = from_end <= format.blocked_axes ? wanted[2 - from_end] : 1;
            values.push_back(extent);
            block.push_back(std::max<int64_t>(side < 0 ? extent : std::min(side, extent), 1));
            data.push_back(from_end == 1 ? extent / format.packing : extent);
            scales.push_back(extent == 0 ? 0 : ((extent - 1) / block.back()) + 1);
        }
    }

    void check_given(const Tensor &factors) const {
        require_type_of(factors, format.dequantize->operands[1]);
        require_shape(factors, scales.begin(), scales.size());
    }

    sylvite_quantize_options options;
    const Format &format;
    Shape values, data, scales, block;

private:
    [[nodiscard]] std::array<int64_t, 2> checked_block() const {
        const std::array<int64_t, 2> given = {options.block_rows, options.block_columns};
        if (given[0] == 0 && given[1] == 0) {
            return format.block;
        }
        const auto is_side = [](int64_t side) { return side > 0 || side == SYLVITE_WHOLE_AXIS; };
        const bool is_fixed = format.blocked_axes == 1;
        if (is_fixed ? given != format.block : !is_side(given[0]) || !is_side(given[1])) {
            refuse("block is (%" PRId64 ", %" PRId64 "), but in %s %s", given[0], given[1],
                   format.name,
                   is_fixed ? "it must be (1, 32)"
                            : "each side must be positive, or -1 for an axis");
        }
        return given;
    }
};

// The tensors in the order of Role, and what counts the row-major index, as far as they are cut.
struct Views {
    enum Role : uint8_t { kValues, kData, kScales };
    std::array<sylvite_tensor, 3> tensors;
    Shape index_strides;
    uint64_t first_index = 0;
    sylvitek_block_options options;

    void advance(const std::array<const Tensor *, 3> &whole, int axis, int64_t elements,
                 int64_t blocks, int64_t index_stride) {
        for (const Role role : {kValues, kData, kScales}) {
            // Packed data has no partial blocks, so it never moves along its last axis.
            const int64_t bytes =
                whole[role]->byte_stride(axis) * (role == kScales ? blocks : elements);
            if (whole[role]->on_device()) {
                tensors[role].byte_offset += bytes;
            } else {  // An offset may not be negative.
                tensors[role].data = static_cast<char *>(tensors[role].data) + bytes;
            }
        }
        first_index += static_cast<uint64_t>(elements * index_stride);
    }

    void add_axis(Role role, int64_t extent, int64_t stride) {
        sylvite_tensor &tensor = tensors[role];
        tensor.shape[tensor.rank] = extent;
        tensor.strides[tensor.rank++] = stride;
    }
};

class BlockRunner {
public:
    BlockRunner(Call &call, const Blocking &blocking, const std::array<const Tensor *, 3> &tensors,
                bool quantizes)
        : call_(call), blocking_(blocking), tensors_(tensors), quantizes_(quantizes) {}

    void run() const {
        if (tensors_[Views::kValues]->empty()) {
            return;
        }
        Views views{{}, {}, 0, {sizeof views.options, 0, {}, 0, blocking_.options.seed}};
        views.options.rounding = blocking_.options.rounding;
        for (size_t role = 0; role < tensors_.size(); ++role) {
            views.tensors[role] = tensors_[role]->view();
            views.tensors[role].rank = 0;
        }
        cut(views, 0, tensors_[Views::kValues]->count());
    }

private:
    // `elements` counts those of this axis and the later ones.
    // NOLINTNEXTLINE(misc-no-recursion): once for each axis.
    void cut(const Views &views, int axis, int64_t elements) const {
        const int rank = blocking_.values.size();
        if (axis == rank) {
            return run_rows(views);
        }
        const int64_t extent = blocking_.values[axis];
        const int64_t index_stride = elements / extent;
        // Splitting adds axes, so the first ones of a high rank are taken an index at a time.
        if (rank + blocking_.format.blocked_axes - axis > SYLVITE_MAX_RANK) {
            for (int64_t index = 0; index < extent; ++index) {
                Views slice = views;
                slice.advance(tensors_, axis, index, index, index_stride);
                cut(slice, axis + 1, index_stride);
            }
            return;
        }
        const int64_t side = blocking_.block[axis];
        const int64_t whole = extent / side;
        cut(with_blocks(views, axis, whole, side, index_stride), axis + 1, index_stride);
        if (extent % side != 0) {
            Views edge = with_blocks(views, axis, 1, extent % side, index_stride);
            edge.advance(tensors_, axis, whole * side, whole, index_stride);
            cut(edge, axis + 1, index_stride);
        }
    }

    // An axis that counts the blocks, and if the axis is blocked, one that runs through a block.
    [[nodiscard]] Views with_blocks(Views views, int axis, int64_t count, int64_t side,
                                    int64_t index_stride) const {
        const int from_end = blocking_.values.size() - axis;
        const bool is_blocked = from_end <= blocking_.format.blocked_axes;
        // Given its scale, each line of a block can be a row, and memory is then read in order.
        const bool is_in_row = is_blocked && (quantizes_ || from_end == 1);
        const std::array<int64_t, 3> sides = {
            side, from_end == 1 ? side / blocking_.format.packing : side, 1};
        for (const auto role : {Views::kValues, Views::kData, Views::kScales}) {
            views.add_axis(role, count, tensors_[role]->stride(axis) * sides[role]);
            if (is_blocked && !is_in_row && role == Views::kScales) {
                views.add_axis(role, side, 0);
            } else if (is_blocked) {
                views.add_axis(role, sides[role], tensors_[role]->stride(axis));
            }
        }
        views.index_strides.push_back(index_stride * side);
        if (is_in_row) {
            views.options.axes[views.options.axis_count++] = views.index_strides.size();
        }
        if (is_blocked) {
            views.index_strides.push_back(index_stride);
        }
        return views;
    }

    void run_rows(const Views &views) const {
        const auto &[values, data, scales] = views.tensors;
        const std::array operands =
            quantizes_ ? std::array{&values, &data, &scales} : std::array{&data, &scales, &values};
        const Format &format = blocking_.format;
        Problem problem(&call_, quantizes_ ? *format.quantize : *format.dequantize, operands.data(),
                        &views.options);
        problem.index_offset = views.first_index;
        problem.index_strides = &views.index_strides;
        run_along_axes(call_, problem);
    }

    Call &call_;
    const Blocking &blocking_;
    std::array<const Tensor *, 3> tensors_;
    bool quantizes_;
};

void check_output(const Tensor &out, const Shape &shape, const Tensor &first,
                  const Tensor *second) {
    require_shape(out, shape.begin(), shape.size());
    require_distinct_elements(out);
    require_disjoint(out, first);
    if (second != nullptr) {
        require_disjoint(out, *second);
    }
}

}  // namespace
}  // namespace sylvite::internal

using namespace sylvite::internal;

sylvite_status sylvite_quantize(sylvite_context *context, const sylvite_tensor *x,
                                const sylvite_tensor *data, const sylvite_tensor *scales,
                                const sylvite_quantize_options *options) {
    return run_operation("quantize", context, [&](Call &call) {
        const Tensor values = call.tensor("x", x);
        const Tensor elements = call.tensor("data", data);
        const Tensor factors = call.tensor("scales", scales);
        const Blocking blocking(options, values, false);
        require_dtype(elements, blocking.format.data);
        require_dtype(factors, blocking.format.scales);
        check_output(elements, blocking.data, values, nullptr);
        check_output(factors, blocking.scales, values, &elements);
        BlockRunner(call, blocking, {&values, &elements, &factors}, true).run();
    });
}

sylvite_status sylvite_dequantize(sylvite_context *context, const sylvite_tensor *data,
                                  const sylvite_tensor *scales, const sylvite_tensor *out,
                                  const sylvite_quantize_options *options) {
    return run_operation("dequantize", context, [&](Call &call) {
        const Tensor elements = call.tensor("data", data);
        const Tensor factors = call.tensor("scales", scales);
        const Tensor values = call.tensor("out", out);
        const Blocking blocking(options, elements, true);
        blocking.check_given(factors);
        require_float(values);
        check_output(values, blocking.values, elements, &factors);
        BlockRunner(call, blocking, {&values, &elements, &factors}, false).run();
    });
}

sylvite_status sylvite_quantize_describe(const sylvite_tensor *x, sylvite_tensor *data,
                                         sylvite_tensor *scales,
                                         const sylvite_quantize_options *options) {
    return guarded([&] {
        const Tensor values("x", x);
        const Blocking blocking(options, values, false);
        sylvite_tensor &factors = require_pointer("scales", scales);
        require_pointer("data", data) = dense_like(values, blocking.data, blocking.format.data);
        factors = dense_like(values, blocking.scales, blocking.format.scales);
    });
}

sylvite_status sylvite_dequantize_describe(const sylvite_tensor *data, const sylvite_tensor *scales,
                                           sylvite_tensor *out,
                                           const sylvite_quantize_options *options) {
    return guarded([&] {
        const Tensor elements("data", data);
        const Blocking blocking(options, elements, true);
        blocking.check_given(Tensor("scales", scales));
        require_pointer("out", out) = dense_like(elements, blocking.values, SYLVITE_F32);
    });
}
