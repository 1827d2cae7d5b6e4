// The caller's entries as bytes to be moved, whatever their layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sylvite::internal::coo {

// Entries [begin, begin + count).
struct Range {
    size_t begin = 0;
    size_t count = 0;

    size_t end() const { return begin + count; }
};

// `width` adjacent bytes of every entry. Indices held in rows are one plane, indices held in
// columns are one plane a mode, and values add one plane for each of their contiguous runs.
struct Plane {
    std::byte *base;
    ptrdiff_t stride;  // in bytes
    size_t width;

    std::byte *at(size_t entry) const { return base + static_cast<ptrdiff_t>(entry) * stride; }
    Plane from(size_t entry) const { return {at(entry), stride, width}; }
};

// For loops that stream through a plane: the hardware's own prefetching stops at every page.
inline void prefetch_ahead(const Plane &plane, size_t entry) {
    constexpr uintptr_t kDistance = 2048;
    // By integer arithmetic, because the address may lie past the array.
    const uintptr_t address = reinterpret_cast<uintptr_t>(plane.at(entry)) + kDistance;
    __builtin_prefetch(reinterpret_cast<void *>(address));  // NOLINT(performance-no-int-to-ptr)
}

using Table = std::vector<Plane>;

size_t entry_bytes(const Table &table);

// In these three, `to` may lie at or before `from` in the same plane.
// to[i] = from[i]
void copy(const Plane &to, const Plane &from, size_t count);
// to[i] = from[sources[i]]
void gather(const Plane &to, const Plane &from, const uint32_t *sources, size_t count);
// to[targets[i]] = from[i]
void scatter(const Plane &to, const uint32_t *targets, const Plane &from, size_t count);

// Copies entries between two tables whose planes have the same widths.
void copy_entries(const Table &to, size_t to_entry, const Table &from, Range entries);

// Swaps entry `front + i` with entry `back - i`, for each i below `count`.
void swap_mirrored(const Table &table, size_t front, size_t back, size_t count);

void prefetch_entries(const Table &table, Range entries);

}  // namespace sylvite::internal::coo
