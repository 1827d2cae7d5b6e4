// The caller's entries as bytes to be moved, whatever their layout.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace sylvite::internal::coo {

// Entries [begin, begin + count).
struct Range {
    size_t begin = 0;
    size_t count = 0;

    size_t end() const { return begin + count; }
    // Up to `most` of its entries, from entry `at` on.
    Range part(size_t at, size_t most) const { return {at, std::min(most, end() - at)}; }
};

// `width` adjacent bytes of every entry. Indices held in rows are one plane, indices held in
// columns are one plane a mode, and values add one plane for each of their contiguous runs.
struct Plane {
    std::byte *base;
    ptrdiff_t stride;  // in bytes
    size_t width;

    std::byte *at(size_t entry) const { return base + static_cast<ptrdiff_t>(entry) * stride; }
    Plane from(size_t entry) const { return {at(entry), stride, width}; }
    bool is_dense() const { return stride == static_cast<ptrdiff_t>(width); }
    // For prefetching, as the entry may lie past the array.
    uintptr_t address(size_t entry) const {
        return reinterpret_cast<uintptr_t>(base) + entry * static_cast<uintptr_t>(stride);
    }
};

template <class T> T load(const std::byte *from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <class T> void store(T value, std::byte *to) { std::memcpy(to, &value, sizeof value); }

inline constexpr size_t kCacheLine = 64;

// Loops that stream through a plane need this too: the hardware's prefetching stops at every page.
inline void prefetch(uintptr_t address) {
    __builtin_prefetch(reinterpret_cast<void *>(address));  // NOLINT(performance-no-int-to-ptr)
}

inline void prefetch_bytes(uintptr_t first, size_t bytes) {
    for (size_t offset = 0; offset < bytes + first % kCacheLine; offset += kCacheLine) {
        prefetch(first + offset);
    }
}

using Table = std::vector<Plane>;

size_t entry_bytes(const Table &table);

// How many entries a loop may move between two looks for an interruption.
inline size_t entries_per_poll(const Table &table) {
    return (size_t{1} << 20) / entry_bytes(table) + 1;
}

// Dense planes with the widths of `model`, for `count` entries, one after another from `memory` on.
Table dense_table(const Table &model, size_t count, std::byte *memory);

// In these three, `to` may lie at or before `from` in the same plane.
// to[i] = from[i]
void copy(const Plane &to, const Plane &from, size_t count);
// to[i] = from[sources[i]]
void gather(const Plane &to, const Plane &from, const uint32_t *sources, size_t count);
// to[targets[i]] = from[i]
void scatter(const Plane &to, const uint32_t *targets, const Plane &from, size_t count);

// Copies entries between two tables whose planes have the same widths.
void copy_entries(const Table &to, size_t to_entry, const Table &from, Range entries);

// Moves entries within a table, in either direction.
void move_entries(const Table &table, size_t to_entry, Range entries);

// Swaps entry `front + i` with entry `back - i`, for each i below `count`.
void swap_mirrored(const Table &table, size_t front, size_t back, size_t count);

void prefetch_entries(const Table &table, Range entries);

}  // namespace sylvite::internal::coo
