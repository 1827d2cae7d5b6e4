#include "dense/array.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

#include "families/alternatives.h"
#include "io/file_error.h"
#include "io/progress.h"

namespace sylvite::tool {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

constexpr size_t kBytesPerStep = size_t{1} << 22;

template <class Word> void swap_each(char *data, size_t size, Word (*reversed)(Word)) {
    auto *words = reinterpret_cast<Word *>(data);
    const size_t count = size / sizeof(Word);
    std::transform(words, words + count, words, reversed);
}

size_t allocatable_size(const NpyLayout &layout) {
    const uint64_t size = layout.byte_count().value_or(UINT64_MAX);
    if (size > PTRDIFF_MAX) {
        throw std::bad_alloc();
    }
    return size;
}

}  // namespace

NpyHeader read_npy_header(const InputFile &file) {
    return parse_npy_header(file.path(), file.head(kMaxNpyHeader), file.size());
}

void swap_words(void *data, size_t size, size_t word) {
    auto *bytes = static_cast<char *>(data);
    if (word == 2) {
        swap_each<uint16_t>(bytes, size, [](uint16_t w) { return __builtin_bswap16(w); });
    } else if (word == 4) {
        swap_each<uint32_t>(bytes, size, [](uint32_t w) { return __builtin_bswap32(w); });
    } else if (word == 8) {
        swap_each<uint64_t>(bytes, size, [](uint64_t w) { return __builtin_bswap64(w); });
    }
}

void require_float(const std::string &path, const NpyType &type) {
    if (type.dtype != SYLVITE_F16 && type.dtype != SYLVITE_BF16 && type.dtype != SYLVITE_F32 &&
        type.dtype != SYLVITE_F64) {
        throw FileError(
            path, "header",
            fmt::format("the element type is '{}', but must be f16, bf16, f32 or f64", type.descr));
    }
}

Array::Array(NpyLayout layout)
    : layout_(std::move(layout)), size_(allocatable_size(layout_)), data_(new char[size_]) {}

Array Array::load(const std::string &path, uint32_t types) {
    const InputFile file(path);
    const NpyHeader header = read_npy_header(file);
    if (((types >> header.layout.type.dtype) & 1U) == 0) {
        throw FileError(path, "header",
                        fmt::format("the element type is '{}', but must be {}",
                                    header.layout.type.descr, internal::type_list(types).c_str()));
    }
    return read(file, header);
}

Array Array::load_floats(const std::string &path) {
    const InputFile file(path);
    const NpyHeader header = read_npy_header(file);
    require_float(path, header.layout.type);
    return read(file, header);
}

Array Array::read(const InputFile &file, const NpyHeader &header) {
    Array array(header.layout);
    Progress progress("reading", array.size_);
    for (size_t done = 0; done < array.size_; done += kBytesPerStep) {
        const size_t size = std::min(kBytesPerStep, array.size_ - done);
        file.read(header.data_offset + done, &array.data_[done], size);
        swap_words(&array.data_[done], size, header.swapped_word);
        progress.advance(size);
    }
    return array;
}

Tensor Array::view() const {
    const auto rank = static_cast<int32_t>(layout_.shape.size());
    Tensor tensor =
        sylvite_view(data_.get(), layout_.type.dtype, rank, layout_.shape.data(), nullptr);
    if (layout_.fortran_order) {
        int64_t stride = 1;
        for (int32_t axis = 0; axis < rank; ++axis) {
            tensor.strides[axis] = stride;
            stride *= tensor.shape[axis];
        }
    }
    return tensor;
}

void Array::write(OutputFile &file) const {
    Progress progress("writing", size_);
    file.write(format_npy_header(layout_));
    for (size_t done = 0; done < size_; done += kBytesPerStep) {
        const size_t size = std::min(kBytesPerStep, size_ - done);
        file.write(&data_[done], size);
        progress.advance(size);
    }
}

void Array::save(OutputFile &file) const {
    write(file);
    file.commit();
}

}  // namespace sylvite::tool
