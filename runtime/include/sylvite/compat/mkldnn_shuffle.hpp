// The call shapes of mkl-dnn 1.0's shuffle descriptor. There are no engines, streams or primitives:
// shuffle_execute runs a descriptor. Nothing here throws, and a refused call writes nothing.
#ifndef SYLVITE_COMPAT_MKLDNN_SHUFFLE_HPP
#define SYLVITE_COMPAT_MKLDNN_SHUFFLE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "sylvite/shuffle.h"

namespace sylvite::compat::mkldnn {

enum mkldnn_status_t {
    mkldnn_success = 0,
    mkldnn_out_of_memory = 1,
    mkldnn_invalid_arguments = 2,
    mkldnn_unimplemented = 3,
    mkldnn_runtime_error = 5
};

enum mkldnn_prop_kind_t {
    mkldnn_prop_kind_undef = 0,
    mkldnn_forward_training = 64,
    mkldnn_forward_inference = 96,
    mkldnn_forward = mkldnn_forward_training,
    mkldnn_forward_scoring = mkldnn_forward_inference,
    mkldnn_backward_data = 160
};

enum mkldnn_data_type_t {
    mkldnn_data_type_undef = 0,
    mkldnn_f16 = SYLVITE_F16,
    mkldnn_bf16 = SYLVITE_BF16,
    mkldnn_f32 = SYLVITE_F32,
    mkldnn_s32 = SYLVITE_I32,
    mkldnn_s8 = SYLVITE_I8,
    mkldnn_u8 = SYLVITE_U8
};

// A tag's hexadecimal digits are the channels in a block (two digits), then the axes, numbered
// from 1, outermost first.
enum mkldnn_format_tag_t : uint32_t {
    mkldnn_format_tag_undef = 0,
    mkldnn_x = 0x0110000,
    mkldnn_nc = 0x0112000,
    mkldnn_cn = 0x0121000,
    mkldnn_ncw = 0x0112300,
    mkldnn_nwc = 0x0113200,
    mkldnn_nchw = 0x0112340,
    mkldnn_nhwc = 0x0113420,
    mkldnn_chwn = 0x0123410,
    mkldnn_ncdhw = 0x0112345,
    mkldnn_ndhwc = 0x0113452,
    mkldnn_nCw4c = 0x0412300,
    mkldnn_nCw8c = 0x0812300,
    mkldnn_nCw16c = 0x1012300,
    mkldnn_nChw4c = 0x0412340,
    mkldnn_nChw8c = 0x0812340,
    mkldnn_nChw16c = 0x1012340,
    mkldnn_nCdhw4c = 0x0412345,
    mkldnn_nCdhw8c = 0x0812345,
    mkldnn_nCdhw16c = 0x1012345
};

using mkldnn_dim_t = int64_t;
using mkldnn_dims_t = mkldnn_dim_t[SYLVITE_MAX_RANK];

struct mkldnn_memory_desc_t {
    int ndims;
    mkldnn_dims_t dims;
    mkldnn_data_type_t data_type;
    sylvite_tensor layout;  // Without data. A blocked format has one more axis, within the block.
};

struct mkldnn_shuffle_desc_t {
    mkldnn_prop_kind_t prop_kind;
    mkldnn_memory_desc_t data_desc;
    int axis;
    mkldnn_dim_t group_size;
};

// Row-major if `strides` is null.
inline mkldnn_status_t mkldnn_memory_desc_init_by_strides(mkldnn_memory_desc_t *desc, int ndims,
                                                          const mkldnn_dim_t *dims,
                                                          mkldnn_data_type_t data_type,
                                                          const mkldnn_dim_t *strides) {
    if (desc == nullptr || dims == nullptr || ndims < 1 || ndims > SYLVITE_MAX_RANK ||
        sylvite_dtype_size(data_type) == 0) {
        return mkldnn_invalid_arguments;
    }
    const auto has_negative = [ndims](const mkldnn_dim_t *values) {
        return values != nullptr && *std::min_element(values, values + ndims) < 0;
    };
    if (has_negative(dims) || has_negative(strides)) {
        return mkldnn_invalid_arguments;
    }
    mkldnn_memory_desc_t made{
        ndims, {}, data_type, sylvite_view(nullptr, data_type, ndims, dims, strides)};
    std::copy_n(dims, ndims, made.dims);
    *desc = made;
    return mkldnn_success;
}

inline mkldnn_status_t mkldnn_memory_desc_init_by_tag(mkldnn_memory_desc_t *desc, int ndims,
                                                      const mkldnn_dim_t *dims,
                                                      mkldnn_data_type_t data_type,
                                                      mkldnn_format_tag_t tag) {
    const auto axis_at = [tag](int place) {
        return place < 5 ? static_cast<int>((tag >> (16 - (4 * place))) & 0xF) - 1 : -1;
    };
    if (ndims < 1 || axis_at(ndims - 1) < 0 || axis_at(ndims) >= 0 ||
        mkldnn_memory_desc_init_by_strides(desc, ndims, dims, data_type, nullptr) !=
            mkldnn_success) {
        return mkldnn_invalid_arguments;
    }
    sylvite_tensor &layout = desc->layout;
    const int64_t block = tag >> 20;
    if (block > 1) {
        layout.shape[1] = (layout.shape[1] / block) + (layout.shape[1] % block != 0 ? 1 : 0);
        layout.shape[ndims] = block;
        layout.strides[ndims] = 1;
        layout.rank = ndims + 1;
    }
    // Unsigned, so that an absurd shape wraps here and is refused by shuffle_execute.
    auto stride = static_cast<uint64_t>(block);
    for (int place = ndims - 1; place >= 0; --place) {
        layout.strides[axis_at(place)] = static_cast<int64_t>(stride);
        stride *= static_cast<uint64_t>(layout.shape[axis_at(place)]);
    }
    return mkldnn_success;
}

// The bytes to allocate, padding included.
inline size_t mkldnn_memory_desc_get_size(const mkldnn_memory_desc_t *desc) {
    if (desc == nullptr) {
        return 0;
    }
    size_t elements = 1;
    for (int axis = 0; axis < desc->layout.rank; ++axis) {
        if (desc->layout.shape[axis] == 0) {
            return 0;
        }
        elements += static_cast<size_t>(desc->layout.shape[axis] - 1) *
                    static_cast<size_t>(desc->layout.strides[axis]);
    }
    return elements * sylvite_dtype_size(desc->data_type);
}

namespace detail {

inline mkldnn_status_t describe_shuffle(mkldnn_shuffle_desc_t *desc, mkldnn_prop_kind_t prop_kind,
                                        const mkldnn_memory_desc_t *data, int axis,
                                        mkldnn_dim_t group_size) {
    if (desc == nullptr || data == nullptr || axis < 0 || axis >= data->ndims) {
        return mkldnn_invalid_arguments;
    }
    const mkldnn_dim_t channels = data->dims[axis];
    if (group_size < 1 || group_size > channels || channels % group_size != 0) {
        return mkldnn_invalid_arguments;
    }
    *desc = {prop_kind, *data, axis, group_size};
    return mkldnn_success;
}

}  // namespace detail

inline mkldnn_status_t mkldnn_shuffle_forward_desc_init(mkldnn_shuffle_desc_t *desc,
                                                        mkldnn_prop_kind_t prop_kind,
                                                        const mkldnn_memory_desc_t *data_desc,
                                                        int axis, mkldnn_dim_t group_size) {
    const bool forward =
        prop_kind == mkldnn_forward_training || prop_kind == mkldnn_forward_inference;
    return forward ? detail::describe_shuffle(desc, prop_kind, data_desc, axis, group_size)
                   : mkldnn_invalid_arguments;
}

inline mkldnn_status_t mkldnn_shuffle_backward_desc_init(mkldnn_shuffle_desc_t *desc,
                                                         const mkldnn_memory_desc_t *diff_data_desc,
                                                         int axis, mkldnn_dim_t group_size) {
    return detail::describe_shuffle(desc, mkldnn_backward_data, diff_data_desc, axis, group_size);
}

// Forward: `from` is src and `to` is dst. Backward: `from` is diff_dst and `to` is diff_src.
inline mkldnn_status_t shuffle_execute(const mkldnn_shuffle_desc_t *desc, const void *from,
                                       void *to, sylvite_context *context = nullptr) {
    if (desc == nullptr) {
        return mkldnn_invalid_arguments;
    }
    const mkldnn_memory_desc_t &data = desc->data_desc;
    sylvite_shuffle_options options = sylvite_shuffle_defaults();
    options.axis = desc->axis;
    options.group_size = desc->group_size;
    options.backward = desc->prop_kind == mkldnn_backward_data ? 1 : 0;
    if (desc->axis == 1 && data.layout.rank > data.ndims) {
        options.block_axis = data.ndims;
        options.channels = data.dims[1];
    }
    sylvite_tensor x = data.layout;
    sylvite_tensor out = data.layout;
    x.data = const_cast<void *>(from);
    out.data = to;
    switch (sylvite_shuffle(context, &x, &out, &options)) {
    case SYLVITE_OK: return mkldnn_success;
    case SYLVITE_INVALID_ARGUMENT:
    case SYLVITE_INVALID_TYPE: return mkldnn_invalid_arguments;
    case SYLVITE_OUT_OF_MEMORY: return mkldnn_out_of_memory;
    case SYLVITE_UNSUPPORTED: return mkldnn_unimplemented;
    default: return mkldnn_runtime_error;
    }
}

}  // namespace sylvite::compat::mkldnn

#endif
