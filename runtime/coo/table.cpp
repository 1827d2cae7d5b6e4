#include "coo/table.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace sylvite::internal::coo {
namespace {

// A cell of exactly `Bytes` bytes, held in registers.
template <size_t Bytes> struct ExactCell {
    std::array<std::byte, Bytes> bytes;

    ExactCell(const std::byte *from, size_t /*width*/) { std::memcpy(bytes.data(), from, Bytes); }
    void store(std::byte *to, size_t /*width*/) const { std::memcpy(to, bytes.data(), Bytes); }
};

// A cell of `Bytes` to 2 * `Bytes` bytes, as a head and a tail that may overlap.
template <size_t Bytes> struct SplitCell {
    ExactCell<Bytes> head;
    ExactCell<Bytes> tail;

    SplitCell(const std::byte *from, size_t width)
        : head(from, Bytes), tail(from + width - Bytes, Bytes) {}
    void store(std::byte *to, size_t width) const {
        head.store(to, Bytes);
        tail.store(to + width - Bytes, Bytes);
    }
};

template <class Cell> struct InRegisters {
    static void move(std::byte *to, const std::byte *from, size_t width) {
        Cell(from, width).store(to, width);
    }
    static void swap(std::byte *first, std::byte *second, size_t width) {
        const Cell held(first, width);
        move(first, second, width);
        held.store(second, width);
    }
};

struct InMemory {
    static void move(std::byte *to, const std::byte *from, size_t width) {
        std::memmove(to, from, width);
    }
    static void swap(std::byte *first, std::byte *second, size_t width) {
        std::swap_ranges(first, first + width, second);
    }
};

// Calls `loop` with the quickest mover for the width: a call to memcpy for each small cell would
// cost more than the rest of the sort.
template <class Loop> void with_mover(size_t width, Loop loop) {
    if (width == 4) {
        return loop(InRegisters<ExactCell<4>>{});
    }
    if (width == 8) {
        return loop(InRegisters<ExactCell<8>>{});
    }
    if (width == 16) {
        return loop(InRegisters<ExactCell<16>>{});
    }
    if (width == 1) {
        return loop(InRegisters<ExactCell<1>>{});
    }
    if (width < 4) {
        return loop(InRegisters<SplitCell<2>>{});
    }
    if (width < 8) {
        return loop(InRegisters<SplitCell<4>>{});
    }
    if (width < 16) {
        return loop(InRegisters<SplitCell<8>>{});
    }
    if (width <= 32) {
        return loop(InRegisters<SplitCell<16>>{});
    }
    if (width <= 64) {
        return loop(InRegisters<SplitCell<32>>{});
    }
    return loop(InMemory{});
}

}  // namespace

size_t entry_bytes(const Table &table) {
    size_t bytes = 0;
    for (const Plane &plane : table) {
        bytes += plane.width;
    }
    return bytes;
}

Table dense_table(const Table &model, size_t count, std::byte *memory) {
    Table table = model;
    for (Plane &plane : table) {
        plane = {memory, static_cast<ptrdiff_t>(plane.width), plane.width};
        memory += count * plane.width;
    }
    return table;
}

void copy(const Plane &to, const Plane &from, size_t count) {
    if (to.is_dense() && from.is_dense()) {
        std::memmove(to.base, from.base, count * to.width);
        return;
    }
    with_mover(to.width, [=](auto mover) {
        for (size_t i = 0; i < count; ++i) {
            mover.move(to.at(i), from.at(i), to.width);
        }
    });
}

void gather(const Plane &to, const Plane &from, const uint32_t *sources, size_t count) {
    with_mover(to.width, [=](auto mover) {
        for (size_t i = 0; i < count; ++i) {
            mover.move(to.at(i), from.at(sources[i]), to.width);
        }
    });
}

void scatter(const Plane &to, const uint32_t *targets, const Plane &from, size_t count) {
    with_mover(to.width, [=](auto mover) {
        for (size_t i = 0; i < count; ++i) {
            mover.move(to.at(targets[i]), from.at(i), to.width);
        }
    });
}

void copy_entries(const Table &to, size_t to_entry, const Table &from, Range entries) {
    if (entries.count == 0) {
        return;
    }
    for (size_t p = 0; p < to.size(); ++p) {
        if (to[p].is_dense() && from[p].is_dense()) {
            std::memmove(to[p].at(to_entry), from[p].at(entries.begin),
                         entries.count * to[p].width);
        } else {
            copy(to[p].from(to_entry), from[p].from(entries.begin), entries.count);
        }
    }
}

void move_entries(const Table &table, size_t to_entry, Range entries) {
    if (entries.count == 0 || to_entry == entries.begin) {
        return;
    }
    for (const Plane &plane : table) {
        if (plane.is_dense() || to_entry < entries.begin) {
            copy(plane.from(to_entry), plane.from(entries.begin), entries.count);
        } else {
            copy({plane.at(to_entry + entries.count - 1), -plane.stride, plane.width},
                 {plane.at(entries.end() - 1), -plane.stride, plane.width}, entries.count);
        }
    }
}

void swap_mirrored(const Table &table, size_t front, size_t back, size_t count) {
    for (const Plane &plane : table) {
        with_mover(plane.width, [=](auto mover) {
            for (size_t i = 0; i < count; ++i) {
                mover.swap(plane.at(front + i), plane.at(back - i), plane.width);
            }
        });
    }
}

void prefetch_entries(const Table &table, Range entries) {
    for (const Plane &plane : table) {
        if (plane.is_dense()) {
            prefetch_bytes(plane.address(entries.begin), entries.count * plane.width);
        }
    }
}

}  // namespace sylvite::internal::coo
