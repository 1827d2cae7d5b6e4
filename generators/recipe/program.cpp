#include "generators/recipe/program.h"

#include <algorithm>

#include "generators/recipe/expression.h"

namespace sylvite::recipe::detail {
namespace {

bool allows(const Types &types, Type type) {
    return std::find(types.begin(), types.end(), type) != types.end();
}

Type arithmetic_for(Type lead) { return lead == Type::f64 ? Type::f64 : Type::f32; }

// An operand whose type the caller chooses gets `preferred` if it may, or else that of arithmetic.
Types combination_for(const Signature &signature, Type lead, Type preferred) {
    Types types;
    for (int index = 0; index < static_cast<int>(signature.operands.size()); ++index) {
        const Types allowed = signature.types_of(index);
        const int model = signature.type_of(index);
        const bool chosen = model == SYLVITEK_OWN_TYPE && !signature.operands[index].is_vector();
        types.push_back(index == signature.lead || model == signature.lead ? lead
                        : allowed.size() == 1                              ? allowed[0]
                        : chosen && allows(allowed, preferred)             ? preferred
                                                                           : arithmetic_for(lead));
    }
    return types;
}

std::vector<Combinations> combinations_of(const Signature &signature) {
    if (!signature.combinations.empty()) {
        return signature.combinations;
    }
    std::vector<Types> all;
    for (const Type lead : signature.types_of(signature.lead)) {
        for (const Type preferred : {lead, arithmetic_for(lead)}) {
            const Types types = combination_for(signature, lead, preferred);
            if (std::find(all.begin(), all.end(), types) == all.end()) {
                all.push_back(types);
            }
        }
    }
    return {Combinations{all}};
}

void check_family(const Signature &signature, const Node *node) {
    const bool needs_rows = node->is_row_reduction() || node->op == Op::kSumOverRows;
    if (needs_rows && signature.family != SYLVITEK_ALONG_AXES) {
        throw Mistake("only along_axes() can run sum(), mean(), maximum(), minimum() and "
                      "sum_over_rows()");
    }
    if (node->op == Op::kWindowSum && signature.family != SYLVITEK_WINDOW) {
        throw Mistake("only sliding_window() and strided_window() can run window_sum()");
    }
    if (node->op == Op::kIndex && signature.family == SYLVITEK_WINDOW) {
        throw Mistake("a window's recipe cannot read the element's index");
    }
    if (node->op == Op::kWindowSum && signature.stride_option >= 0 &&
        (node->index != 0 || node->phase > 1)) {
        throw Mistake("strided_window() cannot run a mirrored sum, or a sum of sums");
    }
}

void check_result(const Signature &signature, const Operand &output, Type type,
                  const Node *result) {
    const std::string name = "the result for '" + output.name + "'";
    if (output.is_vector() != (result->op == Op::kSumOverRows)) {
        throw Mistake(name + " must be sum_over_rows() if, and only if, it is like() a vector");
    }
    if (output.shape == SYLVITEK_PER_ROW && result->level == Level::kElement) {
        throw Mistake(name + " differs within a row, but the output is per_row()");
    }
    if (result->kind == Kind::real && !is_float(type)) {
        throw Mistake(name + " is a real number, but the output has type " + name_of(type));
    }
    if (result->kind == Kind::word && stored_type(type).bits() > 32) {
        throw Mistake(name + " is a word, but the output has 64 bits");
    }
    if (signature.stride_option < 0) {
        return;
    }
    const auto is_sum = [](const Node *node) { return node->op == Op::kWindowSum; };
    for (const Node *node : in_order({result}, is_sum)) {
        if (node->op == Op::kOperand || node->op == Op::kBits) {
            throw Mistake(name + " reads an element outside window_sum(), but strided_window() " +
                          "has one result for each window");
        }
    }
}

Nodes traced(const Signature &signature, const Types &types, const FixedOptions &fixed) {
    Operands operands(signature, types, fixed);
    const std::vector<Value> values = signature.recipe(operands).values;
    const size_t first = signature.first_output();
    if (values.size() != signature.operands.size() - first) {
        throw Mistake("the recipe gives " + std::to_string(values.size()) + " results, but there " +
                      "are " + std::to_string(signature.operands.size() - first) + " outputs");
    }
    Nodes results;
    for (const Value value : values) {
        results.push_back(value.node());
    }
    for (const Node *node : in_order(results)) {
        check_family(signature, node);
    }
    for (size_t i = 0; i < results.size(); ++i) {
        check_result(signature, signature.operands[first + i], types[first + i], results[i]);
    }
    return results;
}

// Bit i if the recipe takes operand i as a real, so that any type converts to it and back.
uint32_t operands_taken_as_reals(const Signature &signature, const Types &types,
                                 const Nodes &results) {
    uint32_t mask = 0;
    for (size_t index = 0; index < types.size(); ++index) {
        const int result = static_cast<int>(index) - signature.first_output();
        if (types[index] != Type::none && (result < 0 || results[result]->kind == Kind::real)) {
            mask |= 1U << index;
        }
    }
    for (const Node *node : in_order(results)) {
        if (node->op == Op::kBits) {
            mask &= ~(1U << node->index);
        }
    }
    return mask;
}

Program program_for(const Signature &signature, const Types &types, const Combinations &listed) {
    const Nodes results = traced(signature, types, listed.fixed);
    const uint32_t reals = operands_taken_as_reals(signature, types, results);
    Program program;
    program.arithmetic = arithmetic_for(types[signature.lead]);
    program.types = types;
    for (const auto &[name, value] : listed.fixed) {
        program.fixed[signature.option_named(name)] = value;
    }
    program.rarely_runs = listed.rarely_run;
    Program wide = program;
    for (size_t index = 0; index < types.size(); ++index) {
        if ((reals >> index & 1U) != 0) {
            wide.types[index] = wide.arithmetic;
            program.converts |= (types[index] == program.arithmetic ? 1U : 0U) << index;
        }
    }
    program.graph = ordinary_graph(signature, program.arithmetic, results);
    cut_into_stages(signature, program);
    if (program.graph.doubt != nullptr) {
        wide.is_wide = true;
        wide.converts = reals;
        wide.graph = wide_graph(signature, wide.arithmetic, results);
        cut_into_stages(signature, wide);
        program.wide = std::make_shared<Program>(wide);
    }
    return program;
}

}  // namespace

std::vector<Program> programs_of(const Signature &signature) {
    std::vector<Program> programs;
    if (signature.family != SYLVITEK_SPECIAL) {
        for (const Combinations &listed : combinations_of(signature)) {
            for (const Types &types : listed.types) {
                programs.push_back(program_for(signature, types, listed));
            }
        }
    }
    return programs;
}

}  // namespace sylvite::recipe::detail
