// Linux, Android, macOS and iOS.

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

#if defined(__linux__)
#include <sched.h>
#include <sys/syscall.h>
#endif

#include "platform/platform.h"

namespace sylvite::internal::platform {
namespace {

pthread_key_t mark_key;
std::atomic<bool> has_mark_key{false};

// New threads inherit the creating thread's mask.
class AsynchronousSignalsBlocked {
public:
    AsynchronousSignalsBlocked() {
        sigset_t blocked;
        sigfillset(&blocked);
        for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
            sigdelset(&blocked, fault);
        }
        pthread_sigmask(SIG_BLOCK, &blocked, &saved_);
    }
    ~AsynchronousSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }
    AsynchronousSignalsBlocked(const AsynchronousSignalsBlocked &) = delete;
    AsynchronousSignalsBlocked &operator=(const AsynchronousSignalsBlocked &) = delete;

private:
    sigset_t saved_{};
};

}  // namespace

size_t page_bytes() noexcept { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

int64_t coarse_milliseconds() noexcept {
    timespec now{};
#if defined(__linux__)
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
#else
    clock_gettime(CLOCK_MONOTONIC, &now);
#endif
    return (int64_t{now.tv_sec} * 1000) + (now.tv_nsec / 1000000);
}

const void *thread_mark() noexcept {
    return has_mark_key ? pthread_getspecific(mark_key) : nullptr;
}

bool set_thread_mark(const void *mark) noexcept {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { has_mark_key = pthread_key_create(&mark_key, nullptr) == 0; });
    return has_mark_key && pthread_setspecific(mark_key, mark) == 0;
}

// The shared library is linked so that it is never unloaded.
void start_lasting_threads(FunctionRef<void()> start) {
    const AsynchronousSignalsBlocked blocked;
    start();
}

void on_fork(void (*forget)()) noexcept { pthread_atfork(nullptr, nullptr, forget); }

#if defined(__linux__)

static_assert(CPU_SETSIZE <= CpuMask().size());

CpuMask allowed_cpus() noexcept {
    CpuMask cpus;
    for (const pid_t thread : {getpid(), 0}) {
        cpu_set_t allowed;
        if (sched_getaffinity(thread, sizeof allowed, &allowed) != 0) {
            continue;
        }
        for (int cpu = 0, left = CPU_COUNT(&allowed); left > 0; ++cpu) {
            if (CPU_ISSET(cpu, &allowed)) {
                cpus[cpu] = true;
                --left;
            }
        }
    }
    return cpus;
}

int own_thread_number() noexcept { return static_cast<int>(syscall(SYS_gettid)); }

void confine_thread(int thread_number, const CpuMask &cpus) noexcept {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (cpus[cpu]) {
            CPU_SET(cpu, &allowed);
        }
    }
    sched_setaffinity(thread_number, sizeof allowed, &allowed);
}

#else

CpuMask allowed_cpus() noexcept { return {}; }
int own_thread_number() noexcept { return 0; }
void confine_thread(int /*thread_number*/, const CpuMask & /*cpus*/) noexcept {}

#endif

void *vulkan_entry_point(const char *&why) noexcept {
#if defined(__ANDROID__)
    const auto names = {"libvulkan.so"};
#elif defined(__APPLE__)
    // Homebrew's folder is not searched unasked, and an application may bundle MoltenVK alone.
    const auto names = {"libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib",
                        "/opt/homebrew/lib/libvulkan.1.dylib", "libMoltenVK.dylib"};
#else
    const auto names = {"libvulkan.so.1"};
#endif
    for (const char *name : names) {
        void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
        if (void *entry = library != nullptr ? dlsym(library, "vkGetInstanceProcAddr") : nullptr) {
            return entry;
        }
    }
    why = dlerror();
    return nullptr;
}

}  // namespace sylvite::internal::platform
