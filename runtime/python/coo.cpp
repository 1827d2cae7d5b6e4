// The COO operations. sylvite/_coo.py holds their signatures and passes every argument.
#include "sylvite/coo.h"

#include "python/arguments.h"
#include "python/call.h"

namespace sylvite::python {
namespace {

using nb::handle;

sylvite_coo_options options_with(handle order) {
    sylvite_coo_options options = sylvite_coo_defaults();
    if (!order.is_none()) {
        options.order_count = integers("order", order, options.order);
        if (options.order_count == 0) {
            raise(PyExc_ValueError, "order is %R, but must list every mode", order.ptr());
        }
    }
    return options;
}

// Indices and optional values, both rewritten in place.
class Entries {
public:
    Entries(handle indices, handle values, Elements elements)
        : indices_(borrow("indices", indices, Access::kWrite)),
          values_(values.is_none() ? Array() : borrow("values", values, Access::kWrite, elements)) {
    }

    template <class Function, class... Rest> void rewrite(Function *function, Rest... rest) const {
        const sylvite_tensor *values = values_.owner.is_valid() ? &values_.view : nullptr;
        call(indices_.count() + values_.count(), function, nullptr, &indices_.view, values,
             rest...);
        mark_written(indices_);
        mark_written(values_);
    }

private:
    Array indices_;
    Array values_;
};

nb::object sort(handle indices, handle values, handle order, handle stable) {
    sylvite_coo_options options = options_with(order);
    options.stable = flag(stable);
    Entries(indices, values, Elements::kBytes).rewrite(sylvite_coo_sort, &options);
    return nb::none();
}

nb::object coalesce(handle indices, handle values, handle order) {
    const sylvite_coo_options options = options_with(order);
    int64_t nnz = 0;
    Entries(indices, values, Elements::kNumbers).rewrite(sylvite_coo_coalesce, &nnz, &options);
    return nb::int_(nnz);
}

nb::object is_sorted(handle indices_object, handle order, handle unique) {
    sylvite_coo_options options = options_with(order);
    options.unique = flag(unique);
    const Array indices = borrow("indices", indices_object);
    int32_t sorted = 0;
    call(indices.count(), sylvite_coo_is_sorted, nullptr, &indices.view, &sorted, &options);
    return nb::bool_(sorted != 0);
}

nb::object row_pointers(handle indices_object, handle rows_object, handle order,
                        handle out_object) {
    const sylvite_coo_options options = options_with(order);
    const auto rows = integer<int64_t>("rows", rows_object);
    if (rows < 0 || rows == INT64_MAX) {
        raise(PyExc_ValueError, "rows is %R, but must be from 0 to 2**63 - 2", rows_object.ptr());
    }
    const int64_t length = rows + 1;
    const Array indices = borrow("indices", indices_object);
    const Array out =
        out_object.is_none()
            ? allocate(indices, sylvite_view(nullptr, indices.view.dtype, 1, &length, nullptr))
            : borrow("out", out_object, Access::kWrite);
    if (out.count() != static_cast<uint64_t>(length)) {
        raise(PyExc_ValueError, "out has %llu entries, but must have rows + 1, which is %lld",
              static_cast<unsigned long long>(out.count()), static_cast<long long>(length));
    }
    call(indices.count() + out.count(), sylvite_coo_row_pointers, nullptr, &indices.view, &out.view,
         &options);
    mark_written(out);
    return out.owner;
}

}  // namespace

void define_coo_operations(nb::module_ &module) {
    define(module, "coo_sort", sort);
    define(module, "coo_coalesce", coalesce);
    define(module, "coo_is_sorted", is_sorted);
    define(module, "coo_row_pointers", row_pointers);
}

}  // namespace sylvite::python
