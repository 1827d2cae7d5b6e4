#include "generators/recipe/signature.h"

#include <algorithm>
#include <regex>
#include <set>

namespace sylvite::recipe {
namespace detail {
namespace {

template <class Entry> int index_of(const std::vector<Entry> &entries, const std::string &name) {
    const auto found = std::find_if(entries.begin(), entries.end(),
                                    [&](const Entry &entry) { return entry.name == name; });
    return found == entries.end() ? -1 : static_cast<int>(found - entries.begin());
}

template <class Entry> void check_names(const std::vector<Entry> &entries) {
    static const std::regex spelling("[a-z][a-z0-9_]*");
    // C's or Python's, or a keyword that every operation has.
    static const std::set<std::string> taken = {
        "auto",   "bool",    "break",  "case",     "char",     "class",       "const", "context",
        "def",    "default", "device", "do",       "double",   "dtype",       "else",  "float",
        "for",    "from",    "if",     "import",   "in",       "int",         "is",    "lambda",
        "long",   "new",     "not",    "options",  "or",       "return",      "short", "signed",
        "static", "struct",  "switch", "this",     "unsigned", "struct_size", "void",  "while",
        "and",    "as",      "assert", "async",    "await",    "continue",    "del",   "elif",
        "except", "finally", "global", "nonlocal", "pass",     "raise",       "try",   "with",
        "yield"};
    std::set<std::string> seen;
    for (const Entry &entry : entries) {
        if (!std::regex_match(entry.name, spelling) || taken.count(entry.name) != 0) {
            throw Mistake("'" + entry.name + "' cannot be a name: use lower-case letters, digits " +
                          "and underscores, and no keyword of C, Python or Sylvite");
        }
        if (!seen.insert(entry.name).second) {
            throw Mistake("'" + entry.name + "' is declared twice");
        }
    }
}

void check_operand(const Signature &signature, int index) {
    const Operand &operand = signature.operands[index];
    const std::string name = "'" + operand.name + "'";
    if (!operand.is_output && index > signature.first_output()) {
        throw Mistake("the input " + name + " must be declared before the outputs");
    }
    if ((!operand.is_output && operand.name == "out") || signature.option_named("out") >= 0) {
        throw Mistake("only an output can be named 'out'");
    }
    const bool needs_rows =
        operand.shape == SYLVITEK_OVER_AXES || operand.shape == SYLVITEK_PER_ROW;
    if (needs_rows && signature.family != SYLVITEK_ALONG_AXES) {
        throw Mistake(name + " has a shape that only along_axes() offers; elsewhere a vector " +
                      "needs an axis option");
    }
    if (operand.is_output && operand.shape == SYLVITEK_ALONG_AXIS) {
        throw Mistake("the output " + name + " can only be like a vector over the summed axes");
    }
    if (operand.is_output && operand.optional && operand.like < 0) {
        throw Mistake("the output " + name + " cannot be optional");
    }
    if (std::count(operand.types.begin(), operand.types.end(), Type::none) != 0) {
        throw Mistake(name + " lists Type::none among its types; use optional()");
    }
    const auto is_whole_output = [](const Operand &other) {
        return other.is_output && other.shape == SYLVITEK_WHOLE;
    };
    if (operand.in_pairs &&
        (signature.row_length == 0 || operand.shape != SYLVITEK_WHOLE ||
         (operand.is_output && std::count_if(signature.operands.begin(), signature.operands.end(),
                                             is_whole_output) != 1))) {
        throw Mistake(name + " is in_pairs(), which needs row_length() and a whole input, or the " +
                      "only whole output");
    }
}

void check_combinations(const Signature &signature, const Combinations &listed) {
    for (const Types &combination : listed.types) {
        if (combination.size() != signature.operands.size()) {
            throw Mistake("each combination in kernels_for() needs one type for each operand");
        }
    }
    for (const auto &fixed : listed.fixed) {
        const int index = signature.option_named(fixed.first);
        if (index < 0 || (signature.options[index].kind != SYLVITEK_FLAG &&
                          signature.options[index].kind != SYLVITEK_CHOICE)) {
            throw Mistake("kernels_for() fixes '" + fixed.first + "', which is no flag or choice");
        }
    }
}

}  // namespace

int Signature::operand_named(const std::string &wanted) const { return index_of(operands, wanted); }
int Signature::option_named(const std::string &wanted) const { return index_of(options, wanted); }

int Signature::first_output() const {
    const auto is_output = [](const Operand &operand) { return operand.is_output; };
    return static_cast<int>(std::find_if(operands.begin(), operands.end(), is_output) -
                            operands.begin());
}

int Signature::type_of(int operand) const {
    const Operand &own = operands[operand];
    if (own.has_arithmetic_type) {
        return SYLVITEK_ARITHMETIC_TYPE;
    }
    if (own.like >= 0) {
        return own.like;
    }
    return operand == lead || !own.types.empty() ? SYLVITEK_OWN_TYPE : lead;
}

Types Signature::types_of(int operand) const {
    const int model = type_of(operand);
    if (model == SYLVITEK_ARITHMETIC_TYPE) {
        return {Type::f32, Type::f64};
    }
    if (model != SYLVITEK_OWN_TYPE) {
        return types_of(model);
    }
    return operands[operand].types.empty() ? floats() : operands[operand].types;
}

// A window reads its neighbours, so does what moves bits, and a sum over rows reads the inputs a
// second time.
bool Signature::works_in_place() const {
    return family != SYLVITEK_WINDOW && types_of(lead) != any_type() &&
           std::none_of(operands.begin(), operands.end(), [](const Operand &operand) {
               return operand.is_output && operand.is_vector();
           });
}

void check_signature(const Signature &signature) {
    if (!signature.mistake.empty()) {
        throw Mistake(signature.mistake);
    }
    check_names(std::vector{signature});
    check_names(signature.operands);
    check_names(signature.options);
    const int count = static_cast<int>(signature.operands.size());
    if (signature.first_output() == 0 || signature.first_output() == count) {
        throw Mistake("it needs at least one input, and after the inputs at least one output");
    }
    if (count > SYLVITEK_MOST_OPERANDS) {
        throw Mistake("it has " + std::to_string(count) + " operands, but may have at most " +
                      std::to_string(SYLVITEK_MOST_OPERANDS));
    }
    constexpr size_t kMostOptions = 32;
    if (signature.options.size() > kMostOptions) {
        throw Mistake("it may have at most " + std::to_string(kMostOptions) + " options");
    }
    const Operand &lead = signature.operands[signature.lead];
    if (lead.is_output || lead.optional || lead.shape > SYLVITEK_BROADCASTS) {
        throw Mistake("'" + lead.name + "' leads, so it must be a whole input and not optional");
    }
    for (int index = 0; index < count; ++index) {
        check_operand(signature, index);
    }
    for (const Combinations &listed : signature.combinations) {
        check_combinations(signature, listed);
    }
    if (signature.row_length != 0 &&
        (signature.family != SYLVITEK_ALONG_AXES || signature.row_length < 0 ||
         signature.row_length % 32 != 0 || signature.row_length > 128)) {
        throw Mistake("row_length() needs along_axes(), and 32, 64, 96 or 128");
    }
}

}  // namespace detail

Types floats() { return {Type::f16, Type::bf16, Type::f32, Type::f64}; }

}  // namespace sylvite::recipe
