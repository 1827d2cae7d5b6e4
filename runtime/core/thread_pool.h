#pragma once

#include <cstdint>

namespace sylvite::internal {

using Task = void (*)(void *task_data, int32_t index);

// Runs task(task_data, i) for each i in [0, count) on the caller and up to threads - 1 workers of
// the process-wide pool. Tasks must not throw. While another caller holds the pool, or if threads
// cannot be started, the caller does the work itself.
void run_on_own_pool(int threads, int32_t count, Task task, void *task_data) noexcept;

}  // namespace sylvite::internal
