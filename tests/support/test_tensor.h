// Tensors for tests: any layout, between guard pages, with their own float conversions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "sylvite/sylvite.hpp"

namespace sylvite::testing {

using Dims = std::vector<int64_t>;
using Random = std::mt19937_64;

inline const std::vector<sylvite_dtype> &float_types() {
    static const std::vector<sylvite_dtype> types = {SYLVITE_F16, SYLVITE_BF16, SYLVITE_F32,
                                                     SYLVITE_F64};
    return types;
}

// These draw the same values with every standard library, unlike the distributions in <random>.
int64_t random_int(Random &random, int64_t lowest, int64_t highest);
double random_real(Random &random, double lowest, double highest);
template <class T> T random_choice(Random &random, const std::vector<T> &choices) {
    return choices[random() % choices.size()];
}

// Up to `most_elements` in all.
Dims random_shape(Random &random, int rank, int64_t most_elements);

// Dense, with the axes of `order` from outermost to innermost; row-major if it is empty.
Dims dense_strides(const Dims &shape, const std::vector<int> &order = {});

// Transposed, padded, stepped and reversed at random; an input's axes may also be broadcast.
Dims random_strides(Random &random, const Dims &shape, bool may_broadcast);

int64_t element_count(const Dims &shape);

// The value of an element's bits, and the bits of the element nearest to a value (ties to even).
double decode(uint64_t bits, sylvite_dtype dtype);
uint64_t encode(double value, sylvite_dtype dtype);

// The side at which an inaccessible page touches the tensor.
enum class Guard : uint8_t { kAfter, kBefore };

// Elements are addressed by their row-major position, whatever the strides. All memory starts as
// 0xFF bytes, a NaN in every float type, so a stray read shows in results.
class TestTensor {
public:
    TestTensor(sylvite_dtype dtype, const Dims &shape, const Dims &strides = {},
               Guard guard = Guard::kAfter);

    static TestTensor of(sylvite_dtype dtype, const Dims &shape, const std::vector<double> &values);
    static TestTensor with_random_layout(Random &random, sylvite_dtype dtype, const Dims &shape,
                                         bool may_broadcast);

    operator const sylvite_tensor &() const { return view_; }
    [[nodiscard]] const sylvite_tensor *view() const { return &view_; }
    [[nodiscard]] sylvite_dtype dtype() const { return view_.dtype; }
    [[nodiscard]] Dims shape() const { return {view_.shape, view_.shape + view_.rank}; }
    [[nodiscard]] Dims strides() const { return {view_.strides, view_.strides + view_.rank}; }
    [[nodiscard]] int64_t count() const { return static_cast<int64_t>(offsets_.size()); }
    [[nodiscard]] std::string describe() const;

    // For elements of up to 8 bytes.
    [[nodiscard]] uint64_t bits(int64_t position) const;
    void set_bits(int64_t position, uint64_t bits);
    [[nodiscard]] std::vector<uint64_t> all_bits() const;

    // For float types.
    [[nodiscard]] double value(int64_t position) const { return decode(bits(position), dtype()); }
    void set_value(int64_t position, double value) { set_bits(position, encode(value, dtype())); }
    [[nodiscard]] std::vector<double> values() const;

    void fill_random_bits(Random &random);
    void fill_uniform(Random &random, double lowest, double highest);

    // Whether every byte that belongs to no element is still 0xFF.
    [[nodiscard]] bool gaps_untouched() const;

private:
    struct Unmap {
        size_t size;
        void operator()(char *mapping) const;
    };

    std::unique_ptr<char, Unmap> mapping_;
    sylvite_tensor view_{};
    std::vector<int64_t> offsets_;  // In bytes from the origin.
};

}  // namespace sylvite::testing
