// The COO operations. sylvite/_coo.py holds their signatures, allocates their results, and passes
// indices and values as tuples of columns.
#include "sylvite/coo.h"

#include <array>
#include <string>
#include <vector>

#include "core/huge_pages.h"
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

sylvite_reduce reduction(handle reduce) {
    return choice("reduce", reduce, {"sum", "mean", "min", "max", "first", "last"});
}

Elements elements_for(sylvite_reduce reduce) {
    return reduce >= SYLVITE_REDUCE_FIRST ? Elements::kBytes : Elements::kNumbers;
}

class Columns {
public:
    Columns(const char *name, handle tuple, Access access = Access::kRead,
            Elements elements = Elements::kNumbers) {
        const size_t count = nb::len(tuple);
        for (size_t i = 0; i < count; ++i) {
            const std::string own_name =
                count == 1 ? name : std::string(name) + "[" + std::to_string(i) + "]";
            arrays_.push_back(
                borrow(own_name.c_str(), PyTuple_GetItem(tuple.ptr(), i), access, elements));
            views_.push_back(arrays_.back().view);
        }
        list_ = {views_.data(), static_cast<int32_t>(count)};
    }
    // Results that have just been allocated, and so are dense.
    Columns(handle tuple, Elements elements) : Columns("out", tuple, Access::kWrite, elements) {
        for (const Array &array : arrays_) {
            internal::prefer_huge_pages(array.view.data,
                                        array.count() * sylvite_dtype_size(array.view.dtype));
        }
    }
    Columns(const Columns &) = delete;
    Columns &operator=(const Columns &) = delete;

    [[nodiscard]] const sylvite_coo_columns *list() const { return &list_; }
    [[nodiscard]] const sylvite_tensor *only() const {
        return views_.empty() ? nullptr : &views_[0];
    }
    [[nodiscard]] const std::vector<Array> &arrays() const { return arrays_; }

    // Elements taken as bytes come in the widest pieces that their alignment allows, and an input
    // may be less aligned than its result.
    void split_like(const Columns &inputs) {
        for (size_t i = 0; i < views_.size() && i < inputs.views_.size(); ++i) {
            sylvite_tensor &view = views_[i];
            const sylvite_tensor &input = inputs.views_[i];
            const auto pieces = static_cast<int64_t>(sylvite_dtype_size(view.dtype) /
                                                     sylvite_dtype_size(input.dtype));
            if (pieces > 1) {
                std::array<int64_t, SYLVITE_MAX_RANK> strides{};
                for (int axis = 0; axis < input.rank; ++axis) {
                    strides[axis] = axis + 1 < input.rank ? view.strides[axis] * pieces : 1;
                }
                view =
                    sylvite_view(view.data, input.dtype, input.rank, input.shape, strides.data());
            }
        }
    }

    void mark_all_written() const {
        for (const Array &array : arrays_) {
            mark_written(array);
        }
    }

private:
    std::vector<Array> arrays_;
    std::vector<sylvite_tensor> views_;
    sylvite_coo_columns list_{};
};

Work work_of(std::initializer_list<const Columns *> arguments) {
    Work work(0);
    for (const Columns *columns : arguments) {
        for (const Array &array : columns->arrays()) {
            work.elements += array.count();
            work.on_torch |= array.kind == Kind::kTorch;
        }
    }
    return work;
}

// Calls a function that reorders its arguments, as it may have done even if it fails.
template <class Function, class... Rest>
void rewrite(Function *function, const Columns &indices, const Columns &values, Rest... rest) {
    indices.mark_all_written();
    values.mark_all_written();
    call(work_of({&indices, &values}), function, nullptr, indices.list(), values.list(), rest...);
}

// The ndarray or the tensor through which a function will see an argument.
nb::object plain_array(handle name_object, handle object, handle reduce, handle written) {
    const char *const name = nb::borrow<nb::str>(name_object).c_str();
    const Array array = borrow(name, object, flag(written) != 0 ? Access::kWrite : Access::kRead,
                               elements_for(reduction(reduce)));
    if (array.kind == Kind::kVulkan) {
        raise(PyExc_ValueError, "%s is in a device's buffer, but COO operations need host memory",
              name);
    }
    return array.owner;
}

nb::object sort(handle indices, handle values, handle order, handle stable) {
    sylvite_coo_options options = options_with(order);
    options.stable = flag(stable);
    const Columns keys("indices", indices, Access::kWrite);
    rewrite(sylvite_coo_sort_columns, keys,
            Columns("values", values, Access::kWrite, Elements::kBytes), &options);
    return nb::none();
}

// In place if `out_indices` is None.
nb::object coalesce(handle indices, handle values, handle out_indices, handle out_values,
                    handle order, handle reduce) {
    sylvite_coo_options options = options_with(order);
    options.reduce = reduction(reduce);
    const Access access = out_indices.is_none() ? Access::kWrite : Access::kRead;
    const Columns keys("indices", indices, access);
    const Columns terms("values", values, access, elements_for(options.reduce));
    int64_t nnz = 0;
    if (access == Access::kWrite) {
        rewrite(sylvite_coo_coalesce_columns, keys, terms, &nnz, &options);
        return nb::int_(nnz);
    }
    const Columns rows(out_indices, Elements::kNumbers);
    Columns results(out_values, elements_for(options.reduce));
    results.split_like(terms);
    call(work_of({&keys, &terms}), sylvite_coo_coalesce_copy, nullptr, keys.list(), terms.list(),
         rows.list(), results.list(), &nnz, &options);
    return nb::int_(nnz);
}

nb::object is_sorted(handle indices, handle order, handle unique) {
    sylvite_coo_options options = options_with(order);
    options.unique = flag(unique);
    const Columns keys("indices", indices);
    int32_t sorted = 0;
    call(work_of({&keys}), sylvite_coo_is_sorted_columns, nullptr, keys.list(), &sorted, &options);
    return nb::bool_(sorted != 0);
}

nb::object row_pointers(handle indices, handle length, handle order, handle out) {
    const sylvite_coo_options options = options_with(order);
    const Columns keys("indices", indices);
    const Columns pointers("out", out, Access::kWrite);
    const uint64_t count = pointers.arrays()[0].count();
    if (count != integer<int64_t>("rows + 1", length) + uint64_t{0}) {
        raise(PyExc_ValueError, "out has %llu entries, but must have rows + 1, which is %R",
              static_cast<unsigned long long>(count), length.ptr());
    }
    call(work_of({&keys, &pointers}), sylvite_coo_row_pointers_columns, nullptr, keys.list(),
         pointers.only(), &options);
    pointers.mark_all_written();
    return nb::none();
}

nb::object argsort(handle indices, handle out, handle order) {
    const sylvite_coo_options options = options_with(order);
    const Columns keys("indices", indices);
    const Columns permutation(out, Elements::kNumbers);
    call(work_of({&keys}), sylvite_coo_argsort, nullptr, keys.list(), permutation.only(), &options);
    return nb::none();
}

nb::object unique(handle indices, handle out_rows, handle out_index, handle out_inverse,
                  handle out_counts) {
    const Columns keys("indices", indices);
    const Columns rows(out_rows, Elements::kNumbers);
    const Columns index(out_index, Elements::kNumbers);
    const Columns inverse(out_inverse, Elements::kNumbers);
    const Columns counts(out_counts, Elements::kNumbers);
    const sylvite_coo_unique_outputs out{*rows.list(), index.only(), inverse.only(), counts.only()};
    int64_t count = 0;
    call(work_of({&keys}), sylvite_coo_unique, nullptr, keys.list(), &out, &count, nullptr);
    return nb::int_(count);
}

nb::object to_csr(handle indices, handle values, handle shape, handle out_data,
                  handle columns_and_pointers) {
    const Columns keys("indices", indices);
    const Columns terms("values", values);
    const Columns data(out_data, Elements::kNumbers);
    const Columns vectors(columns_and_pointers, Elements::kNumbers);
    sylvite_csr out{{}, *data.list(), vectors.only(), vectors.only() + 1};
    integers("shape", shape, out.shape);
    int64_t nnz = 0;
    call(work_of({&keys, &terms, &vectors}), sylvite_coo_to_csr, nullptr, keys.list(), terms.list(),
         &out, &nnz, nullptr);
    return nb::int_(nnz);
}

}  // namespace

void define_coo_operations(nb::module_ &module) {
    define(module, "coo_array", plain_array);
    define(module, "coo_sort", sort);
    define(module, "coo_coalesce", coalesce);
    define(module, "coo_is_sorted", is_sorted);
    define(module, "coo_row_pointers", row_pointers);
    define(module, "coo_argsort", argsort);
    define(module, "coo_unique", unique);
    define(module, "coo_to_csr", to_csr);
}

}  // namespace sylvite::python
