#include <windows.h>

#include <atomic>

#include "platform/platform.h"

namespace sylvite::internal::platform {
namespace {

std::atomic<DWORD> mark_slot{TLS_OUT_OF_INDEXES};

}  // namespace

size_t page_bytes() noexcept {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

int64_t coarse_milliseconds() noexcept { return static_cast<int64_t>(GetTickCount64()); }

const void *thread_mark() noexcept {
    const DWORD slot = mark_slot;
    return slot != TLS_OUT_OF_INDEXES ? TlsGetValue(slot) : nullptr;
}

bool set_thread_mark(const void *mark) noexcept {
    static const DWORD slot = mark_slot = TlsAlloc();
    return slot != TLS_OUT_OF_INDEXES && TlsSetValue(slot, const_cast<void *>(mark)) != 0;
}

void start_lasting_threads(FunctionRef<void()> start) {
    HMODULE own = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       reinterpret_cast<LPCWSTR>(&mark_slot), &own);
    start();
}

void on_fork(void (* /*forget*/)()) noexcept {}

// A mask covers one group of up to 64 processors. Only one that leaves some of them out is a choice
// to respect; otherwise the process may use every group.
CpuMask allowed_cpus() noexcept {
    DWORD_PTR process = 0;
    DWORD_PTR system = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &process, &system);
    return process != system ? process : 0;
}

// New threads have the process's affinity, not their creator's.
int own_thread_number() noexcept { return 0; }
void confine_thread(int /*thread_number*/, const CpuMask & /*cpus*/) noexcept {}

void *vulkan_entry_point(const char *&why) noexcept {
    const HMODULE library =
        LoadLibraryExW(L"vulkan-1.dll", nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    why = "vulkan-1.dll could not be opened";
    return library != nullptr
               ? reinterpret_cast<void *>(GetProcAddress(library, "vkGetInstanceProcAddr"))
               : nullptr;
}

}  // namespace sylvite::internal::platform
