// The quicksort that every instruction set shares.
//
// Each key_sort_*.cpp instantiates it with a `Lanes` type from an unnamed namespace, so no copy
// built for one instruction set can be linked in place of another. For the same reason this code
// calls no inline function of the standard library. `Lanes` provides:
//
//   Vector, kCount            a vector of kCount keys
//   less(a, b)                compares two keys
//   load_padded(keys, i, n)   the vector at keys + i, with kAboveEveryKey from keys + n on
//   store(keys, v)
//   order(low, high)          leaves the lesser of each lane in `low` and the greater in `high`
//
// and, if kCount is above 1:
//
//   split(keys, pivot, n)     the vector at `keys` with its n keys below the pivot first
//   flip<Mask>(v)             lane i takes lane i ^ Mask
//   blend<Bit>(a, b)          lane i comes from b if i & Bit, otherwise from a
//   transpose<Bit>(a, b)      swaps lane i | Bit of a with lane i of b, for each i without Bit
#pragma once

#include <cstddef>
#include <cstdint>

#include "coo/key_sort.h"
#include "coo/sorting_network.h"

namespace sylvite::internal::coo {

// The order in which `split` arranges the lanes, given the mask of those below the pivot: these in
// order, then the others in reverse, just as the scalar loop would place them.
constexpr size_t split_source(size_t lanes, size_t below_mask, size_t target) {
    size_t front = 0;
    size_t back = lanes - 1;
    size_t lane = 0;
    while (((below_mask >> lane & 1) != 0 ? front++ : back--) != target) {
        ++lane;
    }
    return lane;
}

template <class Lanes> class Quicksort {
public:
    static void sort(KeyArrays arrays, size_t count) {
        // A partition pushes one part and uses up one level, so the levels bound the stack.
        Part pending[kMaxLevels];
        size_t pending_count = 0;
        Part part{0, count, 0, false};
        for (size_t rest = count; rest > 1 && part.levels_left < kMaxLevels; rest /= 2) {
            part.levels_left += 2;
        }
        for (;;) {
            uint64_t *keys = (part.in_spare ? arrays.spare : arrays.input) + part.begin;
            if (part.count > Large::kCapacity && part.levels_left > 0) {
                uint64_t *other = (part.in_spare ? arrays.input : arrays.spare) + part.begin;
                const size_t below =
                    partition(keys, part.count, choose_pivot(keys, part.count), other);
                const int levels_left = part.levels_left - 1;
                pending[pending_count++] = {part.begin + below, part.count - below, levels_left,
                                            !part.in_spare};
                part = {part.begin, below, levels_left, !part.in_spare};
                continue;
            }
            // Parts finish from left to right, so what a network writes past its part is
            // overwritten.
            finish(keys, part.count, arrays.sorted + part.begin);
            if (pending_count == 0) {
                return;
            }
            part = pending[--pending_count];
        }
    }

private:
    using Small = SortingNetwork<Lanes, 8>;
    using Large = SortingNetwork<Lanes, 16>;
    static_assert(Large::kCapacity <= kKeyPadding);
    static constexpr int kMaxLevels = 48;

    struct Part {
        size_t begin;
        size_t count;
        int levels_left;
        bool in_spare;
    };

    static uint64_t median(uint64_t a, uint64_t b, uint64_t c) {
        const uint64_t low = Lanes::less(b, a) ? b : a;
        const uint64_t high = Lanes::less(a, b) ? b : a;
        const uint64_t capped = Lanes::less(c, high) ? c : high;
        return Lanes::less(capped, low) ? low : capped;
    }

    // Keys are distinct, so a median has a key below it and neither part is empty.
    static uint64_t choose_pivot(const uint64_t *keys, size_t count) {
        const size_t step = count / 9;
        const uint64_t *at = keys + step / 2;
        return median(median(at[0], at[3 * step], at[6 * step]),
                      median(at[step], at[4 * step], at[7 * step]),
                      median(at[2 * step], at[5 * step], at[8 * step]));
    }

    // Fills `to` from both ends and returns the number of keys below the pivot. Every key or vector
    // is stored at both ends, and only the right part of each is kept, so there is no branch. The
    // odd keys go first: the gap is then whole vectors, and the two stores are apart or coincide.
    static size_t partition(const uint64_t *from, size_t count, uint64_t pivot, uint64_t *to) {
        constexpr size_t kLanes = Lanes::kCount;
        const size_t odd_keys = kLanes == 1 ? count : count % kLanes;
        uint64_t *front = to;
        size_t gap = count;
        size_t i = 0;
        for (; i < odd_keys; ++i) {
            const uint64_t key = from[i];
            front[0] = key;
            front[--gap] = key;
            front += Lanes::less(key, pivot) ? 1 : 0;
        }
        if constexpr (kLanes > 1) {
#pragma GCC unroll 2
            for (; i < count; i += kLanes) {
                size_t below = 0;
                const auto arranged = Lanes::split(from + i, pivot, below);
                gap -= kLanes;
                Lanes::store(front, arranged);
                Lanes::store(front + gap, arranged);
                front += below;
            }
        }
        return static_cast<size_t>(front - to);
    }

    static void finish(const uint64_t *keys, size_t count, uint64_t *sorted) {
        if (count <= Small::kCapacity) {
            Small::sort(keys, count, sorted);
        } else if (count <= Large::kCapacity) {
            Large::sort(keys, count, sorted);
        } else {
            for (size_t i = 0; i < count; ++i) {
                sorted[i] = keys[i];
            }
            heap_sort(sorted, count);
        }
    }

    // For parts that ran out of levels, which takes an adversary.
    static void heap_sort(uint64_t *keys, size_t count) {
        for (size_t root = count / 2; root-- > 0;) {
            sift_down(keys, count, root, keys[root]);
        }
        for (size_t last = count - 1; last > 0; --last) {
            const uint64_t displaced = keys[last];
            keys[last] = keys[0];
            sift_down(keys, last, 0, displaced);
        }
    }

    static void sift_down(uint64_t *heap, size_t count, size_t hole, uint64_t key) {
        for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
            if (child + 1 < count && Lanes::less(heap[child], heap[child + 1])) {
                ++child;
            }
            if (!Lanes::less(key, heap[child])) {
                break;
            }
            heap[hole] = heap[child];
            hole = child;
        }
        heap[hole] = key;
    }
};

}  // namespace sylvite::internal::coo
