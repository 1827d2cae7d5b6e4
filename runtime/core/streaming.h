// When a call's stores go around the cache; see schedules/cpu/streaming.h.
#pragma once

#include <cstdint>

namespace sylvite::internal {

// `bytes` is all that the call reads and writes. Past the share of the last cache that a core can
// count on, the output would be gone from it before its next use anyway. An output that is also
// an input has been read already, and gains nothing.
inline bool should_stream(int64_t bytes, bool in_place) {
    constexpr int64_t kCachedBytes = int64_t{32} << 20;
    return bytes > kCachedBytes && !in_place;
}

// Orders this thread's streamed stores before its later ones, for kernels without a fence.
inline void finish_streaming() {
#if defined(__x86_64__)
    __asm__ volatile("sfence" : : : "memory");
#endif
}

}  // namespace sylvite::internal
