#include "dense/operations.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "dense/array.h"
#include "io/file_error.h"
#include "io/progress.h"

namespace sylvite::tool {
namespace {

// Saves what `compute` makes of the input. The output is opened first, so that a path which cannot
// be written is refused before the work.
template <class Compute>
void transform_file(const Job &job, Array (*load)(const std::string &), Compute compute) {
    OutputFile file(job.output);
    Array x = load(job.input);
    const Progress progress("computing", 0);
    compute(std::move(x)).save(file);
}

void spread_over_axes(const char *name, const std::vector<int64_t> &values, size_t axis_count,
                      int64_t *to) {
    if (values.size() > 1 && values.size() != axis_count) {
        throw std::invalid_argument(fmt::format("--{} has {} entries, but --window has {}", name,
                                                values.size(), axis_count));
    }
    for (size_t axis = 0; axis < axis_count && !values.empty(); ++axis) {
        to[axis] = values[axis % values.size()];
    }
}

std::vector<int64_t> broadcast_shape(const std::vector<int64_t> &x, const std::vector<int64_t> &y,
                                     const std::string &y_path) {
    std::vector<int64_t> shape = x;
    shape.insert(shape.begin(), std::max(x.size(), y.size()) - x.size(), 1);
    auto extent = shape.end() - static_cast<ptrdiff_t>(y.size());
    for (const int64_t other : y) {
        if (*extent == 1) {
            *extent = other;
        } else if (other != 1 && other != *extent) {
            throw FileError(y_path, "header",
                            fmt::format("the shape ({}) does not broadcast with the input's ({})",
                                        fmt::join(y, ", "), fmt::join(x, ", ")));
        }
        ++extent;
    }
    return shape;
}

Array raise_to_array(Array x, const std::string &path, const PowOptions &options,
                     sylvite_context *context) {
    const Array y = Array::load_floats(path);
    NpyLayout layout = x.layout();
    if (y.layout().type.dtype != layout.type.dtype) {
        throw FileError(path, "header",
                        fmt::format("the element type is {}, but the input's is {}",
                                    sylvite_dtype_name(y.layout().type.dtype),
                                    sylvite_dtype_name(layout.type.dtype)));
    }
    layout.shape = broadcast_shape(layout.shape, y.layout().shape, path);
    if (layout.shape == x.layout().shape) {
        pow(x.view(), y.view(), x.view(), options, context);
        return x;
    }
    Array out(layout);
    pow(x.view(), y.view(), out.view(), options, context);
    return out;
}

}  // namespace

void run_shuffle(const Job &job, const ShuffleOptions &options) {
    transform_file(job, Array::load, [&](const Array &x) {
        Array out(x.layout());
        shuffle(x.view(), out.view(), options, job.context);
        return out;
    });
}

void run_sqsum(const Job &job, const SqsumArguments &arguments) {
    SqsumOptions options;
    options.square = arguments.square;
    options.axis_count = static_cast<int32_t>(arguments.window.size());
    spread_over_axes("window", arguments.window, options.axis_count, options.window);
    spread_over_axes("stride", arguments.stride, options.axis_count, options.stride);
    spread_over_axes("lead", arguments.lead, options.axis_count, options.lead);
    transform_file(job, Array::load_floats, [&](const Array &x) {
        const Tensor needed = sqsum_describe(x.view(), options);
        Array out({NpyType::of_float(needed.dtype),
                   x.layout().fortran_order,
                   {needed.shape, needed.shape + needed.rank}});
        sqsum(x.view(), out.view(), options, job.context);
        return out;
    });
}

void run_normalize(const Job &job, const NormalizeArguments &arguments) {
    NormalizeOptions options = arguments.options;
    const Operand scale = arguments.scale.value_or(1.0);
    std::optional<Array> factors;
    Tensor factors_view{};
    if (const auto *path = std::get_if<std::string>(&scale)) {
        factors_view = factors.emplace(Array::load_floats(*path)).view();
        options.scale_vector = &factors_view;
    } else {
        options.scale = std::get<double>(scale);
    }
    transform_file(job, Array::load_floats, [&](Array x) {
        normalize(x.view(), x.view(), options, job.context);
        return x;
    });
}

void run_lrn(const Job &job, const LrnArguments &arguments) {
    transform_file(job, Array::load_floats, [&](const Array &x) {
        Array out(x.layout());
        lrn(x.view(), out.view(), arguments.options, job.context);
        return out;
    });
}

void run_pow(const Job &job, const PowArguments &arguments) {
    transform_file(job, Array::load_floats, [&](Array x) {
        if (arguments.base) {
            pow(*arguments.base, x.view(), x.view(), arguments.options, job.context);
        } else if (const auto *number = std::get_if<double>(&*arguments.exponent)) {
            pow(x.view(), *number, x.view(), arguments.options, job.context);
        } else {
            return raise_to_array(std::move(x), std::get<std::string>(*arguments.exponent),
                                  arguments.options, job.context);
        }
        return x;
    });
}

}  // namespace sylvite::tool
