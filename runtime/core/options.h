#pragma once

#include <cstddef>

#include "core/error.h"

namespace sylvite::internal {

// Overlays what the caller's release knew on `defaults`. A struct from a later release is accepted
// while every field unknown to this one is zero.
void overlay_options(const void *given, void *defaults, size_t size, size_t first_release_size);

// When a struct grows, pass the size that it had in its first release.
template <class Options>
Options read_options(const Options *given, Options defaults,
                     size_t first_release_size = sizeof(Options)) {
    if (given == nullptr) {
        return defaults;
    }
    if (given->struct_size == sizeof(Options)) {
        return *given;
    }
    overlay_options(given, &defaults, sizeof(Options), first_release_size);
    return defaults;
}

// Reserved fields must be zero today so that they can take a meaning later.
inline void require_reserved(bool is_zero) {
    if (!is_zero) {
        refuse("options has a reserved field set, but those must be zero");
    }
}

}  // namespace sylvite::internal
