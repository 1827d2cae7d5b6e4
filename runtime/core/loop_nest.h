// Folding: any rank and strides become a few loops, innermost first.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

#include "core/fixed_vector.h"
#include "core/tensor.h"

namespace sylvite::internal {

inline constexpr int kMaxOperands = 8;

// One value for each operand; unused ones are zero.
using Strides = std::array<int64_t, kMaxOperands>;
using Pointers = std::array<char *, kMaxOperands>;

struct Loop {
    int64_t extent;
    Strides stride;  // In bytes.
};

inline constexpr Loop kUnitLoop = {1, {}};

// Room for every axis, one of them split in two, and a loop over an element's bytes.
using Loops = FixedVector<Loop, SYLVITE_MAX_RANK + 3>;

struct LoopNest {
    Loops loops;
    Pointers origin{};

    [[nodiscard]] int64_t count() const {
        int64_t product = 1;
        for (const Loop &loop : loops) {
            product *= loop.extent;
        }
        return product;
    }
};

inline Pointers advanced(Pointers pointers, const Loop &loop, int64_t steps) {
    for (int operand = 0; operand < kMaxOperands; ++operand) {
        pointers[operand] += loop.stride[operand] * steps;
    }
    return pointers;
}

// Whether `outer` takes up, in every operand, just where `inner` ends.
inline bool continues(const Loop &inner, const Loop &outer) {
    for (int operand = 0; operand < kMaxOperands; ++operand) {
        if (inner.stride[operand] * inner.extent != outer.stride[operand]) {
            return false;
        }
    }
    return true;
}

// A loop for each axis of the first tensor, last axis first. The others broadcast to it.
LoopNest nest_over(std::initializer_list<const Tensor *> operands);

// Where nest_over() puts the loop for an axis.
inline int level_of(int axis, const Tensor &tensor) { return tensor.rank() - 1 - axis; }

// Drops unit loops and merges neighbours, which keeps the order of iterations.
void merge_neighbours(Loops &loops);

// Visits the same elements with the fewest loops: drops unit loops, makes operand 0 ascend, orders
// by its strides and merges neighbours. May leave no loop at all.
void fold(LoopNest &nest);

// Calls visit(pointers) for the iterations [begin, end) of loops[first], loops[first + 1], ...
template <class Visit>
void for_each_iteration(const Loops &loops, int first, Pointers at, int64_t begin, int64_t end,
                        const Visit &visit) {
    FixedVector<int64_t, SYLVITE_MAX_RANK + 3> index;
    int64_t rest = begin;
    for (int level = first; level < loops.size(); ++level) {
        index.push_back(0);
        if (rest != 0) {
            index.back() = rest % loops[level].extent;
            rest /= loops[level].extent;
            at = advanced(at, loops[level], index.back());
        }
    }
    for (int64_t iteration = begin; iteration < end; ++iteration) {
        visit(at);
        for (int level = first; level < loops.size(); ++level) {
            int64_t &position = index[level - first];
            if (++position < loops[level].extent) {
                at = advanced(at, loops[level], 1);
                break;
            }
            at = advanced(at, loops[level], 1 - position);
            position = 0;
        }
    }
}

// The iterations of loops[first], loops[first + 1], ... together.
inline int64_t iteration_count(const Loops &loops, int first) {
    int64_t product = 1;
    for (int level = first; level < loops.size(); ++level) {
        product *= loops[level].extent;
    }
    return product;
}

}  // namespace sylvite::internal
