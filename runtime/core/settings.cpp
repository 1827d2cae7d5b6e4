#include "core/settings.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "core/error.h"
#include "core/isa.h"

namespace sylvite::internal {
namespace {

// Null if the variable is unset or empty.
const char *variable(const char *name) {
    const char *value = std::getenv(name);
    return value != nullptr && *value != '\0' ? value : nullptr;
}

int read_variant() {
    const char *name = variable("SYLVITE_ISA");
    if (name == nullptr) {
        return best_supported_variant();
    }
    for (const sylvite_isa cap :
         {SYLVITE_ISA_AVX512, SYLVITE_ISA_AVX2, SYLVITE_ISA_BASELINE, SYLVITE_ISA_NEON}) {
        if (std::strcmp(name, sylvite_isa_name(cap)) == 0 && variant_allowed_by(cap) >= 0) {
            return std::min(variant_allowed_by(cap), best_supported_variant());
        }
    }
    fail(SYLVITE_RUNTIME_ERROR,
         "SYLVITE_ISA is '%.64s', but must be avx512, avx2 or baseline on x86-64, and neon or "
         "baseline on Arm",
         name);
}

int read_threads() {
    const char *text = variable("SYLVITE_NUM_THREADS");
    if (text == nullptr) {
        return 0;
    }
    int threads = 0;
    const char *end = text + std::strlen(text);
    if (std::from_chars(text, end, threads).ptr != end || threads < 1 ||
        threads > SYLVITE_MAX_THREADS) {
        fail(SYLVITE_RUNTIME_ERROR,
             "SYLVITE_NUM_THREADS is '%.64s', but must be a whole number from 1 to %d", text,
             SYLVITE_MAX_THREADS);
    }
    return threads;
}

bool read_verbose() {
    const char *text = variable("SYLVITE_VERBOSE");
    if (text == nullptr || std::strcmp(text, "0") == 0) {
        return false;
    }
    if (std::strcmp(text, "1") != 0) {
        fail(SYLVITE_RUNTIME_ERROR, "SYLVITE_VERBOSE is '%.64s', but must be 0 or 1", text);
    }
    return true;
}

// Racing first callers store the same values. A lock would deadlock a child forked while it is
// held. A negative thread count means not read yet.
std::atomic<int16_t> known_variant{0};
std::atomic<bool> known_verbose{false};
std::atomic<uint8_t> known_extensions{0};
std::atomic<int16_t> known_threads{-1};

}  // namespace

Settings process_settings() {
    if (known_threads.load(std::memory_order_acquire) < 0) {
        known_variant.store(static_cast<int16_t>(read_variant()));
        known_verbose.store(read_verbose());
        known_extensions.store(supported_extensions());
        known_threads.store(static_cast<int16_t>(read_threads()));
    }
    return {known_variant.load(std::memory_order_relaxed),
            known_threads.load(std::memory_order_relaxed),
            known_verbose.load(std::memory_order_relaxed),
            known_extensions.load(std::memory_order_relaxed)};
}

}  // namespace sylvite::internal
