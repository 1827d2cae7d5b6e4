#pragma once

#include <cstddef>

#include "core/error.h"

struct sylvite_coo_options;
struct sylvite_lrn_options;
struct sylvite_normalize_options;
struct sylvite_pow_options;
struct sylvite_shuffle_options;
struct sylvite_sqsum_options;
struct sylvite_to_bf16_options;
struct sylvite_vulkan_device;
struct sylvite_vulkan_options;

namespace sylvite::internal {

// What the oldest programs pass. A struct is listed here when it is first released, and its number
// never changes.
template <class Options> inline constexpr size_t kFirstReleaseSize = sizeof(Options);
template <>
inline constexpr size_t kFirstReleaseSize<sylvite_context_options> = 16 + (2 * sizeof(void *));
template <> inline constexpr size_t kFirstReleaseSize<sylvite_coo_options> = 152;
template <> inline constexpr size_t kFirstReleaseSize<sylvite_lrn_options> = 104;
template <>
inline constexpr size_t kFirstReleaseSize<sylvite_normalize_options> = 88 + (2 * sizeof(void *));
template <> inline constexpr size_t kFirstReleaseSize<sylvite_pow_options> = 16;
template <> inline constexpr size_t kFirstReleaseSize<sylvite_shuffle_options> = 48;
template <> inline constexpr size_t kFirstReleaseSize<sylvite_sqsum_options> = 304;
template <> inline constexpr size_t kFirstReleaseSize<sylvite_to_bf16_options> = 16;
template <> inline constexpr size_t kFirstReleaseSize<sylvite_vulkan_options> = 16;
template <>
inline constexpr size_t kFirstReleaseSize<sylvite_vulkan_device> = 16 + (7 * sizeof(void *));

// Overlays what the caller's release knew on `defaults`. A struct from a later release is accepted
// while every field unknown to this one is zero.
void overlay_options(const void *given, void *defaults, size_t size, size_t first_release_size);

template <class Options>
Options read_options(const Options *given, Options defaults,
                     size_t first_release_size = kFirstReleaseSize<Options>) {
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
