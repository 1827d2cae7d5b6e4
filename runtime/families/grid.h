// The elements of a call as a matrix: each of its two directions runs through a list of loops.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>

#include "core/loop_nest.h"
#include "core/scratch.h"
#include "families/problem.h"

namespace sylvite::internal {

// Among a loop's strides, the one that counts elements rather than bytes: of the row-major index,
// or of a window's planes.
inline constexpr int kCounter = SYLVITEK_MOST_OPERANDS;
static_assert(kCounter < kMaxOperands);

struct IndexRange {
    int64_t begin;
    int64_t end;
    [[nodiscard]] int64_t size() const { return end - begin; }
};

// Where the operands are.
struct Origins {
    Pointers data{};
    std::array<uint8_t, kMaxOperands> types{};
    uint64_t counter = 0;

    void advance(const Loop &loop, int64_t steps) {
        for (int operand = 0; operand < kCounter; ++operand) {
            data[operand] += loop.stride[operand] * steps;
        }
        counter += static_cast<uint64_t>(loop.stride[kCounter] * steps);
    }
};

struct Grid {
    const Origins &origins;
    const Loops &inner;  // Kernels vectorise this direction.
    const Loops &outer;
};

// A rectangle of a grid.
struct Area {
    IndexRange inner, outer;
};

// Broadcast loops go last: vectors gain nothing along them.
inline int64_t place_in_memory(int64_t stride) {
    return stride == 0 ? INT64_MAX : std::abs(stride);
}

// A problem's operands as the CPU's kernels are to read them. One that is absent is a constant, and
// a vector has been converted to the type of arithmetic where that is quick.
class Operands {
public:
    Operands(const Call &call, const Problem &problem, const sylvitek_program &program);
    Operands(const Operands &) = delete;
    Operands &operator=(const Operands &) = delete;

    [[nodiscard]] Loop loop_over(int axis) const;
    // If every operand is whole and row-major, adds the one loop over them.
    bool lie_in_one_run(Loops &loops) const;
    // The bytes that an element of the whole makes the program read and write.
    [[nodiscard]] int64_t element_bytes() const { return element_bytes_; }

    [[nodiscard]] bool has_converted_vectors() const { return converted_ != 0; }

    Origins origins;

private:
    void convert_vectors(const Call &call, sylvite_dtype type);

    const Problem &problem_;
    bool counts_index_ = false;
    uint32_t converted_ = 0;
    int64_t element_bytes_ = 0;
    std::array<double, kCounter> constants_;
    Room vectors_;
};

}  // namespace sylvite::internal
