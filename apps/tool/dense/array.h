#pragma once

#include <memory>
#include <string>

#include "dense/npy_header.h"
#include "io/input_file.h"
#include "io/output_file.h"
#include "sylvite/sylvite.hpp"

namespace sylvite::tool {

NpyHeader read_npy_header(const InputFile &file);

// Reverses each run of `word` bytes.
void swap_words(void *data, size_t size, size_t word);

// Throws FileError unless the type is f16, bf16, f32 or f64.
void require_float(const std::string &path, const NpyType &type);

// A .npy file's array in memory, in this machine's byte order.
class Array {
public:
    // The elements are left unset.
    explicit Array(NpyLayout layout);
    // `types` has a bit for each sylvite_dtype that the file may hold.
    static Array load(const std::string &path, uint32_t types);
    static Array load_floats(const std::string &path);

    [[nodiscard]] const NpyLayout &layout() const { return layout_; }
    [[nodiscard]] Tensor view() const;

    // The whole file.
    void write(OutputFile &file) const;
    // That, and commits it.
    void save(OutputFile &file) const;

private:
    static Array read(const InputFile &file, const NpyHeader &header);

    NpyLayout layout_;
    size_t size_;
    std::unique_ptr<char[]> data_;
};

}  // namespace sylvite::tool
