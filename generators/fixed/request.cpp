#include "generators/fixed/request.h"

#include <cmath>

#include "generators/recipe/expression.h"

namespace sylvite::fixed {
namespace {

using namespace recipe::detail;
using algorithms::fixed::integers;
using Halide::Expr;
using recipe::Type;

// A window's terms are written out in full.
constexpr int kLongestWindow = 15;

[[noreturn]] void refuse(const std::string &name, const std::string &value,
                         const std::string &rule) {
    throw Mistake(name + " is " + value + ", but must be " + rule);
}

void require_within(const std::string &name, int64_t value, int64_t least, int64_t most) {
    if (value < least || value > most) {
        refuse(name, std::to_string(value),
               "from " + std::to_string(least) + " to " + std::to_string(most));
    }
}

int choice_of(const std::string &name, const std::string &value,
              const std::vector<std::string> &words) {
    const auto found = std::find(words.begin(), words.end(), value);
    if (found == words.end()) {
        std::string known = "one of:";
        for (const std::string &word : words) {
            known += " " + word;
        }
        refuse(name, "'" + value + "'", known);
    }
    return static_cast<int>(found - words.begin());
}

Type type_among(const std::string &name, const std::string &value, const recipe::Types &allowed) {
    std::vector<std::string> words;
    std::transform(allowed.begin(), allowed.end(), std::back_inserter(words), name_of);
    return allowed[choice_of(name, value, words)];
}

template <class Number> Number number_of(const std::string &name, const std::string &text) {
    Number value{};
    std::istringstream stream(text);
    if (!(stream >> value) || !stream.eof() || (std::is_unsigned_v<Number> && text[0] == '-')) {
        refuse(name, "'" + text + "'",
               std::is_integral_v<Number> ? "an integer in its range" : "a finite number");
    }
    return value;
}

std::string value_or(const Parameters &parameters, const std::string &name,
                     const std::string &otherwise) {
    return parameters.count(name) != 0 ? parameters.at(name) : otherwise;
}

bool is_channels_last(const Parameters &parameters) {
    return choice_of("layout", value_or(parameters, "layout", "row_major"),
                     {"row_major", "channels_last"}) == 1;
}

internal::Window checked_window(const char *name, int64_t size, int64_t stride, int64_t lead,
                                int extent) {
    require_within(name, size, 1, kLongestWindow);
    require_within("stride", stride, 1, 1 << 20);
    require_within("lead", lead, 0, size - 1);
    return internal::clamped_window(size, stride, lead, extent);
}

}  // namespace

Request::Request(const Signature &called, Parameters parameters)
    : signature(called), geometry(value_or(parameters, "shape", ""), is_channels_last(parameters)),
      unread_(std::move(parameters)), numbers_(called.options.size()),
      words_(called.options.size()), lists_(called.options.size()) {
    unread_.erase("shape");
    unread_.erase("layout");
    read_types();
    // A misspelt name explains a missing one.
    for (const auto &[name, value] : unread_) {
        if (signature.option_named(name) < 0) {
            throw Mistake(signature.name + " has no parameter '" + name + "'");
        }
    }
    for (size_t index = 0; index < signature.options.size(); ++index) {
        read_option(static_cast<int>(index));
    }
    if (signature.axes_option >= 0) {
        axes = geometry.checked_axes(lists_[signature.axes_option]);
    }
    if (signature.family == SYLVITEK_ALONG_AXES) {
        fold_rows();
    } else if (signature.family == SYLVITEK_WINDOW) {
        fold_windows();
    } else {
        dimensions = {{geometry.count()}};
    }
    trace();
}

std::optional<std::string> Request::take(const std::string &name) {
    const auto entry = unread_.extract(name);
    return entry.empty() ? std::nullopt : std::optional(entry.mapped());
}

void Request::read_types() {
    const Type lead =
        type_among("type", take("type").value_or("f32"), signature.types_of(signature.lead));
    for (int index = 0; index < static_cast<int>(signature.operands.size()); ++index) {
        const Operand &operand = signature.operands[index];
        if (operand.in_pairs) {
            throw Mistake("'" + operand.name + "' is in_pairs(), which a fixed shape cannot be");
        }
        const int model = signature.type_of(index);
        if (index == signature.lead || model != SYLVITEK_OWN_TYPE) {
            const Type real = lead == Type::f64 ? lead : Type::f32;
            types.push_back(model == SYLVITEK_ARITHMETIC_TYPE                    ? real
                            : index == signature.lead || model == signature.lead ? lead
                                                                                 : types.at(model));
            continue;
        }
        // An option of the same name takes a number, and the operand the name of a type.
        const std::string name =
            operand.is_output && unread_.count("dtype") != 0 ? "dtype" : operand.name;
        const bool is_named = unread_.count(name) != 0 && (signature.option_named(name) < 0 ||
                                                           std::isalpha(unread_[name][0]) != 0);
        const recipe::Types allowed = signature.types_of(index);
        types.push_back(is_named           ? type_among(name, take(name).value_or(""), allowed)
                        : operand.optional ? Type::none
                        : std::count(allowed.begin(), allowed.end(), lead) != 0 ? lead
                                                                                : allowed[0]);
    }
}

void Request::read_option(int index) {
    const Option &option = signature.options[index];
    const std::string &name = option.name;
    const std::optional<std::string> text = take(name);
    int64_t integer = option.integer;
    if (option.kind == SYLVITEK_REAL) {
        const double value = numbers_[index] = text ? number_of<double>(name, *text) : option.real;
        if ((option.rule == recipe::not_negative && value < 0) ||
            (option.rule == recipe::positive && value <= 0)) {
            refuse(name, text.value_or(""),
                   option.rule == recipe::positive ? "positive" : "at least 0");
        }
        return;
    }
    if (option.kind >= SYLVITEK_AXIS) {
        lists_[index] = text ? integers(name, *text) : std::vector{static_cast<int>(integer)};
        integer = lists_[index][0];
    } else if (text && option.kind == SYLVITEK_CHOICE) {
        integer = choice_of(name, *text, option.choices);
    } else if (text && option.kind == SYLVITEK_FLAG) {
        integer = choice_of(name, *text, {"false", "true", "False", "True"}) % 2;
    } else if (text && option.is_unsigned) {
        integer = static_cast<int64_t>(number_of<uint64_t>(name, *text));
    } else if (text) {
        integer = number_of<int64_t>(name, *text);
        require_within(name, integer, option.least,
                       index == signature.size_option ? kLongestWindow : option.most);
    }
    if (!text && option.needed_by >= 0 && numbers_[option.needed_by] == option.needing_choice) {
        throw Mistake(name + " is missing, but this " + signature.options[option.needed_by].name +
                      " needs it");
    }
    if (!text && index == signature.stride_option) {
        lists_[index] = lists_[signature.size_option];
    }
    words_[index] = static_cast<uint64_t>(integer);
    numbers_[index] = static_cast<double>(integer);
}

void Request::fold_rows() {
    const algorithms::fixed::Folded folded = geometry.around(axes);
    if (signature.row_length != 0 &&
        (axes != std::vector{geometry.rank() - 1} || folded.axis != signature.row_length)) {
        throw Mistake("rows must lie along the last axis and have length " +
                      std::to_string(signature.row_length));
    }
    dimensions = {{folded.inner}, {folded.axis}, {folded.outer}};
    count_ = folded.axis;
}

void Request::fold_windows() {
    std::vector<internal::Window> windows(geometry.rank(), {1, 1, 0});
    if (signature.stride_option < 0) {
        const auto size = static_cast<int64_t>(words_[signature.size_option]);
        const auto lead = static_cast<int64_t>(words_[signature.lead_option]);
        if (axes.size() > 2) {
            throw Mistake("axis must list one or two axes");
        }
        for (const int axis : axes) {
            windows[axis] = checked_window(
                "size", size, 1, lead == INT64_MIN ? (size - 1) / 2 : lead, geometry.extent(axis));
            count_ *= static_cast<double>(size);
        }
    } else {
        const std::vector<int> &sizes = lists_[signature.size_option];
        const auto covered = static_cast<int>(sizes.size());
        if (covered > std::min(2, geometry.rank())) {
            throw Mistake("window must cover the last one or two axes");
        }
        const auto entry = [&](int option, int n) {
            if (lists_[option].size() > sizes.size()) {
                throw Mistake(
                    "stride and lead must have one entry, or one for each axis of window");
            }
            return n == 0 ? lists_[option][0] : lists_[option].back();
        };
        for (int n = 0; n < covered; ++n) {
            const int axis = geometry.rank() - covered + n;
            windows[axis] = checked_window("window", sizes[n], entry(signature.stride_option, n),
                                           entry(signature.lead_option, n), geometry.extent(axis));
            count_ *= sizes[n];
        }
    }
    // As the runtime's fold_windows().
    const auto is_whole = [](const Dimension &own) {
        return own.outputs() == 1 && own.window.size - own.window.lead >= own.extent;
    };
    for (const int axis : geometry.innermost_first()) {
        const Dimension next = {geometry.extent(axis), windows[axis]};
        if (next.extent == 1) {
            continue;
        }
        Dimension *last = dimensions.empty() ? nullptr : &dimensions.back();
        if (last != nullptr && is_whole(*last) && is_whole(next)) {
            last->extent *= next.extent;
            last->window = {last->extent, last->extent, 0};
        } else if (last != nullptr && !last->is_windowed() && !next.is_windowed()) {
            last->extent *= next.extent;
        } else {
            dimensions.push_back(next);
        }
    }
    dimensions.resize(std::max<size_t>(dimensions.size(), 2));
}

// An operand that is left out stays in the graph, as in the library, so that the same rows are in
// doubt.
void Request::trace() {
    const recipe::Types wide(types.size(), Type::f64);
    recipe::Operands options(signature, wide);
    const bool needs_f64 = signature.f64_rule && value_of(signature.f64_rule(options).node()) != 0;
    const Type real = needs_f64 || types[signature.lead] == Type::f64 ? Type::f64 : Type::f32;
    recipe::Types traced = types;
    for (Type &type : traced) {
        type = type == Type::none || (needs_f64 && is_float(type)) ? real : type;
    }
    Signature one = signature;
    one.combinations = {{{traced}}};
    program = programs_of(one).at(0);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the recipe.
double Request::value_of(const Node *node) const {
    switch (node->step) {
    case Step::kConstant: return node->constant;
    case Step::kOption: return numbers_[node->index];
    case Step::kOptionLowWord: return static_cast<uint32_t>(words_[node->index]);
    case Step::kOptionHighWord: return static_cast<uint32_t>(words_[node->index] >> 32);
    case Step::kIsGiven: return types[node->index] != Type::none ? 1 : 0;
    case Step::kCount: return count_;
    default: break;
    }
    std::array<double, 3> in{};
    for (size_t n = 0; n < node->in.size(); ++n) {
        in[n] = value_of(node->in[n]);
    }
    return take_step(node->step, in[0], in[1], in[2]);
}

uint64_t Request::index_offset() const {
    return signature.offset_option >= 0 ? words_[signature.offset_option] : 0;
}

Expr Request::coordinate(int axis, const std::vector<Expr> &place) const {
    const int extent = geometry.extent(axis);
    int step = geometry.stride(axis);
    for (size_t d = 0; d < dimensions.size() && extent > 1; step /= dimensions[d++].extent) {
        if (step < dimensions[d].extent) {
            return step * extent == dimensions[d].extent ? place[d] / step
                                                         : place[d] / step % extent;
        }
    }
    return 0;
}

Expr Request::index_over(const std::vector<int> &over, const std::vector<Expr> &place) const {
    // Axes that follow one another in memory too count as one, which spares the divisions.
    int count = 1;
    bool are_in_order = true;
    int step = 0;
    for (auto axis = over.rbegin(); axis != over.rend(); count *= geometry.extent(*axis++)) {
        if (geometry.extent(*axis) > 1) {
            step = step != 0 ? step : geometry.stride(*axis);
            are_in_order = are_in_order && geometry.stride(*axis) == step * count;
        }
    }
    for (size_t d = 0; d < dimensions.size() && are_in_order; step /= dimensions[d++].extent) {
        if (step == 1 && dimensions[d].extent == count) {
            return place[d];
        }
    }
    Expr index = 0;
    for (const int axis : over) {
        index = (index * geometry.extent(axis)) + coordinate(axis, place);
    }
    return index;
}

std::vector<int> Request::axes_of(const Operand &vector) const {
    return vector.shape == SYLVITEK_OVER_AXES ? axes
                                              : geometry.checked_axes(lists_[vector.axis_option]);
}

}  // namespace sylvite::fixed
