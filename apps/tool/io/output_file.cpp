#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "io/file_error.h"

namespace sylvite::tool {
namespace {

namespace fs = std::filesystem;

std::atomic<const char *> removed_on_signal{nullptr};

void remove_and_die(int signal) {
    if (const char *path = removed_on_signal.load()) {
        unlink(path);
    }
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

void handle_signals() {
    // A limit on file sizes then fails a write, as a full disk does.
    std::signal(SIGXFSZ, SIG_IGN);
    for (int signal = 1; signal < NSIG; ++signal) {
        // A signal that the caller ignores, as nohup does, or that a profiler handles, stays so.
        struct sigaction action{};
        if (ends_the_process(signal) && sigaction(signal, nullptr, &action) == 0 &&
            action.sa_handler == SIG_DFL) {
            std::signal(signal, remove_and_die);
        }
    }
}

// Returns its descriptor, or -1. No signal comes between making the file and noting its name.
int create_removed_on_signal(std::string &pattern) {
    handle_signals();
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const int descriptor = mkstemp(pattern.data());
    if (descriptor >= 0) {
        removed_on_signal = pattern.c_str();
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return descriptor;
}

// The last link may dangle. Loops have been refused by stat().
fs::path follow_links(fs::path path) {
    while (fs::is_symlink(path)) {
        path = path.parent_path() / fs::read_symlink(path);
    }
    return path;
}

mode_t mode_of_new_files() {
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
    struct stat existing{};
    const bool exists = stat(path_.c_str(), &existing) == 0;
    if (exists ? access(path_.c_str(), W_OK) != 0 : errno != ENOENT || path_.empty()) {
        throw FileError::from_errno(path_, "write");
    }
    if (exists && !S_ISREG(existing.st_mode)) {
        descriptor_ = open(path_.c_str(), O_WRONLY);
        if (descriptor_ < 0) {
            throw FileError::from_errno(path_, "write");
        }
        return;
    }
    const fs::path target = follow_links(path_);
    target_ = target;
    temporary_ = target.parent_path() / ".sylvite-XXXXXX";
    descriptor_ = create_removed_on_signal(temporary_);
    if (descriptor_ < 0) {
        throw FileError::from_errno(path_, "write");
    }
    // File systems without permissions refuse this, and lose nothing by it.
    fchmod(descriptor_, exists ? existing.st_mode & 0777 : mode_of_new_files());
}

OutputFile::~OutputFile() {
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
    if (!temporary_.empty()) {
        unlink(temporary_.c_str());
    }
    removed_on_signal = nullptr;
}

void OutputFile::write(const void *data, size_t size) {
    constexpr size_t kLargestWrite = size_t{1} << 30;
    const auto *next = static_cast<const char *>(data);
    while (size > 0) {
        const ssize_t written = ::write(descriptor_, next, std::min(size, kLargestWrite));
        if (written < 0) {
            throw FileError::from_errno(path_, "write");
        }
        next += written;
        size -= written;
    }
}

void OutputFile::commit() {
    const bool replaces = !temporary_.empty();
    // Some file systems report a full disk only here.
    if ((replaces && fsync(descriptor_) != 0) || close(std::exchange(descriptor_, -1)) != 0) {
        throw FileError::from_errno(path_, "write");
    }
    if (replaces && std::rename(temporary_.c_str(), target_.c_str()) != 0) {
        throw FileError::from_errno(path_, "replace");
    }
    removed_on_signal = nullptr;
    temporary_.clear();
}

}  // namespace sylvite::tool
