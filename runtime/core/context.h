#pragma once

#include <memory>

#include "core/device.h"
#include "sylvite/core.h"

// Immutable once created.
struct sylvite_context {
    sylvite_context_options options = sylvite_context_defaults();
    std::unique_ptr<sylvite::internal::Device> device;  // Null on the CPU.
    bool pool_starts_every_thread = false;  // So a further thread costs next to nothing.
};

namespace sylvite::internal {

// The count given to sylvite_set_num_threads or else in the environment; 0 if there is neither.
int requested_thread_count();

}  // namespace sylvite::internal
