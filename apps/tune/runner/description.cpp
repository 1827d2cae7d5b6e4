#include "description.h"

#include <algorithm>
#include <cstring>
#include <sstream>
#include <stdexcept>

#include "slots.h"

namespace sylvite::tune {
namespace {

template <class Number> Number parse(const std::string &name, const std::string &text) {
    Number value{};
    std::istringstream stream(text);
    if (!(stream >> value) || !stream.eof()) {
        throw std::invalid_argument(name + " has '" + text + "' where it needs a number");
    }
    return value;
}

template <class Value> void store(char *to, Value value) { std::memcpy(to, &value, sizeof value); }

// One entry serves for every axis.
template <class Integer>
void store_list(const sylvitek_option &option, const std::string &text, char *options) {
    const std::vector<std::string> items = split(text, 'x');
    if (items.size() > SYLVITE_MAX_RANK) {
        throw std::invalid_argument(std::string(option.name) + " must have from 1 to 12 entries");
    }
    for (size_t i = 0; i < SYLVITE_MAX_RANK; ++i) {
        store(options + option.field + (i * sizeof(Integer)),
              parse<Integer>(option.name, items[std::min(i, items.size() - 1)]));
    }
    if (items.size() > 1) {
        store(options + option.count_field, static_cast<int32_t>(items.size()));
    }
}

}  // namespace

sylvite_dtype type_named(const std::string &name, const std::string &text) {
    constexpr sylvite_dtype kTypes = 32;  // The bits of sylvitek_operand::types.
    for (sylvite_dtype known = 1; known < kTypes; ++known) {
        if (sylvite_dtype_size(known) != 0 && text == sylvite_dtype_name(known)) {
            return known;
        }
    }
    throw std::invalid_argument(name + " is '" + text + "', but must be like u8, bf16 or f32");
}

double number_in(const std::string &name, const std::string &text) {
    return parse<double>(name, text);
}

std::vector<std::string> split(const std::string &text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text + separator);  // So that an empty last part is one.
    for (std::string part; std::getline(stream, part, separator);) {
        parts.push_back(part);
    }
    return parts;
}

Description::Description(const std::string &text) {
    const std::vector<std::string> fields = split(text, '/');
    if (fields.size() < 3) {
        throw std::invalid_argument("'" + text + "' must begin OPERATION/TYPE/SHAPE");
    }
    for (const sylvitek_operation *known : all_operations()) {
        operation = fields[0] == known->name ? known : operation;
    }
    if (operation == nullptr) {
        throw std::invalid_argument("there is no operation '" + fields[0] + "'");
    }
    dtype = type_named("type", fields[1]);
    for (const std::string &extent : split(fields[2], 'x')) {
        shape.push_back(parse<int64_t>("shape", extent));
    }
    if (shape.size() > SYLVITE_MAX_RANK) {
        throw std::invalid_argument("shape must have from 1 to 12 axes");
    }
    for (size_t i = 3; i < fields.size(); ++i) {
        const size_t equals = std::min(fields[i].find('='), fields[i].size());
        parameters_[fields[i].substr(0, equals)] =
            fields[i].substr(std::min(equals + 1, fields[i].size()));
    }
    // The first release's word for a scalar exponent.
    if (fields[0] == "pow" && has("exponent")) {
        parameters_["y"] = word("exponent");
    }
}

std::vector<Description> Description::relatives() const {
    const auto rank = static_cast<int64_t>(shape.size());
    const auto value_of = [this](const char *name) {
        return has(name) ? parse<int64_t>(name, parameters_.at(name)) : 1;
    };
    const int64_t groups = value_of("groups") * value_of("group_size");
    std::vector<Description> all;
    for (int64_t axis = 0; axis < rank; ++axis) {
        for (const int64_t extent : {1, 3, 15, 17, 33, 63, 64, 65, 127, 129, 257, 1025}) {
            Description relative = *this;
            std::fill(relative.shape.begin(), relative.shape.end(), rank <= 4 ? 3 : 1);
            relative.shape[axis] = extent;
            if (groups > 1) {
                relative.shape[(value_of("axis") + rank) % rank] *= groups;
            }
            all.push_back(relative);
        }
    }
    return all;
}

std::string Description::word(const std::string &name, const std::string &fallback) {
    auto entry = parameters_.extract(name);
    return entry ? entry.mapped() : fallback;
}

int32_t Description::choice(const std::string &name, const std::vector<std::string> &words) {
    const std::string given = word(name, words[0]);
    const auto found = std::find(words.begin(), words.end(), given);
    if (found == words.end()) {
        std::string message = name + " is '" + given + "', but must be one of:";
        for (const std::string &known : words) {
            message += " " + known;
        }
        throw std::invalid_argument(message);
    }
    return static_cast<int32_t>(found - words.begin());
}

void Description::set_option(const sylvitek_option &option, char *options) {
    const std::string name = option.name;
    char *const field = options + option.field;
    std::vector<std::string> choices;
    switch (option.kind) {
    case SYLVITEK_REAL: return store(field, number_in(name, word(name)));
    case SYLVITEK_INTEGER: return store(field, parse<int64_t>(name, word(name)));
    case SYLVITEK_FLAG: return store(field, choice(name, {"false", "true"}));
    case SYLVITEK_AXIS: return store(field, parse<int32_t>(name, word(name)));
    case SYLVITEK_AXES: return store_list<int32_t>(option, word(name), options);
    case SYLVITEK_LIST: return store_list<int64_t>(option, word(name), options);
    default:
        for (const char *const *known = option.choices; *known != nullptr; ++known) {
            choices.emplace_back(*known);
        }
        store(field, choice(name, choices));
    }
}

std::vector<char> Description::options() {
    const auto *defaults = static_cast<const char *>(operation->defaults);
    std::vector<char> bytes(defaults, defaults + operation->options_size);
    for (int i = 0; i < operation->option_count; ++i) {
        const sylvitek_option &option = operation->options[i];
        if (has(option.name) && parameters_.at(option.name) != "tensor") {
            set_option(option, bytes.data());
        }
    }
    return bytes;
}

void Description::require_all_consumed() const {
    if (!parameters_.empty()) {
        throw std::invalid_argument(std::string(operation->name) + " has no parameter '" +
                                    parameters_.begin()->first + "'");
    }
}

}  // namespace sylvite::tune
