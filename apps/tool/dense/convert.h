#pragma once

#include <optional>
#include <string>

#include "commands.h"

namespace sylvite::tool {

struct ConvertArguments {
    sylvite_dtype to = SYLVITE_BF16;  // Or SYLVITE_F32.
    ToBf16Options options;
    std::optional<std::string> add;  // The path of a .npy file.
};

// Converts the floats of a .npy or .safetensors file, a block at a time.
void run_convert(const Job &job, const ConvertArguments &arguments);

}  // namespace sylvite::tool
