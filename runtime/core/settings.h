// What the environment and the machine say, read on first use.
#pragma once

#include <cstdint>

namespace sylvite::internal {

struct Settings {
    int16_t variant;  // An index in kVariants.
    int16_t threads;  // 0 unless SYLVITE_NUM_THREADS is set.
    bool verbose;
    bool has_vbmi;
};

// Fails, on every call, while a SYLVITE_ variable has an unknown value.
Settings process_settings();

}  // namespace sylvite::internal
