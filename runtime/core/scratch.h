#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace sylvite::internal {

// Uninitialised memory on the heap, aligned to a cache line. It grows, and then forgets.
class Room {
public:
    char *for_bytes(int64_t bytes) {
        if (bytes > capacity_) {
            if (bytes > PTRDIFF_MAX / 2) {
                throw std::bad_alloc();
            }
            // Aligned by hand: the allocator's aligned path is several times slower.
            heap_.reset(new char[bytes + kAlignment]);
            capacity_ = bytes;
        }
        return heap_.get() + (-reinterpret_cast<uintptr_t>(heap_.get()) % kAlignment);
    }

    static constexpr size_t kAlignment = 64;

private:
    std::unique_ptr<char[]> heap_;
    int64_t capacity_ = 0;
};

// The same of one size, and in place when that is small.
class Scratch {
public:
    explicit Scratch(int64_t bytes) {
        if (bytes > static_cast<int64_t>(local_.size())) {
            data_ = heap_.for_bytes(bytes);
        }
    }
    Scratch(const Scratch &) = delete;
    Scratch &operator=(const Scratch &) = delete;

    [[nodiscard]] char *data() const { return data_; }

private:
    alignas(Room::kAlignment) std::array<char, 2048> local_;
    Room heap_;
    char *data_ = local_.data();
};

}  // namespace sylvite::internal
