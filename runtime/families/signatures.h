// For code that serves every operation from its signature: Python, the tool and the tuner.
#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "families/operation.h"

namespace sylvite::internal {

// What NumPy, with ml_dtypes, and PyTorch both call each sylvite_dtype.
inline constexpr std::array<const char *, SYLVITE_F8_E5M2 + 1> kNumpyNames = {
    nullptr,   "int8",      "uint8",      "int16",   "uint16",        "int32",
    "uint32",  "int64",     "uint64",     "float16", "bfloat16",      "float32",
    "float64", "complex64", "complex128", "bool",    "float8_e4m3fn", "float8_e5m2"};

// Sylvite's own operations. A program that calls this links them all.
const sylvitek_library &built_in_library();

inline std::vector<const sylvitek_operation *> operations_of(const sylvitek_library &library) {
    std::vector<const sylvitek_operation *> all;
    for (const auto *unit = library.units; *unit != nullptr; ++unit) {
        for (const auto *operation = *unit; *operation != nullptr; ++operation) {
            all.push_back(*operation);
        }
    }
    return all;
}

inline int input_count(const sylvitek_operation &operation) {
    int count = 0;
    while (operation.operands[count].is_output == 0) {
        ++count;
    }
    return count;
}

// The option that takes a number given in this operand's place, or -1.
inline int option_sharing(const sylvitek_operation &operation, const sylvitek_operand &operand) {
    for (int index = 0; index < operation.option_count; ++index) {
        if (std::strcmp(operation.options[index].name, operand.name) == 0) {
            return index;
        }
    }
    return -1;
}

inline int32_t choice_count(const sylvitek_option &option) {
    int32_t count = 0;
    while (option.choices != nullptr && option.choices[count] != nullptr) {
        ++count;
    }
    return count;
}

inline bool allows(const sylvitek_operand &operand, sylvite_dtype type) {
    return ((operand.types >> type) & 1U) != 0;
}

// No recipe computes with complex numbers.
inline bool moves_bits(const sylvitek_operand &operand) { return allows(operand, SYLVITE_C128); }

inline bool caller_chooses_type(const sylvitek_operand &operand) {
    return operand.is_output != 0 && operand.type_of == SYLVITEK_OWN_TYPE &&
           (operand.types & (operand.types - 1)) != 0;
}

// The input that an output takes its type and memory order from, and is absent with.
inline int model_of(const sylvitek_operation &operation, const sylvitek_operand &output) {
    return output.type_of >= 0 ? output.type_of : operation.lead;
}

inline sylvite_dtype default_type(const sylvitek_operand &output, sylvite_dtype of_model) {
    if (output.type_of == SYLVITEK_ARITHMETIC_TYPE) {
        return of_model == SYLVITE_F64 ? SYLVITE_F64 : SYLVITE_F32;
    }
    return output.type_of >= 0 || allows(output, of_model) ? of_model : __builtin_ctz(output.types);
}

// An operation's options struct, which starts as its defaults.
class OptionsStruct {
public:
    explicit OptionsStruct(const sylvitek_operation &operation) : size_(operation.options_size) {
        if (size_ != 0) {
            std::memcpy(bytes_.data(), operation.defaults, size_);
        }
    }

    template <class Field> [[nodiscard]] Field get(int32_t offset) const {
        Field value;
        std::memcpy(&value, &bytes_[offset], sizeof value);
        return value;
    }

    template <class Field> void set(int32_t offset, const Field *values, size_t count) {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a field may be a pointer.
        std::memcpy(&bytes_[offset], static_cast<const void *>(values), count * sizeof(Field));
    }
    template <class Field> void set(int32_t offset, Field value) { set(offset, &value, 1); }

    // What sylvitek_run and sylvitek_describe take.
    [[nodiscard]] const void *pointer() const { return size_ != 0 ? bytes_.data() : nullptr; }

private:
    size_t size_;
    alignas(double) std::array<char, SYLVITEK_LARGEST_OPTIONS> bytes_;
};

}  // namespace sylvite::internal
