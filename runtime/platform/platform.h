// All that the library asks of an operating system beyond standard C++. posix.cpp and windows.cpp
// each answer it.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>

#include "core/function_ref.h"

namespace sylvite::internal::platform {

size_t page_bytes() noexcept;

// Of a clock that may be a few of them behind, and is cheap to read.
int64_t coarse_milliseconds() noexcept;

// ---- Threads ----

// One pointer for each thread, null at first. Unlike a thread_local in a library that was opened at
// run time, it needs no memory when a thread first reads it. Setting it may fail.
const void *thread_mark() noexcept;
bool set_thread_mark(const void *mark) noexcept;

// Calls `start`, which starts threads that last as long as the process. They take none of the
// application's signals, and the library stays loaded for them.
void start_lasting_threads(FunctionRef<void()> start);

// Has `forget` called in each later child of fork.
void on_fork(void (*forget)()) noexcept;

#if defined(__linux__)
constexpr bool kHasControlGroups = true;
#else
constexpr bool kHasControlGroups = false;
#endif

using CpuMask = std::bitset<1024>;

// The main thread's affinity, which is the process's, joined with the calling thread's. Empty where
// the system has none.
CpuMask allowed_cpus() noexcept;

// The system's number for the calling thread, as confine_thread takes it.
int own_thread_number() noexcept;

// Does nothing if the mask is empty.
void confine_thread(int thread_number, const CpuMask &cpus) noexcept;

// ---- Vulkan ----

// vkGetInstanceProcAddr of the system's loader, which stays open: drivers leave threads and exit
// handlers behind. Null if there is none, and `why` then says so.
void *vulkan_entry_point(const char *&why) noexcept;

}  // namespace sylvite::internal::platform
