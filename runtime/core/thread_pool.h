// Both functions run task(task_data, i) for each i in [0, count) on up to `threads` threads, shared
// out as job_board.h describes. Tasks must not throw.
#pragma once

#include <cstdint>

#include "sylvite/core.h"

namespace sylvite::internal {

using Task = void (*)(void *task_data, int32_t index);

// On the caller and workers of the process-wide pool. While another caller holds the pool, or if
// threads cannot be started, the caller does the work itself.
void run_on_own_pool(int threads, int32_t count, Task task, void *task_data) noexcept;

// As `threads` tasks of an application's pool.
void run_on_application_pool(sylvite_parallel_for parallel_for, void *pool, int threads,
                             int32_t count, Task task, void *task_data);

}  // namespace sylvite::internal
