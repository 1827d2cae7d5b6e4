#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "commands.h"

namespace sylvite::tool {

// Not an element type: e4m3fn with a scale for each block, for the matrices of linear layers.
constexpr sylvite_dtype kScaledFp8 = -1;

// The rows and columns that share a scale.
using Block = std::array<int64_t, 2>;
constexpr Block kDefaultBlock = {128, 128};
constexpr int64_t kLargestBlockSide = 512;  // Keeps a block within a thread's buffers.

struct ConvertArguments {
    sylvite_dtype to = SYLVITE_BF16;  // A float type, or kScaledFp8.
    sylvite_rounding rounding = SYLVITE_ROUND_NEAREST;
    sylvite_subnormals subnormals = SYLVITE_SUBNORMALS_KEEP;
    std::optional<uint64_t> seed;
    bool saturate = false;
    bool dequantize = false;
    std::optional<Block> block;
    std::vector<std::string> keep;      // Globs over the names of tensors.
    std::optional<std::string> add;     // The path of a .npy file.
    std::optional<std::string> report;  // The path of a JSON file to write.
};

// Converts the floats of a .npy file, a .safetensors file or a model's folder, in bounded memory.
void run_convert(const Job &job, const ConvertArguments &arguments);

}  // namespace sylvite::tool
