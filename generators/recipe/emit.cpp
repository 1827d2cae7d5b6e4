#include "generators/recipe/emit.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "generators/recipe/expression.h"

namespace sylvite::recipe::detail {
namespace {

using Texts = std::vector<std::string>;

std::string joined(const Texts &texts, const std::string &separator = ", ") {
    std::string all;
    for (const std::string &text : texts) {
        all += (all.empty() ? "" : separator) + text;
    }
    return all;
}

std::string text(const std::string &value) { return value; }
std::string text(const char *value) { return value; }
template <class Integer> std::string text(Integer value) {
    const auto number = static_cast<int64_t>(value);
    return number == INT64_MIN ? "INT64_MIN" : std::to_string(number);
}

std::string text(double value) {
    if (!std::isfinite(value)) {
        return std::isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY";
    }
    std::ostringstream stream;
    stream << std::hexfloat << value;
    return stream.str();
}

std::string literal(const std::string &value) {
    std::ostringstream stream;
    stream << std::quoted(value);
    return Halide::Internal::replace_all(stream.str(), "\n", "\\n");
}

template <class... Fields> std::string braced(const Fields &...fields) {
    return "{" + joined({text(fields)...}) + "}";
}

// Defines an array and returns its name, or NULL if it is empty.
std::string array(std::string &source, const std::string &type, const std::string &name,
                  const Texts &entries) {
    if (entries.empty()) {
        return "NULL";
    }
    source +=
        "static " + type + " const " + name + "[] = {\n    " + joined(entries, ",\n    ") + "};\n";
    return name;
}

int place_of(const Nodes &nodes, const Node *node) {
    return static_cast<int>(std::find(nodes.begin(), nodes.end(), node) - nodes.begin());
}

std::string scalar_array(std::string &source, const std::string &name, const Nodes &scalars,
                         Type arithmetic) {
    Texts entries;
    for (const Node *node : scalars) {
        std::vector<int> in = {node->index, 0, 0};
        for (size_t i = 0; i < node->in.size(); ++i) {
            in[i] = place_of(scalars, node->in[i]);
        }
        entries.push_back(braced(node->step, holder_of(node, arithmetic),
                                 braced(in[0], in[1], in[2]), node->constant));
    }
    return array(source, "struct sylvitek_scalar", name, entries);
}

// The fields of a sylvitek_stage. Arrays that they point to are first defined in `source`, under
// names that start with `stem`.
std::string c_stage(std::string &source, const std::string &stem, const Program &program,
                    const Stage &stage, const StageKernels &kernels) {
    Texts ports;
    for (const std::vector<Port> *side : {&stage.inputs, &stage.outputs}) {
        for (const Port &port : *side) {
            ports.push_back(braced(port.slot, port.type, port.role, port.node->op == Op::kMaximum,
                                   port.in_pairs));
        }
    }
    Texts scalars;
    for (const Node *node : stage.scalars) {
        scalars.push_back(text(place_of(program.scalars, node)));
    }
    const auto record = [](const std::string &name) {
        return name.empty() ? "NULL" : "&sylvitek_" + name;
    };
    return braced(stage.kind, stage.inputs.size(), stage.outputs.size(), scalars.size(),
                  stage.uses_index, !program.is_wide,
                  array(source, "struct sylvitek_port", stem + "_ports", ports),
                  array(source, "uint8_t", stem + "_uses", scalars), record(kernels.map),
                  record(kernels.rows), record(kernels.columns), record(kernels.chain));
}

std::string c_program(std::string &source, const std::string &stem, const Program &program,
                      const KernelsOf &kernels_of) {
    Texts stages;
    for (const Stage &stage : program.stages) {
        stages.push_back(c_stage(source, stem + "_" + text(stages.size()), program, stage,
                                 kernels_of(program, stage)));
    }
    Texts whole_rows;
    if (program.whole_rows) {
        whole_rows.push_back(c_stage(source, stem + "_whole", program, *program.whole_rows,
                                     kernels_of(program, *program.whole_rows)));
    }
    Texts wide;
    if (program.wide) {
        wide.push_back(c_program(source, stem + "_wide", *program.wide, kernels_of));
    }
    Texts types;
    for (const Type type : program.types) {
        types.push_back(text(type));
    }
    Texts fixed;
    for (const auto &[option, value] : program.fixed) {
        fixed.push_back(braced(option, value));
    }
    const std::string stage_array =
        array(source, "struct sylvitek_stage", stem + "_stages", stages);
    const std::string scalars =
        scalar_array(source, stem + "_scalars", program.scalars, program.arithmetic);
    return braced(program.arithmetic, braced(joined(types)), program.converts, stages.size(),
                  program.scalars.size(), program.plane_count, program.doubt, stage_array, scalars,
                  array(source, "struct sylvitek_program", stem + "_wide", wide), fixed.size(),
                  array(source, "struct sylvitek_fixed", stem + "_fixed", fixed),
                  array(source, "struct sylvitek_stage", stem + "_whole", whole_rows));
}

bool is_list(const Option &option) { return option.kind >= SYLVITEK_AXES; }
std::string field_of(const Option &option) {
    return option.kind == SYLVITEK_AXES ? "axes" : option.name;
}

bool has_options(const Signature &signature) {
    return !signature.options.empty() ||
           std::any_of(signature.operands.begin(), signature.operands.end(),
                       [](const Operand &operand) { return !operand.field.empty(); });
}

std::string struct_of(const Signature &signature) {
    return signature.prefix +
           (signature.options_of.empty() ? signature.name : signature.options_of) + "_options";
}

std::string offset_of(const Signature &signature, const std::string &field) {
    return "offsetof(" + struct_of(signature) + ", " + field + ")";
}

// "FIELD = VALUE" for each default.
Texts default_values(const Signature &signature) {
    Texts values = {"struct_size = sizeof(" + struct_of(signature) + ")"};
    if (std::any_of(signature.options.begin(), signature.options.end(), is_list)) {
        values.emplace_back("axis_count = 1");
    }
    for (const Option &option : signature.options) {
        values.push_back(field_of(option) + (is_list(option) ? "[0] = " : " = ") +
                         (option.kind == SYLVITEK_REAL ? text(option.real) : text(option.integer)));
    }
    return values;
}

std::string prototype(const Signature &signature) {
    Texts parameters = {"sylvite_context *context"};
    for (const Operand &operand : signature.operands) {
        if (operand.field.empty()) {
            parameters.push_back("const sylvite_tensor *" + operand.name);
        }
    }
    if (has_options(signature)) {
        parameters.push_back("const " + struct_of(signature) + " *options");
    }
    return "sylvite_status " + signature.prefix + signature.name + "(\n    " +
           joined(parameters, ",\n    ") + ")";
}

std::string comment(const std::string &doc) {
    return doc.empty() ? "" : "/* " + Halide::Internal::replace_all(doc, "*/", "* /") + " */";
}

std::string struct_field(const Option &option) {
    const bool is_wide = option.kind == SYLVITEK_INTEGER || option.kind == SYLVITEK_LIST;
    std::string doc = option.doc;
    for (size_t i = 0; i < option.choices.size(); ++i) {
        doc += (doc.empty() ? "" : " ") + text(i) + ": " + option.choices[i] + ".";
    }
    return std::string(option.kind == SYLVITEK_REAL ? "double "
                       : option.is_unsigned         ? "uint64_t "
                       : is_wide                    ? "int64_t "
                                                    : "int32_t ") +
           field_of(option) + (is_list(option) ? "[SYLVITE_MAX_RANK]; " : "; ") + comment(doc);
}

std::string operand_array(std::string &source, const std::string &name,
                          const Signature &signature) {
    Texts entries;
    for (const Operand &operand : signature.operands) {
        const int index = static_cast<int>(entries.size());
        uint32_t types = 0;
        for (const Type type : signature.types_of(index)) {
            types |= 1U << static_cast<int>(type);
        }
        entries.push_back(braced(literal(operand.name), literal(operand.doc), operand.is_output,
                                 operand.optional, operand.keyword_only, operand.type_positional,
                                 operand.shape, operand.axis_option, signature.type_of(index),
                                 types,
                                 operand.field.empty() ? "0" : offset_of(signature, operand.field),
                                 operand.if_absent, operand.in_pairs));
    }
    return array(source, "struct sylvitek_operand", name, entries);
}

std::string option_array(std::string &source, const std::string &name, const Signature &signature) {
    Texts entries;
    for (const Option &option : signature.options) {
        Texts choices;
        for (const std::string &choice : option.choices) {
            choices.push_back(literal(choice));
        }
        if (!choices.empty()) {
            choices.emplace_back("NULL");
        }
        entries.push_back(
            braced(literal(option.name), literal(option.doc), option.kind, option.rule,
                   option.required, option.positional, option.none_default, option.is_unsigned,
                   option.needed_by, option.needing_choice, offset_of(signature, field_of(option)),
                   is_list(option) ? offset_of(signature, "axis_count") : "0", option.least,
                   option.most, array(source, "const char *", name + "_" + option.name, choices)));
    }
    return array(source, "struct sylvitek_option", name, entries);
}

std::string reserved_array(std::string &source, const std::string &name,
                           const Signature &signature) {
    Texts entries;
    for (const std::string &field : signature.reserved) {
        entries.push_back(braced(offset_of(signature, field),
                                 "sizeof ((" + struct_of(signature) + " *)0)->" + field));
    }
    return array(source, "struct sylvitek_field", name, entries);
}

Nodes f64_rule_of(const Signature &signature) {
    if (!signature.f64_rule) {
        return {};
    }
    const Types types(signature.operands.size(), Type::f64);
    Operands operands(signature, types);
    const Node *rule = signature.f64_rule(operands).node();
    if (!rule->on_host || rule->kind != Kind::condition) {
        throw Mistake("in_f64_when() needs a condition on the options alone");
    }
    return in_order({rule});
}

// A special operation's function is hand-written, and the table calls it. Any other's calls the
// table.
std::string c_function(const Signature &signature, const std::string &stem) {
    Texts tensors;
    const bool special = signature.family == SYLVITEK_SPECIAL;
    for (const Operand &operand : signature.operands) {
        tensors.push_back(special                 ? "tensors[" + text(tensors.size()) + "]"
                          : operand.field.empty() ? operand.name
                                                  : "NULL");
    }
    if (special) {
        return "static sylvite_status " + stem + "_special(sylvite_context *context,\n" +
               "    const sylvite_tensor *const *tensors, const void *options) {\n    " +
               (has_options(signature) ? "" : "(void)options;\n    ") + "return " +
               signature.prefix + signature.name + "(context, " + joined(tensors) +
               (has_options(signature) ? ", options" : "") + ");\n}\n";
    }
    const Texts runners = {"map", "along_axes", "window"};
    return prototype(signature) +
           " {\n    const sylvite_tensor *const sylvitek_tensors[] = " + braced(joined(tensors)) +
           ";\n    return sylvitek_run_" + runners[signature.family] + "(&sylvitek_operation_" +
           signature.name + ", context, sylvitek_tensors, " +
           (has_options(signature) ? "options" : "NULL") + ");\n}\n";
}

// Defines sylvitek_operation::conversions, and returns its name. It is a function of the unit's
// own, as the address of one in a DLL is not a constant.
std::string conversions(std::string &source, const std::string &name, const Signature &signature) {
    bool has_only_floats = true;
    for (const Operand &operand : signature.operands) {
        for (const Type type : operand.types) {
            has_only_floats &=
                type == Type::f16 || type == Type::bf16 || type == Type::f32 || type == Type::f64;
        }
    }
    source += "static const struct sylvitek_stage *" + name + "(int from, int to) {\n    return " +
              (has_only_floats ? "sylvitek_float_conversion" : "sylvitek_conversion") +
              "(from, to);\n}\n";
    return name;
}

// Defines sylvitek_operation::describe, and returns its name.
std::string describer(std::string &source, const std::string &name, const Signature &signature) {
    if (!signature.described_by_hand) {
        return "NULL";
    }
    Texts arguments;
    for (const Operand &operand : signature.operands) {
        const int index = static_cast<int>(arguments.size());
        arguments.push_back(operand.is_output
                                ? "outputs + " + text(index - signature.first_output())
                                : "tensors[" + text(index) + "]");
    }
    source += "static sylvite_status " + name + "(const sylvite_tensor *const *tensors,\n" +
              "    const void *options, sylvite_tensor *outputs) {\n    return " +
              signature.prefix + signature.name + "_describe(" + joined(arguments) +
              ", options);\n}\n";
    return name;
}

}  // namespace

void add_operation_list(compile::Table &table, const Texts &names) {
    const std::string type = "const struct sylvitek_operation ";
    const std::string list = "sylvitek_operations_" + table.unit;
    Texts symbols = {list};
    Texts entries;
    std::string declarations = "extern " + type + "*const " + list + "[];\n";
    for (const std::string &name : names) {
        symbols.push_back("sylvitek_operation_" + name);
        entries.push_back("&" + symbols.back());
        declarations += "extern " + type + symbols.back() + ";\n";
    }
    for (size_t i = 0; i < symbols.size() && !table.library.empty(); ++i) {
        table.header += "#define " + symbols[i] + " " + symbols[i] + "_of_" + table.library + "\n";
    }
    entries.emplace_back("NULL");
    table.header += "#include \"families/operation.h\"\n" + c_linkage(declarations);
    table.source += type + "*const " + list + "[] = " + braced(joined(entries)) + ";\n";
}

std::string c_declarations(const Signature &signature) {
    std::string source;
    if (has_options(signature) && signature.options_of.empty()) {
        const std::string type = struct_of(signature);
        Texts fields = {"uint64_t struct_size;"};
        if (std::any_of(signature.options.begin(), signature.options.end(), is_list)) {
            fields.emplace_back("int32_t axis_count; /* The entries in use in each list. */");
        }
        for (const Option &option : signature.options) {
            fields.push_back(struct_field(option));
        }
        for (const Operand &operand : signature.operands) {
            if (!operand.field.empty()) {
                fields.push_back("const sylvite_tensor *" + operand.field + ";");
            }
        }
        source = "typedef struct " + type + " {\n    " + joined(fields, "\n    ") + "\n} " + type +
                 ";\n\nstatic inline " + type + " " + signature.name + "_defaults(void) {\n    " +
                 type + " options;\n    memset(&options, 0, sizeof options);\n    options." +
                 joined(default_values(signature), ";\n    options.") +
                 ";\n    return options;\n}\n\n";
    }
    return source + comment(signature.doc) + "\nSYLVITE_API " + prototype(signature) + ";\n\n";
}

std::string c_only_stage(const std::string &name, const Program &program,
                         const StageKernels &kernels) {
    std::string source;
    const std::string fields = c_stage(source, name, program, program.stages[0], kernels);
    return source + "static const struct sylvitek_stage " + name + " = " + fields + ";\n";
}

std::string c_definitions(const Signature &signature, const std::vector<Program> &programs,
                          const KernelsOf &kernels_of, const std::string &vulkan) {
    const std::string stem = "sylvitek_of_" + signature.name;
    const bool special = signature.family == SYLVITEK_SPECIAL;
    std::string source = signature.header.empty() ? c_declarations(signature)
                                                  : "#include \"" + signature.header + "\"\n";
    Texts entries;
    for (const Program &program : programs) {
        entries.push_back(
            c_program(source, stem + "_" + text(entries.size()), program, kernels_of));
    }
    std::string size = "0";
    std::string defaults = "NULL";
    if (has_options(signature)) {
        size = "sizeof(" + struct_of(signature) + ")";
        defaults = array(source, struct_of(signature), stem + "_defaults",
                         {"{." + joined(default_values(signature), ", .") + "}"});
    }
    const auto later = std::find_if(signature.options.begin(), signature.options.end(),
                                    [](const Option &option) { return option.added_later; });
    const Nodes rule = f64_rule_of(signature);
    const auto setting = [&](const char *which, bool has) {
        return has ? "&sylvitek_" + signature.name + which : "NULL";
    };
    const std::string operation = braced(
        "SYLVITEK_LAYOUT", signature.family, signature.operands.size(), signature.options.size(),
        signature.reserved.size(), programs.size(), rule.size(), signature.lead,
        signature.works_in_place(), signature.unlisted, signature.axes_option,
        signature.size_option, signature.stride_option, signature.lead_option,
        signature.offset_option, signature.row_length, size,
        later == signature.options.end() ? size : offset_of(signature, field_of(*later)),
        literal(signature.name), literal(signature.doc), literal(signature.form_of),
        operand_array(source, stem + "_operands", signature),
        option_array(source, stem + "_options", signature),
        reserved_array(source, stem + "_reserved", signature), defaults,
        array(source, "struct sylvitek_program", stem + "_programs", entries),
        scalar_array(source, stem + "_f64_rule", rule, Type::f64), setting("_grain", !special),
        setting("_tiles", !special && signature.family != SYLVITEK_MAP), vulkan,
        special ? stem + "_special" : "NULL", describer(source, stem + "_describe", signature),
        special ? "NULL" : conversions(source, stem + "_conversions", signature));
    return source + c_function(signature, stem) +
           "const struct sylvitek_operation sylvitek_operation_" + signature.name + " =\n    " +
           operation + ";\n\n";
}

}  // namespace sylvite::recipe::detail
