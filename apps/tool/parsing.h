// The values of options. Each function throws std::invalid_argument with the rule that is broken.
#pragma once

#include <charconv>
#include <cstdlib>
#include <limits>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "sylvite/core.h"

namespace sylvite::tool {

// The most negative values mean "not given" to the library.
template <class T>
constexpr T kAnyInteger = std::is_signed_v<T> ? -std::numeric_limits<T>::max() : 0;

// CLI11 reads 010 as octal and clamps what overflows.
template <class T> T parse_integer(const std::string &text, T least = kAnyInteger<T>) {
    T value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc::result_out_of_range) {
        throw std::invalid_argument("must fit " + std::to_string(8 * sizeof(T)) + " bits");
    }
    if (error != std::errc() || end != text.data() + text.size()) {
        throw std::invalid_argument("must be an integer");
    }
    if (value < least) {
        throw std::invalid_argument("must be at least " + std::to_string(least));
    }
    return value;
}

template <class T>
std::vector<T> parse_integers(const std::string &text, T least, size_t most = SYLVITE_MAX_RANK) {
    std::vector<T> values;
    std::istringstream entries(text);
    for (std::string entry; std::getline(entries >> std::ws, entry, ',');) {
        values.push_back(parse_integer(entry.erase(entry.find_last_not_of(" \t\r\n") + 1), least));
    }
    if (values.empty() || values.size() > most) {
        throw std::invalid_argument("must have 1 to " + std::to_string(most) + " entries");
    }
    return values;
}

inline std::optional<double> as_number(const std::string &text) {
    char *end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    return !text.empty() && *end == '\0' ? std::optional(number) : std::nullopt;
}

inline double parse_number(const std::string &text) {
    if (const std::optional<double> number = as_number(text)) {
        return *number;
    }
    throw std::invalid_argument("must be a number");
}

}  // namespace sylvite::tool
