// What a Declaration has been told.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "generators/recipe/node.h"
#include "runtime/families/operation.h"

namespace sylvite::recipe::detail {

struct Operand {
    std::string name, doc;
    bool is_output = false;
    bool optional = false;
    bool keyword_only = false, type_positional = false;
    sylvitek_shape shape = SYLVITEK_WHOLE;
    int axis_option = -1;
    Types types;  // Empty: it has the type of another.
    bool has_arithmetic_type = false;
    bool in_pairs = false;
    int like = -1;
    std::string field;
    double if_absent = 0;

    [[nodiscard]] bool is_vector() const {
        return shape == SYLVITEK_OVER_AXES || shape == SYLVITEK_ALONG_AXIS;
    }
};

struct Option {
    std::string name, doc;
    sylvitek_option_kind kind = SYLVITEK_REAL;
    Rule rule = any_number;
    double real = 0;      // The default of a real,
    int64_t integer = 0;  // and of the other kinds.
    int64_t least = INT64_MIN, most = INT64_MAX;
    std::vector<std::string> choices;
    bool required = false, positional = false, none_default = false, added_later = false;
    bool is_unsigned = false;
    int needed_by = -1, needing_choice = -1;
};

// One call of kernels_for().
struct Combinations {
    std::vector<Types> types;
    FixedOptions fixed{};
    bool rarely_run = false;
};

struct Signature {
    std::string name, doc;
    sylvitek_family family = SYLVITEK_MAP;
    std::vector<Operand> operands;
    std::vector<Option> options;
    int lead = 0;
    int axes_option = -1, size_option = -1, stride_option = -1, lead_option = -1;
    int offset_option = -1;
    int row_length = 0;  // If it is fixed.

    std::vector<Combinations> combinations;  // Empty: the usual ones.
    std::function<Value(Operands &)> f64_rule;
    std::function<Results(Operands &)> recipe;

    std::string header, prefix;  // If hand-written.
    std::vector<std::string> reserved;
    std::string options_of;
    std::string form_of;
    bool unlisted = false, described_by_hand = false;

    // Declarations run before main(), so their first mistake waits here for the build to report it.
    std::string mistake;
    // What doc() and the qualifiers refer to, or -1.
    int latest_operand = -1, latest_option = -1;

    // -1 if there is none.
    [[nodiscard]] int operand_named(const std::string &wanted) const;
    [[nodiscard]] int option_named(const std::string &wanted) const;

    [[nodiscard]] int first_output() const;
    // As sylvitek_operand::type_of.
    [[nodiscard]] int type_of(int operand) const;
    [[nodiscard]] Types types_of(int operand) const;
    [[nodiscard]] bool works_in_place() const;
};

// Throws a Mistake if the runtime could not serve the signature.
void check_signature(const Signature &signature);

// Has the build make the operation.
void enlist(const std::shared_ptr<Signature> &signature);

// All that were, in their order.
const std::vector<std::shared_ptr<Signature>> &enlisted();

// For an operation that keeps its own checks and kernels, and whose C function is hand-written: the
// signature serves Python, the tool and the tuner. Its output has the shape of the whole.
Declaration special(const std::string &name);
Operation keep_insides(Declaration &declaration);

// For a special operation that only moves bits. Python then takes types that Sylvite lacks, too.
Types any_type();

}  // namespace sylvite::recipe::detail
