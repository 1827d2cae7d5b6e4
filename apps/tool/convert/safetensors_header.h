// The header of the .safetensors format: a length, then JSON that places each tensor in the rest.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/input_file.h"
#include "sylvite/core.h"

namespace sylvite::tool {

struct StoredTensor {
    // 0 for a type that is packed below a byte, or newer than this program.
    [[nodiscard]] uint64_t element_size() const;
    [[nodiscard]] uint64_t count() const;
    // 0 unless the library converts the type.
    [[nodiscard]] sylvite_dtype float_type() const;
    // Sets `dtype`, and the size that goes with it.
    void set_float_type(sylvite_dtype type);
    // For a FileError.
    [[nodiscard]] std::string place() const;

    std::string name;
    std::string dtype;  // "F32", "BF16", "I64" and so on.
    std::vector<uint64_t> shape;
    uint64_t offset = 0;  // From the start of the file.
    uint64_t size = 0;    // In bytes.
};

struct SafetensorsHeader {
    std::optional<std::map<std::string, std::string>> metadata;
    std::vector<StoredTensor> tensors;  // In the order of their data.
};

// Throws FileError unless the tensors fill the rest of the file exactly.
SafetensorsHeader read_safetensors_header(const InputFile &file);

// The header of a file whose tensors follow one another in the order given, whatever their offsets.
std::string format_safetensors_header(const SafetensorsHeader &header);

// With its quotes.
std::string json_string(const std::string &text);

}  // namespace sylvite::tool
