#include "core/options.h"

#include <algorithm>
#include <cstring>

namespace sylvite::internal {

void overlay_options(const void *given, void *defaults, size_t size, size_t first_release_size) {
    constexpr uint64_t kLargestPlausibleSize = 4096;
    uint64_t given_size = 0;
    std::memcpy(&given_size, given, sizeof given_size);
    if (given_size < first_release_size || given_size > kLargestPlausibleSize) {
        refuse("options.struct_size is %" PRIu64
               ", but must be %zu: start from the struct's _defaults() function",
               given_size, size);
    }
    const auto *bytes = static_cast<const char *>(given);
    const size_t known = std::min<size_t>(size, given_size);
    if (std::any_of(bytes + known, bytes + given_size, [](char byte) { return byte != 0; })) {
        fail(SYLVITE_UNSUPPORTED, "options sets a field from a release later than %s",
             sylvite_version());
    }
    std::memcpy(defaults, given, known);
}

}  // namespace sylvite::internal
