// What the phases of one sort share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "coo/key_sort.h"
#include "coo/modes.h"
#include "coo/plan.h"
#include "coo/table.h"

namespace sylvite::internal::coo {

// `modes` points into the planes of `table`.
struct Entries {
    Table table;
    Modes modes;
    size_t count = 0;
};

struct Job {
    const Table &table;
    const Modes &modes;
    const Plan &plan;
    KeySort sort_keys;
    bool stable;
};

// One thread's scratch memory. The sample, the blocks and the leaves use it in turn.
class Workspace {
public:
    // Left uninitialised, so that its pages are first touched by the thread that uses them. Aligned
    // by hand, because glibc cannot reuse a freed aligned block for the next of the same size.
    explicit Workspace(size_t bytes) : memory_(new std::byte[bytes + kCacheLine]), size_(bytes) {}

    std::byte *bytes() const {
        return memory_.get() + (0 - reinterpret_cast<uintptr_t>(memory_.get())) % kCacheLine;
    }
    size_t size() const { return size_; }

private:
    std::unique_ptr<std::byte[]> memory_;
    size_t size_;
};

// The bytes of one of the three arrays that sorting `count` keys needs, in whole cache lines.
constexpr size_t key_array_bytes(size_t count) {
    return (count + kKeyPadding + 7) / 8 * 8 * sizeof(uint64_t);
}

// Lays those arrays out from `memory` on.
inline KeyArrays key_arrays(std::byte *memory, size_t count) {
    const auto array = [&](size_t number) {
        return reinterpret_cast<uint64_t *>(memory + number * key_array_bytes(count));
    };
    return {array(0), array(1), array(2)};
}

}  // namespace sylvite::internal::coo
