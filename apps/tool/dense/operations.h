// The commands that apply one dense operation to .npy files. Their signatures make them.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "commands.h"
#include "families/signatures.h"

namespace sylvite::tool {

struct DenseArguments {
    // What the command line says of an operand.
    struct Operand {
        std::optional<std::string> path;
        std::optional<double> number;
        sylvite_dtype type = 0;  // Of an output, if it is chosen.
    };

    explicit DenseArguments(const sylvitek_operation &own)
        : operation(own), options(own), in(own.lead) {}

    const sylvitek_operation &operation;
    internal::OptionsStruct options;
    std::set<int> given;                        // Options, by index.
    std::map<int, std::vector<int64_t>> lists;  // Not yet in `options`: they depend on each other.
    std::array<Operand, SYLVITEK_MOST_OPERANDS> operands;
    int in;  // The operand that IN holds. OUT is the first output.
};

struct DenseOption {
    enum class Takes : uint8_t { kText, kTruth, kNothing };

    std::string name, type, help;
    // Throws std::invalid_argument with the rule that the text breaks. A truth is "1" or "0".
    std::function<void(const std::string &)> store;
    bool required = false;
    bool is_alternative = false;  // Exactly one of a command's two alternatives must be given.
    Takes takes = Takes::kText;
};

// The forward operations, by name.
std::vector<const sylvitek_operation *> dense_commands();

std::string summary_of(const sylvitek_operation &operation);

// Those that fill in `arguments`.
std::vector<DenseOption> options_of(DenseArguments &arguments);

void run_dense(const Job &job, const DenseArguments &arguments);

}  // namespace sylvite::tool
