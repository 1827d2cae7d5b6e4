// The dense operations. sylvite/__init__.py holds their signatures and passes every argument.
#include <algorithm>
#include <cstring>

#include "core/dtype.h"
#include "core/float_environment.h"
#include "python/arguments.h"
#include "python/call.h"
#include "python/devices.h"
#include "python/numpy_arrays.h"
#include "sylvite/sylvite.h"

namespace sylvite::python {
namespace {

using nb::handle;

// The caller's `out`, or else a new array.
class Output {
public:
    // describe() gives the new array's type, shape and strides.
    template <class Describe>
    Output(handle out, const Array &like, const Describe &describe,
           Elements elements = Elements::kNumbers)
        : given_(out), array_(!out.is_none() ? borrow("out", out, Access::kWrite, elements)
                                             : allocate(like, describe())) {}

    [[nodiscard]] const Array &array() const { return array_; }
    [[nodiscard]] const sylvite_tensor *view() const { return &array_.view; }

    nb::object finish() {
        if (!given_.is_none()) {
            mark_written(array_);
            return nb::borrow(given_);
        }
        return array_.kind == Kind::kNumpyScalar ? unwrap_scalar(std::move(array_.owner))
                                                 : std::move(array_.owner);
    }

private:
    handle given_;
    Array array_;
};

auto shaped_like(const Array &x, sylvite_dtype dtype) {
    return [&x, dtype] {
        sylvite_tensor description = x.view;
        description.dtype = dtype;
        description.byte_offset = 0;
        lay_out_like(x.view, description);
        return description;
    };
}

// The library compares the types that it knows; two stand-ins may hide different types.
void require_same_opaque_type(const Array &x, const Array &out) {
    if (x.opaque || out.opaque) {
        const nb::object wanted = x.owner.attr("dtype");
        const nb::object found = out.owner.attr("dtype");
        if ((x.kind == Kind::kTorch) != (out.kind == Kind::kTorch) || !found.equal(wanted)) {
            raise(PyExc_TypeError, "out has type %S, but must be %S", found.ptr(), wanted.ptr());
        }
    }
}

nb::object shuffle(handle x_object, handle axis, handle groups, handle group_size, handle backward,
                   handle block_axis, handle channels, handle out_object, handle device) {
    sylvite_shuffle_options options = sylvite_shuffle_defaults();
    options.axis = integer<int32_t>("axis", axis);
    options.groups = groups.is_none() ? 0 : positive("groups", groups);
    options.group_size = group_size.is_none() ? 0 : positive("group_size", group_size);
    options.backward = flag(backward);
    options.channels = channels.is_none() ? 0 : positive("channels", channels);
    if (!block_axis.is_none()) {
        options.block_axis = integer<int32_t>("block_axis", block_axis);
    }
    const Array x = borrow("x", x_object, Access::kRead, Elements::kWords);
    Output out(out_object, x, shaped_like(x, x.view.dtype), Elements::kWords);
    require_same_opaque_type(x, out.array());
    call(x, sylvite_shuffle, context_for(device), &x.view, out.view(), &options);
    return out.finish();
}

// One integer serves for every windowed axis.
void read_per_axis(const char *name, handle value, int32_t axis_count,
                   int64_t (&values)[SYLVITE_MAX_RANK], int64_t (*read)(const char *, handle)) {
    if (!is_list(value)) {
        std::fill_n(values, axis_count, read(name, value));
    } else if (integers(name, value, values, read) != axis_count) {
        raise(PyExc_ValueError, "%s is %R, but must have one entry for each of window's %d axes",
              name, value.ptr(), axis_count);
    }
}

nb::object sqsum(handle x_object, handle window, handle stride, handle lead, handle square,
                 handle out_object, handle device) {
    sylvite_sqsum_options options = sylvite_sqsum_defaults();
    options.axis_count = integers("window", window, options.window);
    if (!stride.is_none()) {
        read_per_axis("stride", stride, options.axis_count, options.stride, positive);
    }
    read_per_axis("lead", lead, options.axis_count, options.lead, integer<int64_t>);
    options.square = flag(square);
    const Array x = borrow("x", x_object);
    Output out(out_object, x, [&] {
        sylvite_tensor description{};
        check(sylvite_sqsum_describe(&x.view, &description, &options));
        return description;
    });
    call(x, sylvite_sqsum, context_for(device), &x.view, out.view(), &options);
    return out.finish();
}

// `vector` keeps alive what `options` comes to point at.
void read_scale(handle scale, Array &vector, sylvite_normalize_options &options) {
    if (!is_list(scale)) {
        options.scale = real("scale", scale);
        return;
    }
    vector = borrow_floats("scale", scale);
    options.scale_vector = &vector.view;
}

nb::object normalize(handle x_object, handle axis, handle eps, handle eps_mode, handle scale,
                     handle scale_axis, handle out_object, handle device) {
    sylvite_normalize_options options = sylvite_normalize_defaults();
    options.axis_count = integers("axis", axis, options.axes);
    options.eps = real("eps", eps);
    options.eps_mode = choice("eps_mode", eps_mode, {"add", "max_norm", "max_sum"});
    options.scale_axis = integer<int32_t>("scale_axis", scale_axis);
    Array scale_vector;
    if (!scale.is_none()) {
        read_scale(scale, scale_vector, options);
    }
    const Array x = borrow("x", x_object);
    Output out(out_object, x, shaped_like(x, x.view.dtype));
    call(x, sylvite_normalize, context_for(device), &x.view, out.view(), &options);
    return out.finish();
}

nb::object lrn(handle x_object, handle size, handle axis, handle alpha, handle beta, handle k,
               handle lead, handle out_object, handle device) {
    sylvite_lrn_options options = sylvite_lrn_defaults();
    options.size = integer<int64_t>("size", size);
    options.axis_count = integers("axis", axis, options.axes);
    options.alpha = real("alpha", alpha);
    options.beta = real("beta", beta);
    options.k = real("k", k);
    if (!lead.is_none()) {
        options.lead = integer<int64_t>("lead", lead);
    }
    const Array x = borrow("x", x_object);
    Output out(out_object, x, shaped_like(x, x.view.dtype));
    call(x, sylvite_lrn, context_for(device), &x.view, out.view(), &options);
    return out.finish();
}

// In the memory order of the larger operand. Shapes that do not broadcast give an empty result,
// which costs nothing until the library refuses them.
sylvite_tensor describe_broadcast(const Array &x, const Array &y) {
    const sylvite_tensor &larger = x.count() >= y.count() ? x.view : y.view;
    sylvite_tensor description{};
    description.dtype = x.view.dtype;
    description.rank = std::max(x.view.rank, y.view.rank);
    for (int from_end = 1; from_end <= description.rank; ++from_end) {
        const auto extent_of = [from_end](const sylvite_tensor &view) -> int64_t {
            return from_end <= view.rank ? view.shape[view.rank - from_end] : 1;
        };
        const int64_t in_x = extent_of(x.view);
        const int64_t in_y = extent_of(y.view);
        description.shape[description.rank - from_end] = in_x == 1                   ? in_y
                                                         : in_y == 1 || in_x == in_y ? in_x
                                                                                     : 0;
    }
    lay_out_like(larger, description);
    return description;
}

// A number as a tensor of rank 0, which lives in `storage`.
Array number_operand(const char *name, handle number, sylvite_dtype dtype, uint64_t &storage) {
    if (dtype == SYLVITE_I32) {
        const auto value = integer<int32_t>(name, number);
        std::memcpy(&storage, &value, sizeof value);
    } else {
        const double value = real(name, number);
        const internal::DefaultFloatEnvironment environment;
        internal::store_float(value, &storage, dtype);
    }
    Array array;
    array.view.data = &storage;
    array.view.dtype = dtype;
    return array;
}

// An operand whose type a number beside it takes. A Python number here is an f64.
Array typed_operand(const char *name, handle object) {
    Array array = is_real_number(object) && !is_numpy_float_scalar(object)
                      ? borrow(name, nb::float_(real(name, object)))
                      : borrow(name, object);
    if (!internal::is_float(array.view.dtype)) {
        raise(PyExc_TypeError, "%s has type %s, but must be f16, bf16, f32 or f64", name,
              sylvite_dtype_name(array.view.dtype));
    }
    return array;
}

nb::object raise_to_power(decltype(sylvite_pow) *function, const Array &x, const Array &y,
                          handle accuracy, handle out_object, handle device) {
    sylvite_pow_options options = sylvite_pow_defaults();
    options.accuracy = choice("accuracy", accuracy, {"default", "fast", "high"});
    const bool x_gives_kind =
        x.owner.is_valid() && (x.kind != Kind::kNumpyScalar || !y.owner.is_valid());
    Output out(out_object, x_gives_kind ? x : y, [&] { return describe_broadcast(x, y); });
    call(out.array(), function, context_for(device), &x.view, &y.view, out.view(), &options);
    return out.finish();
}

template <decltype(sylvite_pow) *Function>
nb::object real_power(handle x_object, handle y_object, handle accuracy, handle out,
                      handle device) {
    uint64_t storage = 0;
    const bool y_is_number = is_real_number(y_object);
    if (is_real_number(x_object) &&
        (!y_is_number || (is_numpy_float_scalar(y_object) && !is_numpy_float_scalar(x_object)))) {
        const Array y = typed_operand("y", y_object);
        return raise_to_power(Function, number_operand("x", x_object, y.view.dtype, storage), y,
                              accuracy, out, device);
    }
    const Array x = typed_operand("x", x_object);
    const Array y =
        y_is_number ? number_operand("y", y_object, x.view.dtype, storage) : borrow("y", y_object);
    return raise_to_power(Function, x, y, accuracy, out, device);
}

template <decltype(sylvite_pow) *Function>
nb::object integer_power(handle x_object, handle n_object, handle accuracy, handle out,
                         handle device) {
    uint64_t storage = 0;
    const Array x = typed_operand("x", x_object);
    const Array n = is_real_number(n_object) ? number_operand("n", n_object, SYLVITE_I32, storage)
                                             : borrow("n", n_object);
    return raise_to_power(Function, x, n, accuracy, out, device);
}

nb::object to_bf16(handle x_object, handle add_object, handle rounding, handle subnormals,
                   handle out_object, handle device) {
    sylvite_to_bf16_options options = sylvite_to_bf16_defaults();
    options.rounding = choice("rounding", rounding, {"nearest", "truncate"});
    options.subnormals = choice("subnormals", subnormals, {"keep", "flush"});
    const Array x = borrow("x", x_object);
    Output out(out_object, x, shaped_like(x, SYLVITE_BF16));
    if (add_object.is_none()) {
        call(x, sylvite_to_bf16, context_for(device), &x.view, out.view(), &options);
    } else {
        const Array add = borrow("add", add_object);
        call(x, sylvite_add_to_bf16, context_for(device), &x.view, &add.view, out.view(), &options);
    }
    return out.finish();
}

nb::object from_bf16(handle x_object, handle out_object, handle device) {
    const Array x = borrow("x", x_object);
    Output out(out_object, x, shaped_like(x, SYLVITE_F32));
    call(x, sylvite_from_bf16, context_for(device), &x.view, out.view());
    return out.finish();
}

}  // namespace

void define_dense_operations(nb::module_ &module) {
    define(module, "shuffle", shuffle);
    define(module, "sqsum", sqsum);
    define(module, "normalize", normalize);
    define(module, "lrn", lrn);
    define(module, "pow", real_power<sylvite_pow>);
    define(module, "powr", real_power<sylvite_powr>);
    define(module, "pown", integer_power<sylvite_pown>);
    define(module, "rootn", integer_power<sylvite_rootn>);
    define(module, "to_bf16", to_bf16);
    define(module, "from_bf16", from_bf16);
}

}  // namespace sylvite::python
