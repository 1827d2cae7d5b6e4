#include "coo/arguments.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/options.h"
#include "core/overlap.h"

namespace sylvite::internal::coo {
namespace {

Plane first_elements(const Tensor &tensor) {
    return {tensor.empty() ? nullptr : reinterpret_cast<std::byte *>(tensor.data()),
            static_cast<ptrdiff_t>(tensor.byte_stride(0)),
            static_cast<size_t>(tensor.element_size())};
}

// An axis within a row, with its steps in bytes in two tensors.
struct Axis {
    std::array<int64_t, 2> steps;
    size_t extent;
};
using Axes = FixedVector<Axis, SYLVITE_MAX_RANK>;

// Repeats `first` along the axes, of which the first `merged` lie within it.
void append_planes(Plane first, const Axes &axes, int merged, size_t side, Table &planes) {
    const size_t start = planes.size();
    planes.push_back(first);
    for (int a = 0; a < axes.size(); ++a) {
        const size_t inner = planes.size() - start;
        if (a < merged) {
            planes[start].width *= axes[a].extent;
            continue;
        }
        planes.resize(start + inner * axes[a].extent);
        for (size_t p = start + inner; p < planes.size(); ++p) {
            planes[p] = planes[p - inner];
            planes[p].base += axes[a].steps[side];
        }
    }
}

// The modes of all the tensors, in the order given.
Modes listed_modes(const Columns &columns, sylvite_isa isa) {
    Modes modes(isa);
    for (const Tensor &tensor : columns) {
        if (!is_integer(tensor.dtype())) {
            fail(SYLVITE_INVALID_TYPE, "%s has type %s, but must have an integer type",
                 tensor.name(), sylvite_dtype_name(tensor.dtype()));
        }
        const int64_t rank = tensor.rank() == 1 ? 1 : tensor.rank() == 2 ? tensor.extent(1) : 0;
        if (rank < 1 || rank > SYLVITE_COO_MAX_RANK) {
            refuse("%s has shape %s, but must have shape (nnz), or (nnz, rank) with a rank from 1 "
                   "to %d",
                   tensor.name(), tensor.shape_text().c_str(), SYLVITE_COO_MAX_RANK);
        }
        // A broadcast view can claim more entries than a 32-bit size_t counts.
        if (tensor.extent(0) > PTRDIFF_MAX) {
            refuse("%s has shape %s, which is more than memory can address", tensor.name(),
                   tensor.shape_text().c_str());
        }
        if (modes.count + static_cast<size_t>(rank) > SYLVITE_COO_MAX_RANK) {
            refuse("%s has more than %d modes, which is the most that it may have", columns.name(),
                   SYLVITE_COO_MAX_RANK);
        }
        for (int64_t m = 0; m < rank; ++m) {
            Plane column = first_elements(tensor);
            column.base += m == 0 ? 0 : m * tensor.byte_stride(1);
            modes.append(is_signed_integer(tensor.dtype()) ? signed_mode(column)
                                                           : unsigned_mode(column));
        }
    }
    return modes;
}

void put_in_order(Modes &modes, const sylvite_coo_options &options) {
    const auto rank = static_cast<int>(modes.count);
    if (options.order_count != rank) {
        refuse("order lists %d modes, but must list all %d modes of indices", options.order_count,
               rank);
    }
    const Modes listed = modes;
    uint32_t seen = 0;
    for (int i = 0; i < rank; ++i) {
        const int given = options.order[i];
        if (given < -rank || given >= rank) {
            refuse("order lists mode %d, but modes must be from %d to %d", given, -rank, rank - 1);
        }
        const int mode = given < 0 ? given + rank : given;
        if ((seen >> mode & 1U) != 0) {
            refuse("order lists mode %d twice, but must list each mode once", mode);
        }
        seen |= 1U << mode;
        modes.columns[i] = listed.columns[mode];
    }
}

}  // namespace

sylvite_coo_options checked_options(const sylvite_coo_options *given) {
    const auto options =
        read_options(given, sylvite_coo_defaults(), offsetof(sylvite_coo_options, reduce));
    require_reserved(options.reserved == 0 && options.reserved_2 == 0);
    return options;
}

Columns::Columns(Call &call, const char *name, const sylvite_coo_columns *given) : name_(name) {
    if (given == nullptr || given->count == 0) {
        return;
    }
    if (given->count < 0 || given->tensors == nullptr) {
        refuse("%s has count %d and %s tensors, but must list that many tensors", name,
               given->count, given->tensors == nullptr ? "NULL for its" : "some");
    }
    if (given->count == 1) {
        add(call, name, given->tensors);
        return;
    }
    names_.resize(given->count);
    for (int32_t i = 0; i < given->count; ++i) {
        std::snprintf(names_[i].data(), names_[i].size(), "%s[%d]", name, i);
        add(call, names_[i].data(), given->tensors + i);
    }
}

Columns::Columns(Call &call, const char *name, const sylvite_tensor *view) : name_(name) {
    if (view != nullptr) {
        add(call, name, view);
    }
}

void Columns::add(Call &call, const char *name, const sylvite_tensor *view) {
    tensors_.push_back(call.tensor(name, view));
    if (tensors_.back().on_device()) {
        fail(SYLVITE_UNSUPPORTED, "%s is in a device's buffer, but COO operations need host memory",
             name);
    }
}

void Columns::require_rows(size_t count) const {
    for (const Tensor &tensor : tensors_) {
        if (tensor.rank() == 0 || static_cast<uint64_t>(tensor.extent(0)) != count) {
            refuse("%s has shape %s, but must have one row for each of the %zu rows of indices",
                   tensor.name(), tensor.shape_text().c_str(), count);
        }
    }
}

Modes ordered_modes(const Columns &columns, const sylvite_coo_options &options, sylvite_isa isa) {
    if (columns.size() == 0) {
        refuse("%s is NULL or has no columns, but is required", columns.name());
    }
    Modes modes = listed_modes(columns, isa);
    if (options.order_count != 0) {
        put_in_order(modes, options);
    }
    return modes;
}

Indices::Indices(Call &call, const sylvite_coo_columns *given, const sylvite_coo_options &options)
    : columns(call, "indices", given), modes(ordered_modes(columns, options, call.isa())) {
    count = static_cast<size_t>(columns[0].extent(0));
    for (const Tensor &tensor : columns) {
        if (tensor.extent(0) != columns[0].extent(0)) {
            refuse("%s has shape %s and %s has shape %s, but columns must have the same length",
                   columns[0].name(), columns[0].shape_text().c_str(), tensor.name(),
                   tensor.shape_text().c_str());
        }
    }
}

void require_separate(std::initializer_list<const Columns *> outputs,
                      std::initializer_list<const Columns *> inputs) {
    const auto require_apart = [](const Tensor &out,
                                  std::initializer_list<const Columns *> others) {
        for (const Columns *columns : others) {
            for (const Tensor &other : *columns) {
                if (&other == &out) {
                    return;
                }
                require_disjoint(out, other);
            }
        }
    };
    for (const Columns *columns : outputs) {
        for (const Tensor &out : *columns) {
            require_distinct_elements(out);
            require_apart(out, outputs);
            require_apart(out, inputs);
        }
    }
}

Plane checked_vector(const Columns &out, uint64_t length, uint64_t largest) {
    if (out.size() == 0) {
        refuse("%s is NULL, but is required", out.name());
    }
    const Tensor &vector = out[0];
    if (vector.dtype() == SYLVITE_I32 && largest > INT32_MAX && largest != UINT64_MAX) {
        fail(SYLVITE_INVALID_TYPE, "%s has type i32, but must be i64 to hold %" PRIu64, out.name(),
             largest);
    }
    if (vector.dtype() != SYLVITE_I64 && (vector.dtype() != SYLVITE_I32 || largest == UINT64_MAX)) {
        fail(SYLVITE_INVALID_TYPE, "%s has type %s, but must be %s", out.name(),
             sylvite_dtype_name(vector.dtype()), largest == UINT64_MAX ? "i64" : "i32 or i64");
    }
    if (vector.rank() != 1 || static_cast<uint64_t>(vector.extent(0)) != length) {
        refuse("%s has shape %s, but must be a vector of %" PRIu64 " entries", out.name(),
               vector.shape_text().c_str(), length);
    }
    return first_elements(vector);
}

void append_row_planes(const Tensor &from, const Tensor &to, Table &from_planes, Table *to_planes) {
    if (to.empty()) {
        return;
    }
    Axes axes;
    std::array<Plane, 2> firsts = {first_elements(from), first_elements(to)};
    for (int a = 1; a < to.rank(); ++a) {
        Axis axis{{from.byte_stride(a), to.byte_stride(a)}, static_cast<size_t>(to.extent(a))};
        // The order of the bytes within a row does not matter, so every axis of `to` may run
        // forwards.
        for (size_t side = 0; side < 2 && to.byte_stride(a) < 0; ++side) {
            firsts[side].base += axis.steps[side] * (to.extent(a) - 1);
            axis.steps[side] = -axis.steps[side];
        }
        if (axis.extent > 1) {
            axes.push_back(axis);
        }
    }
    axes.sort([](const Axis &a, const Axis &b) { return a.steps[1] < b.steps[1]; });
    int merged = 0;
    for (int64_t width = to.element_size();
         merged < axes.size() && axes[merged].steps[0] == width && axes[merged].steps[1] == width;
         ++merged) {
        width *= static_cast<int64_t>(axes[merged].extent);
    }
    append_planes(firsts[0], axes, merged, 0, from_planes);
    if (to_planes != nullptr) {
        append_planes(firsts[1], axes, merged, 1, *to_planes);
    }
}

Entries checked_entries(const Indices &indices, const Columns &values) {
    values.require_rows(indices.count);
    require_separate({&indices.columns, &values});
    Entries entries{{}, indices.modes, indices.count};
    entries.table.reserve(indices.modes.count + values.size());
    for (const Columns *columns : {&indices.columns, &values}) {
        for (const Tensor &tensor : *columns) {
            append_row_planes(tensor, tensor, entries.table, nullptr);
        }
    }
    return entries;
}

}  // namespace sylvite::internal::coo
