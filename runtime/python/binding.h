// One call of a dense operation from Python, whichever it is.
#pragma once

#include <array>
#include <optional>

#include "families/signatures.h"
#include "python/array.h"

namespace sylvite::python {

using internal::OptionsStruct;

// What a signature says about its arguments, worked out once. sylvite/_functions.py passes them
// all by position: the inputs, the options, a type or None for each output, `out` and `device`.
struct Binding {
    explicit Binding(const sylvitek_operation &bound);

    const sylvitek_operation &operation;
    int inputs, outputs;
    int broadcasting = 0;  // The inputs that do, with the leading one.
    // For each input, the option that takes a number in its place, or -1.
    std::array<int, SYLVITEK_MOST_OPERANDS> number_option{};
    bool promotes;                // See python/promotion.h.
    uint64_t number_options = 0;  // The same, as bits.
};

// The arrays of a call, by operand.
struct Operands {
    Operands() {}  // NOLINT(modernize-use-equals-default): that would clear the arrays' room.

    const Array &put(int operand, Array &&array) {
        const Array &kept = arrays[operand].emplace(std::move(array));
        views[operand] = &kept.view;
        return kept;
    }

    std::array<std::optional<Array>, SYLVITEK_MOST_OPERANDS> arrays;
    std::array<const sylvite_tensor *, SYLVITEK_MOST_OPERANDS> views{};  // Null where absent.
    std::array<uint64_t, SYLVITEK_MOST_OPERANDS> numbers;  // The elements of those given as such.
    const Array *kind = nullptr;    // The input whose kind of array the results are.
    sylvite_dtype result_type = 0;  // If not 0, it overrides the signature's rule.
    decltype(sylvitek_run) *run = sylvitek_run;
};

void read_option(const sylvitek_operation &operation, int index, nb::handle value,
                 OptionsStruct &options);

// A number as a tensor of rank 0, which lives in `storage`.
Array number_operand(const char *name, nb::handle number, sylvite_dtype dtype, uint64_t &storage);

// Also sets the options that stand for inputs or point at them.
void read_inputs(const Binding &binding, PyObject *const *arguments, Operands &operands,
                 OptionsStruct &options);

// The function that runs `operation` on such arguments.
nb::object bind(const sylvitek_operation &operation);

}  // namespace sylvite::python
