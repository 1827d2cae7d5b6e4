// Signatures as Python data, which sylvite/_signatures.py names and explains.
#include "python/arguments.h"
#include "python/binding.h"
#include "python/call.h"

namespace sylvite::python {
namespace {

nb::object default_of(const sylvitek_option &option, const OptionsStruct &defaults) {
    switch (option.kind) {
    case SYLVITEK_REAL: return nb::float_(defaults.get<double>(option.field));
    case SYLVITEK_FLAG: return nb::bool_(defaults.get<int32_t>(option.field) != 0);
    case SYLVITEK_CHOICE: return nb::str(option.choices[defaults.get<int32_t>(option.field)]);
    case SYLVITEK_AXIS:
    case SYLVITEK_AXES: return nb::int_(defaults.get<int32_t>(option.field));
    default: return nb::int_(defaults.get<int64_t>(option.field));
    }
}

nb::object described(const sylvitek_option &option, const OptionsStruct &defaults) {
    static constexpr std::array kKinds = {"real", "integer", "flag", "choice",
                                          "axis", "axes",    "list"};
    nb::list choices;
    for (int32_t index = 0; index < internal::choice_count(option); ++index) {
        choices.append(option.choices[index]);
    }
    return nb::make_tuple(option.name, option.doc, kKinds.at(option.kind),
                          default_of(option, defaults), choices, option.required != 0,
                          option.positional != 0, option.none_default != 0);
}

nb::object described(const sylvitek_operand &operand) {
    static constexpr std::array kShapes = {"whole",      "broadcasts", "over_axes",
                                           "along_axis", "per_row",    "per_window"};
    nb::list types;
    for (sylvite_dtype type = SYLVITE_I8; type <= SYLVITE_F8_E5M2; ++type) {
        if (internal::allows(operand, type)) {
            types.append(internal::kNumpyNames[type]);
        }
    }
    return nb::make_tuple(operand.name, operand.doc, kShapes.at(operand.shape), types,
                          operand.optional != 0, operand.field != 0 || operand.keyword_only != 0,
                          internal::caller_chooses_type(operand), operand.type_positional != 0);
}

nb::object described(const sylvitek_operation &operation) {
    nb::list inputs;
    nb::list outputs;
    for (int index = 0; index < operation.operand_count; ++index) {
        const sylvitek_operand &operand = operation.operands[index];
        (operand.is_output != 0 ? outputs : inputs).append(described(operand));
    }
    nb::list options;
    const OptionsStruct defaults(operation);
    for (int index = 0; index < operation.option_count; ++index) {
        options.append(described(operation.options[index], defaults));
    }
    return nb::make_tuple(inputs, outputs, options, operation.name, operation.doc,
                          operation.form_of, operation.unlisted != 0, operation.in_place != 0,
                          bind(operation));
}

// `address` is that of a loaded sylvitek_library, or None for Sylvite's own.
nb::object operations(nb::handle address) {
    const auto &library =
        address.is_none() ? internal::built_in_library()
                          : *static_cast<const sylvitek_library *>(PyLong_AsVoidPtr(address.ptr()));
    nb::list all;
    for (const sylvitek_operation *operation : internal::operations_of(library)) {
        all.append(described(*operation));
    }
    return std::move(all);
}

}  // namespace

void define_dense_operations(nb::module_ &module) {
    module.attr("layout") = static_cast<int>(SYLVITEK_LAYOUT);
    define(module, "operations", operations);
}

}  // namespace sylvite::python
