// windows.manifest makes UTF-8 the code page, so the narrow functions take any name.

#include <io.h>
#include <windows.h>

#include <cerrno>
#include <mutex>
#include <random>
#include <system_error>

#include "platform/system.h"

namespace sylvite::tool::platform {
namespace {

std::mutex termination;
void (*last_wish)() = nullptr;

// On a thread of its own. The lock is kept, so that no file is made after the cleaning up.
BOOL WINAPI clean_up_and_die(DWORD /*event*/) {
    termination.lock();
    last_wish();
    return FALSE;
}

bool succeeded(BOOL result) {
    if (result == FALSE) {
        const std::error_condition cause =
            std::system_category().default_error_condition(static_cast<int>(GetLastError()));
        errno = cause.category() == std::generic_category() ? cause.value() : EIO;
    }
    return result != FALSE;
}

HANDLE handle(Descriptor file) { return reinterpret_cast<HANDLE>(file); }

Descriptor open(const std::string &path, DWORD access, DWORD creation) {
    constexpr DWORD kAsOnPosix = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    const HANDLE file = CreateFileA(path.c_str(), access, kAsOnPosix, nullptr, creation,
                                    FILE_ATTRIBUTE_NORMAL, nullptr);
    return succeeded(file != INVALID_HANDLE_VALUE) ? reinterpret_cast<Descriptor>(file) : -1;
}

OVERLAPPED place(uint64_t offset) {
    OVERLAPPED at{};
    at.Offset = static_cast<DWORD>(offset);
    at.OffsetHigh = static_cast<DWORD>(offset >> 32);
    return at;
}

int64_t write_to(Descriptor file, const void *data, size_t size, OVERLAPPED *at) {
    DWORD written = 0;
    const BOOL result = WriteFile(handle(file), data, static_cast<DWORD>(size), &written, at);
    return succeeded(result) ? int64_t{written} : -1;
}

}  // namespace

Descriptor open_to_read(const std::string &path) { return open(path, GENERIC_READ, OPEN_EXISTING); }

Descriptor open_to_write(const std::string &path) {
    return open(path, GENERIC_WRITE, OPEN_EXISTING);
}

// Permissions come from the folder.
Descriptor create_to_write(std::string &pattern, const std::string & /*model*/) {
    std::random_device random;
    Descriptor file = -1;
    do {
        for (size_t i = pattern.size() - 6; i < pattern.size(); ++i) {
            pattern[i] = static_cast<char>('a' + (random() % 26));
        }
        file = open(pattern, GENERIC_WRITE, CREATE_NEW);
    } while (file < 0 && errno == EEXIST);
    return file;
}

int64_t read_at(Descriptor file, uint64_t offset, void *to, size_t size) {
    OVERLAPPED at = place(offset);
    DWORD got = 0;
    const BOOL result = ReadFile(handle(file), to, static_cast<DWORD>(size), &got, &at);
    return succeeded(result != FALSE || GetLastError() == ERROR_HANDLE_EOF) ? int64_t{got} : -1;
}

int64_t write_at(Descriptor file, uint64_t offset, const void *data, size_t size) {
    OVERLAPPED at = place(offset);
    return write_to(file, data, size, &at);
}

int64_t write(Descriptor file, const void *data, size_t size) {
    return write_to(file, data, size, nullptr);
}

bool wait_for_disk(Descriptor file) { return succeeded(FlushFileBuffers(handle(file))); }
bool close(Descriptor file) { return succeeded(CloseHandle(handle(file))); }
bool may_write(const std::string &path) { return _access(path.c_str(), W_OK) == 0; }

// A file that is open cannot be replaced, but it can be moved aside.
bool replace(const std::string &from, const std::string &to) {
    if (MoveFileExA(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) != FALSE) {
        return true;
    }
    const std::string aside = from + ".old";
    const std::lock_guard lock(termination);
    if (!succeeded(MoveFileA(to.c_str(), aside.c_str()))) {
        return false;
    }
    if (!succeeded(MoveFileA(from.c_str(), to.c_str()))) {
        MoveFileA(aside.c_str(), to.c_str());
        return false;
    }
    DeleteFileA(aside.c_str());
    return true;
}

void on_termination(void (*clean_up)()) {
    if (last_wish == nullptr) {
        last_wish = clean_up;
        SetConsoleCtrlHandler(clean_up_and_die, TRUE);
    }
}

void without_termination(const std::function<void()> &step) {
    const std::lock_guard lock(termination);
    step();
}

void remove(const char *path) {
    if (DeleteFileA(path) == FALSE) {
        RemoveDirectoryA(path);
    }
}

bool has_terminal() {
    const HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    DWORD mode = 0;
    return GetConsoleMode(errors, &mode) != FALSE &&
           SetConsoleMode(errors, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != FALSE;
}

void start_writing(int /*descriptor*/, uint64_t /*offset*/, uint64_t /*bytes*/) {}

void use_huge_pages(void * /*start*/, size_t /*bytes*/) {}

}  // namespace sylvite::tool::platform
