// Linux and macOS.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "platform/system.h"

namespace sylvite::tool::platform {
namespace {

std::atomic<void (*)()> last_wish{nullptr};

void clean_up_and_die(int signal) {
    last_wish.load()();  // NOLINT(bugprone-signal-handler): system.h says what it may call.
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

// The others stop the process, resume it or do nothing.
bool ends_the_process(int signal) {
    constexpr std::array kHarmless = {
        SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH,
#if defined(__APPLE__)
        SIGINFO, SIGIO,
#endif
    };
    return std::find(kHarmless.begin(), kHarmless.end(), signal) == kHarmless.end();
}

class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before_);
    }
    SignalsBlocked(const SignalsBlocked &) = delete;
    SignalsBlocked &operator=(const SignalsBlocked &) = delete;
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

mode_t mode_like(const std::string &model) {
    if (struct stat status{}; stat(model.c_str(), &status) == 0) {
        return status.st_mode & 0777;
    }
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

int number(Descriptor file) { return static_cast<int>(file); }

}  // namespace

Descriptor open_to_read(const std::string &path) { return open(path.c_str(), O_RDONLY); }
Descriptor open_to_write(const std::string &path) { return open(path.c_str(), O_WRONLY); }

Descriptor create_to_write(std::string &pattern, const std::string &model) {
    const int file = mkstemp(pattern.data());
    if (file >= 0) {
        // File systems without permissions refuse this, and lose nothing by it.
        fchmod(file, mode_like(model));
    }
    return file;
}

int64_t read_at(Descriptor file, uint64_t offset, void *to, size_t size) {
    return pread(number(file), to, size, static_cast<off_t>(offset));
}

int64_t write_at(Descriptor file, uint64_t offset, const void *data, size_t size) {
    return pwrite(number(file), data, size, static_cast<off_t>(offset));
}

int64_t write(Descriptor file, const void *data, size_t size) {
    return ::write(number(file), data, size);
}

bool wait_for_disk(Descriptor file) { return fsync(number(file)) == 0; }
bool close(Descriptor file) { return ::close(number(file)) == 0; }
bool may_write(const std::string &path) { return access(path.c_str(), W_OK) == 0; }

bool replace(const std::string &from, const std::string &to) {
    return std::rename(from.c_str(), to.c_str()) == 0;
}

void on_termination(void (*clean_up)()) {
    last_wish = clean_up;
    // A limit on file sizes then fails a write, as a full disk does.
    std::signal(SIGXFSZ, SIG_IGN);
    for (int signal = 1; signal < NSIG; ++signal) {
        // A signal that the caller ignores, as nohup does, or that a profiler handles, stays so.
        struct sigaction action{};
        if (ends_the_process(signal) && sigaction(signal, nullptr, &action) == 0 &&
            action.sa_handler == SIG_DFL) {
            std::signal(signal, clean_up_and_die);
        }
    }
}

void without_termination(const std::function<void()> &step) {
    const SignalsBlocked blocked;
    step();
}

void remove(const char *path) {
    if (unlink(path) != 0) {
        rmdir(path);
    }
}

bool has_terminal() { return isatty(STDERR_FILENO) != 0; }

void start_writing([[maybe_unused]] int descriptor, [[maybe_unused]] uint64_t offset,
                   [[maybe_unused]] uint64_t bytes) {
#if defined(__linux__) && !defined(__ANDROID__)
    sync_file_range(descriptor, static_cast<off_t>(offset), static_cast<off_t>(bytes),
                    SYNC_FILE_RANGE_WRITE);
#endif
}

void use_huge_pages([[maybe_unused]] void *start, [[maybe_unused]] size_t bytes) {
#if defined(MADV_HUGEPAGE)
    madvise(start, bytes, MADV_HUGEPAGE);
#endif
}

}  // namespace sylvite::tool::platform
