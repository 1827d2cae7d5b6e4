#include "support/system.h"

#include <cstdlib>
#include <new>

#if defined(_WIN32)
#include <windows.h>
#else
#include <sched.h>
#include <sys/mman.h>
#endif

namespace sylvite::testing {

#if defined(_WIN32)

char *reserve_pages(size_t bytes) {
    void *first = VirtualAlloc(nullptr, bytes, MEM_RESERVE, PAGE_NOACCESS);
    return first != nullptr ? static_cast<char *>(first) : throw std::bad_alloc();
}

void open_pages(char *first, size_t bytes) {
    if (bytes > 0 && VirtualAlloc(first, bytes, MEM_COMMIT, PAGE_READWRITE) == nullptr) {
        throw std::bad_alloc();
    }
}

void release_pages(char *first, size_t /*bytes*/) { VirtualFree(first, 0, MEM_RELEASE); }

void set_variable(const char *name, const char *value) { _putenv_s(name, value); }

void pin_to_one_cpu() {
    SetProcessAffinityMask(GetCurrentProcess(), DWORD_PTR{1} << GetCurrentProcessorNumber());
}

#else

char *reserve_pages(size_t bytes) {
    void *first =
        mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return first != MAP_FAILED ? static_cast<char *>(first) : throw std::bad_alloc();
}

void open_pages(char *first, size_t bytes) {
    if (bytes > 0 && mprotect(first, bytes, PROT_READ | PROT_WRITE) != 0) {
        throw std::bad_alloc();
    }
}

void release_pages(char *first, size_t bytes) { munmap(first, bytes); }

void set_variable(const char *name, const char *value) { setenv(name, value, 1); }

void pin_to_one_cpu() {
#if defined(__linux__)
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
#endif
}

#endif

}  // namespace sylvite::testing
