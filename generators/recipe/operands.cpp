// The leaves of a recipe.
#include <algorithm>

#include "generators/recipe/signature.h"

namespace sylvite::recipe {
namespace {

using namespace detail;

Value element(Op op, int index, sylvitek_shape shape) {
    Node node;
    node.op = op;
    node.kind = op == Op::kOperand ? Kind::real : Kind::word;
    node.index = index;
    node.on_host = false;
    node.level = shape == SYLVITEK_PER_ROW ? Level::kRow : Level::kElement;
    node.reads_tensor = shape != SYLVITEK_OVER_AXES && shape != SYLVITEK_ALONG_AXIS;
    return Value(make(node));
}

Value option_leaf(Step step, Kind kind, int index) {
    Node node;
    node.step = step;
    node.kind = kind;
    node.index = index;
    return Value(make(node));
}

int operand_index(const Signature &signature, const std::string &name) {
    const int index = signature.operand_named(name);
    if (index < 0) {
        throw Mistake("the recipe names '" + name + "', which is not an operand");
    }
    return index;
}

int input_index(const Signature &signature, const std::string &name) {
    const int index = operand_index(signature, name);
    if (signature.operands[index].is_output) {
        throw Mistake("the recipe reads '" + name + "', which is an output");
    }
    return index;
}

int option_index(const Signature &signature, const std::string &name, sylvitek_option_kind least,
                 sylvitek_option_kind most, const std::string &what) {
    const int index = signature.option_named(name);
    if (index < 0 || signature.options[index].kind < least ||
        signature.options[index].kind > most) {
        throw Mistake("the recipe reads '" + name + "', which is not " + what);
    }
    return index;
}

Value option_word(const Signature &signature, const std::string &name, Step half) {
    return option_leaf(
        half, Kind::word,
        option_index(signature, name, SYLVITEK_INTEGER, SYLVITEK_INTEGER, "an integer option"));
}

}  // namespace

Value Operands::operator[](const std::string &name) const {
    if (signature_.operand_named(name) < 0) {
        return option(name);
    }
    const int index = input_index(signature_, name);
    const Operand &operand = signature_.operands[index];
    return types_[index] == Type::none ? operand.if_absent
                                       : element(Op::kOperand, index, operand.shape);
}

Value Operands::option(const std::string &name) const {
    const int index = option_index(signature_, name, SYLVITEK_REAL, SYLVITEK_FLAG,
                                   "an input, a number or a flag; is() tests a choice");
    const bool is_flag = signature_.options[index].kind == SYLVITEK_FLAG;
    if (fixed_.count(name) != 0) {
        return truth(fixed_.at(name) != 0);
    }
    return option_leaf(Step::kOption, is_flag ? Kind::condition : Kind::real, index);
}

Value Operands::is(const std::string &name, const std::string &choice) const {
    const int index = option_index(signature_, name, SYLVITEK_CHOICE, SYLVITEK_CHOICE, "a choice");
    const std::vector<std::string> &choices = signature_.options[index].choices;
    const auto found = std::find(choices.begin(), choices.end(), choice);
    if (found == choices.end()) {
        throw Mistake("'" + choice + "' is not a choice of '" + name + "'");
    }
    const auto wanted = static_cast<int>(found - choices.begin());
    return fixed_.count(name) != 0 ? truth(fixed_.at(name) == wanted)
                                   : option_leaf(Step::kOption, Kind::real, index) == wanted;
}

Value Operands::is_given(const std::string &name) const {
    const int index = input_index(signature_, name);
    return types_[index] == Type::none ? truth(false)
                                       : option_leaf(Step::kIsGiven, Kind::condition, index);
}

Value Operands::count() const {
    if (signature_.family == SYLVITEK_MAP) {
        throw Mistake("a map has no rows or windows to count");
    }
    return detail::count();
}

Type Operands::type(const std::string &name) const {
    return types_[operand_index(signature_, name)];
}

Value Operands::bits(const std::string &name) const {
    const int index = input_index(signature_, name);
    const Type type = types_[index];
    if (type == Type::none || type == Type::f64 || type == Type::i64 || type == Type::u64) {
        throw Mistake("'" + name + "' is absent or has 64 bits, so bits() cannot give a word");
    }
    return element(Op::kBits, index, signature_.operands[index].shape);
}

Value Operands::low_word(const std::string &name) const {
    return option_word(signature_, name, Step::kOptionLowWord);
}

Value Operands::high_word(const std::string &name) const {
    return option_word(signature_, name, Step::kOptionHighWord);
}

Value Operands::index_low_word() const { return element(Op::kIndex, 0, SYLVITEK_WHOLE); }
Value Operands::index_high_word() const { return element(Op::kIndex, 1, SYLVITEK_WHOLE); }

}  // namespace sylvite::recipe
