#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "io/file_error.h"

namespace sylvite::tool {
namespace {

namespace fs = std::filesystem;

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
    removal_.add([&] {
        descriptor_ = mkstemp(temporary_.data());
        if (descriptor_ < 0) {
            throw FileError::from_errno(path_, "write");
        }
        return temporary_;
    });
    seekable_ = true;
    // File systems without permissions refuse this, and lose nothing by it.
    fchmod(descriptor_, exists ? existing.st_mode & 0777 : mode_of_new_files());
}

OutputFile::OutputFile(std::string path, const std::string &existing)
    : path_(std::move(path)), descriptor_(open(existing.c_str(), O_WRONLY)), seekable_(true) {
    if (descriptor_ < 0) {
        throw FileError::from_errno(path_, "write");
    }
}

OutputFile::~OutputFile() {
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

void OutputFile::write(const void *data, size_t size) {
    write_at(appended_, data, size);
    appended_ += size;
}

void OutputFile::write_at(uint64_t offset, const void *data, size_t size) {
    constexpr size_t kLargestWrite = size_t{1} << 30;
    const auto *next = static_cast<const char *>(data);
    while (size > 0) {
        const size_t part = std::min(size, kLargestWrite);
        const ssize_t written = seekable_
                                    ? pwrite(descriptor_, next, part, static_cast<off_t>(offset))
                                    : ::write(descriptor_, next, part);
        if (written < 0) {
            throw FileError::from_errno(path_, "write");
        }
        next += written;
        offset += written;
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
    removal_.keep();
    temporary_.clear();
}

}  // namespace sylvite::tool
