#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace sylvite::internal {

// Uninitialised working memory, aligned to a cache line: in place when small, else on the heap.
class Scratch {
public:
    explicit Scratch(int64_t bytes) {
        if (bytes > static_cast<int64_t>(local_.size())) {
            if (bytes > PTRDIFF_MAX / 2) {
                throw std::bad_alloc();
            }
            // Aligned by hand: the allocator's aligned path is several times slower.
            heap_.reset(new char[bytes + kAlignment]);
            data_ = heap_.get() + (-reinterpret_cast<uintptr_t>(heap_.get()) % kAlignment);
        }
    }
    Scratch(const Scratch &) = delete;
    Scratch &operator=(const Scratch &) = delete;

    [[nodiscard]] char *data() const { return data_; }

private:
    static constexpr size_t kAlignment = 64;

    alignas(kAlignment) std::array<char, 2048> local_;
    std::unique_ptr<char[]> heap_;
    char *data_ = local_.data();
};

}  // namespace sylvite::internal
