#include <fmt/format.h>

#include <algorithm>

#include "dense/operations.h"
#include "parsing.h"

namespace sylvite::tool {
namespace {

using internal::allows;
using Store = std::function<void(const std::string &)>;

std::string default_of(const sylvitek_option &option, const internal::OptionsStruct &defaults) {
    switch (option.kind) {
    case SYLVITEK_REAL: return fmt::to_string(defaults.get<double>(option.field));
    case SYLVITEK_FLAG: return defaults.get<int32_t>(option.field) != 0 ? "True" : "False";
    case SYLVITEK_CHOICE: return option.choices[defaults.get<int32_t>(option.field)];
    case SYLVITEK_AXIS:
    case SYLVITEK_AXES: return fmt::to_string(defaults.get<int32_t>(option.field));
    default: return fmt::to_string(defaults.get<int64_t>(option.field));
    }
}

std::string type_of(const sylvitek_option &option) {
    static constexpr std::array kTypes = {"NUMBER", "INT",     "True|False", "",
                                          "INT",    "INT,...", "INT,..."};
    const char *const *last = option.choices + internal::choice_count(option);
    return kTypes.at(option.kind) + fmt::to_string(fmt::join(option.choices, last, "|"));
}

void store_choice(const sylvitek_option &option, const std::string &text,
                  internal::OptionsStruct &options) {
    const char *const *last = option.choices + internal::choice_count(option);
    const char *const *found = std::find(option.choices, last, text);
    if (found == last) {
        throw std::invalid_argument("must be one of " + type_of(option));
    }
    options.set(option.field, static_cast<int32_t>(found - option.choices));
}

void store_option(DenseArguments &arguments, int index, const std::string &text) {
    const sylvitek_option &option = arguments.operation.options[index];
    internal::OptionsStruct &options = arguments.options;
    // The library checks the rest, but would take the number that stands for None as such.
    const bool checks_least = option.none_default != 0 || option.kind == SYLVITEK_LIST;
    const int64_t least = std::max(checks_least ? option.least : INT64_MIN, kAnyInteger<int64_t>);
    arguments.given.insert(index);
    switch (option.kind) {
    case SYLVITEK_REAL: options.set(option.field, parse_number(text)); break;
    case SYLVITEK_CHOICE: store_choice(option, text, options); break;
    case SYLVITEK_LIST: arguments.lists[index] = parse_integers(text, least); break;
    case SYLVITEK_FLAG:
    case SYLVITEK_AXIS: options.set(option.field, parse_integer<int32_t>(text)); break;
    case SYLVITEK_AXES: {
        const std::vector<int32_t> axes = parse_integers(text, kAnyInteger<int32_t>);
        options.set(option.field, axes.data(), axes.size());
        options.set(option.count_field, static_cast<int32_t>(axes.size()));
        break;
    }
    default:
        if (option.is_unsigned != 0) {
            options.set(option.field, parse_integer<uint64_t>(text));
        } else {
            options.set(option.field, parse_integer(text, least));
        }
    }
}

DenseOption of_option(DenseArguments &arguments, int index) {
    const sylvitek_option &option = arguments.operation.options[index];
    DenseOption made{
        option.name, type_of(option), option.doc,
        [&arguments, index](const auto &text) { store_option(arguments, index, text); },
        option.required != 0};
    const std::string standard = default_of(option, arguments.options);
    if (option.kind == SYLVITEK_FLAG) {
        made.takes = standard == "True" ? DenseOption::Takes::kTruth : DenseOption::Takes::kNothing;
    }
    if (!made.required && option.none_default == 0 && standard != "False") {
        made.help += (made.help.empty() ? "Default: " : " Default: ") + standard + ".";
    }
    return made;
}

// A file, or else a number for `store_number`, if there is one.
DenseOption of_operand(DenseArguments &arguments, int index, const Store &store_number) {
    const sylvitek_operand &operand = arguments.operation.operands[index];
    const auto store = [&given = arguments.operands[index], store_number](const std::string &text) {
        if (store_number && as_number(text)) {
            store_number(text);
        } else {
            given.path = text;
        }
    };
    const bool is_output = operand.is_output != 0;
    const char *lead = is_output ? "A .npy to write this result to. " : "A .npy. ";
    return {operand.name, store_number ? "NUMBER|FILE" : "FILE", lead + std::string(operand.doc),
            store, !is_output && operand.optional == 0};
}

Store number_of(DenseArguments &arguments, int index) {
    const bool is_real = allows(arguments.operation.operands[index], SYLVITE_F32);
    return [&given = arguments.operands[index], is_real](const std::string &text) {
        given.number = is_real ? parse_number(text) : parse_integer<int32_t>(text);
    };
}

DenseOption of_type(DenseArguments &arguments, int output, const std::string &name) {
    std::map<std::string, sylvite_dtype> types;
    std::string names;
    for (sylvite_dtype type = SYLVITE_I8; type <= SYLVITE_F8_E5M2; ++type) {
        if (allows(arguments.operation.operands[output], type)) {
            types[sylvite_dtype_name(type)] = types[internal::kNumpyNames[type]] = type;
            names += (names.empty() ? "" : "|") + std::string(sylvite_dtype_name(type));
        }
    }
    const auto store = [&given = arguments.operands[output], types,
                        names](const std::string &text) {
        if (types.count(text) == 0) {
            throw std::invalid_argument("must be one of " + names);
        }
        given.type = types.at(text);
    };
    return {name, names, "The result's type.", store,
            arguments.operation.operands[output].type_positional != 0};
}

// Where a command's options are not simply its signature's.
void add_exceptions(DenseArguments &arguments, std::vector<DenseOption> &options) {
    const std::string command = arguments.operation.name;
    for (DenseOption &option : options) {
        if (command == "pow" && option.name == "y") {
            option = {"exponent", option.type, "A number, or a .npy that broadcasts.",
                      option.store};
            option.is_alternative = true;
        }
        option.is_alternative |= command == "shuffle" && option.name.rfind("group", 0) == 0;
    }
    if (command == "pow") {
        const auto store = [&arguments](const std::string &text) {
            arguments.operands[0].number = parse_number(text);
            arguments.in = 1;
        };
        options.push_back(
            {"base", "NUMBER", "Raise this to each element instead.", store, false, true});
    }
}

}  // namespace

std::vector<const sylvitek_operation *> dense_commands() {
    std::map<std::string, const sylvitek_operation *> by_name;
    for (const auto *operation : internal::operations_of(internal::built_in_library())) {
        const std::string name = operation->name;
        if (operation->unlisted == 0 && name.find("_backward") == std::string::npos &&
            name != "convert") {
            by_name[name] = operation;
        }
    }
    std::vector<const sylvitek_operation *> commands;
    commands.reserve(by_name.size());
    for (const auto &[name, operation] : by_name) {
        commands.push_back(operation);
    }
    return commands;
}

std::string summary_of(const sylvitek_operation &operation) {
    const std::string doc = operation.doc;
    return doc.substr(0, doc.find('\n'));
}

std::vector<DenseOption> options_of(DenseArguments &arguments) {
    const sylvitek_operation &operation = arguments.operation;
    const int first_output = internal::input_count(operation);
    std::vector<DenseOption> options;
    options.reserve(operation.option_count);
    for (int index = 0; index < operation.option_count; ++index) {
        options.push_back(of_option(arguments, index));
    }
    bool has_dtype = false;
    for (int index = 0; index < operation.operand_count; ++index) {
        const sylvitek_operand &operand = operation.operands[index];
        if (const int shared = internal::option_sharing(operation, operand); shared >= 0) {
            DenseOption &option = options[shared];
            option.store = of_operand(arguments, index, option.store).store;
            option.type = "NUMBER|FILE";
        } else if (index != operation.lead && index != first_output) {
            const bool may_be_number = operand.shape == SYLVITEK_BROADCASTS;
            options.push_back(of_operand(arguments, index,
                                         may_be_number ? number_of(arguments, index) : nullptr));
        }
        if (internal::caller_chooses_type(operand)) {
            const std::string name = has_dtype ? operand.name + std::string("_dtype") : "dtype";
            options.push_back(of_type(arguments, index, name));
            has_dtype = true;
        }
    }
    add_exceptions(arguments, options);
    return options;
}

}  // namespace sylvite::tool
