// What the environment and the machine say, read on first use.
#pragma once

#include <cstdint>

namespace sylvite::internal {

struct Settings {
    int16_t variant;  // An index in kVariants.
    int16_t threads;  // 0 unless SYLVITE_NUM_THREADS is set.
    bool verbose;
    uint8_t extensions;  // Of core/records.h.
};

// Fails, on every call, while a SYLVITE_ variable has an unknown value.
Settings process_settings();

}  // namespace sylvite::internal
