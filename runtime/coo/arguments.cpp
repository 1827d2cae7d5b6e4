#include "coo/arguments.h"

#include <algorithm>
#include <cstdlib>

#include "core/overlap.h"

namespace sylvite::internal::coo {
namespace {

Plane first_elements(const Tensor &tensor) {
    return {tensor.empty() ? nullptr : reinterpret_cast<std::byte *>(tensor.data()),
            static_cast<ptrdiff_t>(tensor.byte_stride(0)),
            static_cast<size_t>(tensor.element_size())};
}

// The fewest planes that cover each row of a tensor whose elements are distinct.
void append_row_planes(const Tensor &tensor, Table &planes) {
    if (tensor.empty()) {
        return;
    }
    struct Axis {
        size_t step;
        size_t extent;
    };
    FixedVector<Axis, SYLVITE_MAX_RANK> axes;
    Plane first = first_elements(tensor);
    for (int axis = 1; axis < tensor.rank(); ++axis) {
        // The order of the bytes within a row does not matter, so every axis may run forwards.
        const int64_t stride = tensor.byte_stride(axis);
        first.base += std::min<int64_t>(stride, 0) * (tensor.extent(axis) - 1);
        axes.push_back(
            {static_cast<size_t>(std::abs(stride)), static_cast<size_t>(tensor.extent(axis))});
    }
    axes.sort([](const Axis &a, const Axis &b) { return a.step < b.step; });
    const size_t start = planes.size();
    planes.push_back(first);
    for (const Axis &axis : axes) {
        const size_t inner = planes.size() - start;
        if (inner == 1 && axis.step == planes[start].width) {
            planes[start].width *= axis.extent;
            continue;
        }
        planes.resize(start + inner * axis.extent);
        for (size_t p = start + inner; p < planes.size(); ++p) {
            planes[p] = planes[p - inner];
            planes[p].base += axis.step;
        }
    }
}

Tensor value_tensor(Call &call, const sylvite_tensor *view, const Tensor &indices) {
    const Tensor values = host_tensor(call, "values", view);
    if (values.rank() == 0 || values.extent(0) != indices.extent(0)) {
        refuse("values has shape %s, but must have one row for each of the %" PRId64
               " rows of indices",
               values.shape_text().c_str(), indices.extent(0));
    }
    require_distinct_elements(values);
    require_disjoint(values, indices);
    return values;
}

}  // namespace

Tensor host_tensor(Call &call, const char *name, const sylvite_tensor *view) {
    const Tensor tensor = call.tensor(name, view);
    if (tensor.on_device()) {
        fail(SYLVITE_UNSUPPORTED, "%s is in a device's buffer, but COO operations need host memory",
             name);
    }
    return tensor;
}

void require_index_type(const Tensor &tensor) {
    if (tensor.dtype() != SYLVITE_I32 && tensor.dtype() != SYLVITE_I64) {
        fail(SYLVITE_INVALID_TYPE, "%s has type %s, but must be i32 or i64", tensor.name(),
             sylvite_dtype_name(tensor.dtype()));
    }
}

Tensor index_tensor(Call &call, const sylvite_tensor *view) {
    const Tensor indices = host_tensor(call, "indices", view);
    require_index_type(indices);
    if (indices.rank() != 2 || indices.extent(1) < 1 || indices.extent(1) > SYLVITE_COO_MAX_RANK) {
        refuse("indices has shape %s, but must have shape (nnz, rank) with a rank from 1 to %d",
               indices.shape_text().c_str(), SYLVITE_COO_MAX_RANK);
    }
    // A broadcast view can claim more entries than a 32-bit size_t counts.
    if (indices.extent(0) > PTRDIFF_MAX) {
        refuse("indices has shape %s, which is more than memory can address",
               indices.shape_text().c_str());
    }
    return indices;
}

Modes ordered_modes(const Tensor &indices, const sylvite_coo_options &options) {
    const auto rank = static_cast<int>(indices.extent(1));
    if (options.order_count != 0 && options.order_count != rank) {
        refuse("order lists %d modes, but must list all %d modes of indices", options.order_count,
               rank);
    }
    Modes modes;
    uint32_t listed = 0;
    for (int i = 0; i < rank; ++i) {
        const int given = options.order_count == 0 ? i : options.order[i];
        if (given < -rank || given >= rank) {
            refuse("order lists mode %d, but modes must be from %d to %d", given, -rank, rank - 1);
        }
        const int mode = given < 0 ? given + rank : given;
        if ((listed >> mode & 1U) != 0) {
            refuse("order lists mode %d twice, but must list each mode once", mode);
        }
        listed |= 1U << mode;
        Plane column = first_elements(indices);
        column.base += mode * indices.byte_stride(1);
        modes.append(column);
    }
    return modes;
}

Entries checked_entries(Call &call, const sylvite_tensor *indices, const sylvite_tensor *values,
                        const sylvite_coo_options &options) {
    const Tensor rows = index_tensor(call, indices);
    require_distinct_elements(rows);
    Entries entries{{}, ordered_modes(rows, options), static_cast<size_t>(rows.extent(0))};
    entries.table.reserve(entries.modes.count + 1);
    append_row_planes(rows, entries.table);
    entries.index_planes = entries.table.size();
    if (values != nullptr) {
        append_row_planes(value_tensor(call, values, rows), entries.table);
    }
    return entries;
}

}  // namespace sylvite::internal::coo
