#include "dense/operations.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "core/dtype.h"
#include "dense/array.h"
#include "io/file_error.h"
#include "io/path.h"
#include "io/progress.h"

namespace sylvite::tool {
namespace {

template <class T> using ByOperand = std::array<T, SYLVITEK_MOST_OPERANDS>;

// The first list says how long they all are. One entry serves for every axis.
internal::OptionsStruct finished_options(const DenseArguments &arguments) {
    const sylvitek_option *own = arguments.operation.options;
    internal::OptionsStruct options = arguments.options;
    for (auto [index, entries] : arguments.lists) {
        const auto &[first, window] = *arguments.lists.begin();
        if (entries.size() > 1 && entries.size() != window.size()) {
            throw std::invalid_argument(fmt::format("--{} has {} entries, but --{} has {}",
                                                    own[index].name, entries.size(),
                                                    own[first].name, window.size()));
        }
        entries.resize(window.size(), int64_t{entries.front()});
        options.set(own[index].field, entries.data(), entries.size());
        options.set(own[index].count_field, static_cast<int32_t>(entries.size()));
    }
    for (int index = 0; index < arguments.operation.option_count; ++index) {
        const sylvitek_option &option = own[index];
        if (option.needed_by >= 0 && arguments.given.count(index) == 0 &&
            options.get<int32_t>(own[option.needed_by].field) == option.needing_choice) {
            throw std::invalid_argument(
                fmt::format("--{} {} needs --{}", own[option.needed_by].name,
                            own[option.needed_by].choices[option.needing_choice], option.name));
        }
    }
    return options;
}

// The library would find these too, but could not name the file.
void require_match(const sylvitek_operand &operand, const std::string &path, const NpyLayout &own,
                   const NpyLayout &in) {
    if (operand.type_of >= 0 && own.type.dtype != in.type.dtype) {
        throw FileError(path, "header",
                        fmt::format("the element type is {}, but the input's is {}",
                                    sylvite_dtype_name(own.type.dtype),
                                    sylvite_dtype_name(in.type.dtype)));
    }
    const auto fit = [](int64_t a, int64_t b) { return a == b || a == 1 || b == 1; };
    const auto common = static_cast<ptrdiff_t>(std::min(own.shape.size(), in.shape.size()));
    if (operand.shape == SYLVITEK_BROADCASTS &&
        !std::equal(own.shape.rbegin(), own.shape.rbegin() + common, in.shape.rbegin(), fit)) {
        throw FileError(path, "header",
                        fmt::format("the shape ({}) does not broadcast with the input's ({})",
                                    fmt::join(own.shape, ", "), fmt::join(in.shape, ", ")));
    }
}

NpyType npy_type(sylvite_dtype dtype) {
    if (internal::is_integer(dtype)) {
        const char kind = internal::is_signed_integer(dtype) ? 'i' : 'u';
        return {fmt::format("<{}{}", kind, sylvite_dtype_size(dtype)), dtype};
    }
    return NpyType::of_float(dtype);
}

// Of rank 0, with the input's type if it may have that.
Array number_array(const sylvitek_operand &operand, double number, sylvite_dtype in) {
    const bool is_real = internal::allows(operand, SYLVITE_F32);
    const sylvite_dtype real = internal::is_float(in) ? in : SYLVITE_F64;
    Array array({npy_type(is_real ? real : SYLVITE_I32), false, {}});
    if (is_real) {
        internal::store_float(number, array.view().data, real);
    } else {
        *static_cast<int32_t *>(array.view().data) = static_cast<int32_t>(number);
    }
    return array;
}

// The arrays of one run.
class Operands {
public:
    Operands(const Job &job, const DenseArguments &arguments, internal::OptionsStruct &options)
        : operation_(arguments.operation), first_output_(internal::input_count(operation_)) {
        const Array &in = keep(arguments.in, Array::load(job.input, own(arguments.in).types));
        in_ = in.layout();
        for (int index = 0; index < first_output_; ++index) {
            const DenseArguments::Operand &given = arguments.operands[index];
            if (given.path) {
                const Array &array = keep(index, Array::load(*given.path, own(index).types));
                require_match(own(index), *given.path, array.layout(), in_);
            } else if (given.number) {
                keep(index, number_array(own(index), *given.number, in_.type.dtype));
            }
            if (own(index).field != 0) {
                options.set(own(index).field, pointers_[index]);
            }
        }
        ByOperand<Tensor> outputs{};
        check(sylvitek_describe(&operation_, pointers_.data(), options.pointer(), outputs.data()));
        for (int index = first_output_; index < operation_.operand_count; ++index) {
            add_output(index, outputs[index - first_output_], arguments.operands[index].type);
        }
    }

    [[nodiscard]] const Tensor *const *tensors() const { return pointers_.data(); }
    // Null if it is absent.
    [[nodiscard]] const Array *array(int index) const { return arrays_[index].get(); }

private:
    [[nodiscard]] const sylvitek_operand &own(int index) const {
        return operation_.operands[index];
    }

    const Array &keep(int index, std::unique_ptr<Array> array) {
        arrays_[index] = std::move(array);
        views_[index] = arrays_[index]->view();
        pointers_[index] = &views_[index];
        return *arrays_[index];
    }
    const Array &keep(int index, Array array) {
        return keep(index, std::make_unique<Array>(std::move(array)));
    }

    // It takes over an input's memory where the operation can work in place.
    void add_output(int index, const Tensor &wanted, sylvite_dtype chosen) {
        if (wanted.dtype == 0) {
            return;
        }
        const sylvite_dtype dtype = chosen != 0 ? chosen : wanted.dtype;
        const NpyLayout layout{dtype == in_.type.dtype ? in_.type : npy_type(dtype),
                               in_.fortran_order,
                               {wanted.shape, wanted.shape + wanted.rank}};
        const bool in_place = operation_.in_place != 0 && own(index).shape == SYLVITEK_WHOLE;
        for (int input = 0; input < first_output_ && in_place; ++input) {
            const NpyLayout *spare = arrays_[input] ? &arrays_[input]->layout() : nullptr;
            if (spare != nullptr && own(input).shape <= SYLVITEK_BROADCASTS &&
                spare->type.dtype == dtype && spare->shape == layout.shape &&
                spare->fortran_order == layout.fortran_order) {
                keep(index, std::move(arrays_[input]));
                return;
            }
        }
        keep(index, Array(layout));
    }

    const sylvitek_operation &operation_;
    int first_output_;
    NpyLayout in_;
    ByOperand<std::unique_ptr<Array>> arrays_;
    ByOperand<Tensor> views_{};
    ByOperand<const Tensor *> pointers_{};
};

}  // namespace

void run_dense(const Job &job, const DenseArguments &arguments) {
    const sylvitek_operation &operation = arguments.operation;
    internal::OptionsStruct options = finished_options(arguments);

    // Opened first, so that a path which cannot be written is refused before the work.
    ByOperand<std::optional<OutputFile>> files;
    std::set<std::filesystem::path> taken;
    const int first_output = internal::input_count(operation);
    for (int index = first_output; index < operation.operand_count; ++index) {
        const auto path = index == first_output ? job.output : arguments.operands[index].path;
        if (path) {
            files[index].emplace(*path);
            std::error_code unresolved;
            const auto absolute = std::filesystem::absolute(as_path(*path), unresolved);
            if (!taken.insert(std::filesystem::weakly_canonical(absolute, unresolved)).second) {
                throw FileError(*path, "it is named for two results");
            }
        }
    }

    const Operands operands(job, arguments, options);
    {
        const Progress progress("computing", 0);
        check(sylvitek_run(&operation, job.context, operands.tensors(), options.pointer()));
    }
    // None replaces its file until all are written.
    for (int index = first_output; index < operation.operand_count; ++index) {
        if (auto &file = files[index]) {
            if (operands.array(index) == nullptr) {
                throw std::invalid_argument(
                    fmt::format("there is no {} to write", operation.operands[index].name));
            }
            operands.array(index)->write(*file);
        }
    }
    for (auto &file : files) {
        if (file) {
            file->commit();
        }
    }
}

}  // namespace sylvite::tool
