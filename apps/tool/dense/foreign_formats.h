#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "io/file_error.h"

namespace sylvite::tool {

// Throws if `head` starts one of the things that people mistake for an array or a checkpoint.
// Call it once a file has failed to parse: a valid .safetensors file may start with any bytes.
inline void refuse_foreign_format(const std::string &path, std::string_view head) {
    constexpr std::pair<std::string_view, const char *> kSignatures[] = {
        {"PK\x03\x04", "this is a zip archive (.npz, or PyTorch's .pt or .bin); save its tensors "
                       "as .npy or .safetensors"},
        {"\x1f\x8b\x08", "this is compressed with gzip; decompress it first"},
        {"version https:", "this is a Git LFS pointer; fetch the file with `git lfs pull`"},
        {"GGUF", "this is a GGUF file; save its tensors as .npy or .safetensors"},
    };
    if (head.empty()) {
        throw FileError(path, "byte 0", "the file is empty");
    }
    for (const auto &[signature, cause] : kSignatures) {
        if (head.substr(0, signature.size()) == signature) {
            throw FileError(path, "byte 0", cause);
        }
    }
}

}  // namespace sylvite::tool
