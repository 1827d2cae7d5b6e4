// The commands that apply one dense operation to a .npy file.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "commands.h"

namespace sylvite::tool {

// A number, or the path of a .npy file.
using Operand = std::variant<double, std::string>;

struct SqsumArguments {
    // `stride` and `lead` are empty, or one entry for all axes, or one for each.
    std::vector<int64_t> window, stride, lead;
    bool square = true;
};

struct NormalizeArguments {
    NormalizeOptions options;
    std::optional<Operand> scale;
};

struct LrnArguments {
    LrnOptions options{0};
};

struct PowArguments {
    PowOptions options;
    std::optional<Operand> exponent;
    std::optional<double> base;  // The input holds the exponents.
};

void run_shuffle(const Job &job, const ShuffleOptions &options);
void run_sqsum(const Job &job, const SqsumArguments &arguments);
void run_normalize(const Job &job, const NormalizeArguments &arguments);
void run_lrn(const Job &job, const LrnArguments &arguments);
void run_pow(const Job &job, const PowArguments &arguments);

}  // namespace sylvite::tool
