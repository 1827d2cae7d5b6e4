// Combines the values of equal entries. Only "first" and "last" depend on their order, so the
// others give the same bits after any sort.
#pragma once

#include "coo/modes.h"
#include "core/interruption.h"
#include "core/tensor.h"

namespace sylvite::internal::coo {

// One plane of the values of sorted entries.
struct Terms {
    Plane cells;
    // If given, the values have not been sorted, and entry i of `count` has cell positions[i].
    const Mode *positions = nullptr;
    size_t count = 0;
    // Whether the work may end at an interruption, which work in place must not.
    bool interruptible = false;

    // Entries are to be fetched in order, as this also prefetches a later one.
    [[nodiscard]] const std::byte *fetch(size_t entry) const {
        constexpr size_t kEntriesPerPoll = 8192;
        const size_t ahead = cells.width > 512 ? 3 : 12;
        constexpr size_t kMostPrefetched = 2048;
        if (interruptible && entry % kEntriesPerPoll == kEntriesPerPoll - 1) {
            stop_if_interrupted();
        }
        if (positions == nullptr) {
            if (cells.width >= kCacheLine) {
                prefetch_bytes(cells.address(entry + ahead),
                               std::min(cells.width, kMostPrefetched));
            }
            return cells.at(entry);
        }
        const size_t later = std::min(entry + ahead, count - 1);
        prefetch_bytes(cells.address(index_at(*positions, later)),
                       std::min(cells.width, kMostPrefetched));
        return cells.at(index_at(*positions, entry));
    }

    // Up to `most` bytes of each cell, from `offset` on.
    [[nodiscard]] Terms slice(size_t offset, size_t most) const {
        return {{cells.base + offset, cells.stride, std::min(most, cells.width - offset)},
                positions,
                count,
                interruptible};
    }
};

struct Reducer {
    using Function = void (*)(const Reducer &, const Terms &, Range run, std::byte *to);

    // Combines a run of two entries or more. `to` may be the cell of the first.
    void operator()(const Terms &terms, Range run, std::byte *to) const {
        function(*this, terms, run, to);
    }

    Function function;
    sylvite_reduce reduce;
    sylvite_dtype dtype;
    sylvite_isa isa;
};

// Refuses an unknown reduction.
void require_known(sylvite_reduce reduce);

// Refuses a reduction that the type cannot take.
void require_reducible(const Tensor &values, sylvite_reduce reduce);

// For cells of `width` bytes.
Reducer choose_reducer(sylvite_dtype dtype, size_t width, sylvite_reduce reduce, sylvite_isa isa);

inline bool depends_on_order(sylvite_reduce reduce) {
    return reduce == SYLVITE_REDUCE_FIRST || reduce == SYLVITE_REDUCE_LAST;
}

}  // namespace sylvite::internal::coo
