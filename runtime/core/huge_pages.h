#pragma once

#include <cstddef>
#include <memory>

#if defined(__linux__) && !defined(__ANDROID__)
#include <sys/mman.h>
#endif

namespace sylvite::internal {

// For large, fresh memory of our own, as NumPy does for its arrays: faulting small pages in takes
// as long as sorting what they hold.
inline void prefer_huge_pages([[maybe_unused]] void *memory, [[maybe_unused]] size_t bytes) {
#if defined(__linux__) && !defined(__ANDROID__)
    constexpr size_t kHugePage = size_t{2} << 20;
    if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) {
        madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
    }
#endif
}

}  // namespace sylvite::internal
