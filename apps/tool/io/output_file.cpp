#include "io/output_file.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/file_error.h"
#include "io/path.h"

namespace sylvite::tool {
namespace {

namespace fs = std::filesystem;

// The last link may dangle. Loops have been refused by fs::status().
fs::path follow_links(fs::path path) {
    while (fs::is_symlink(path)) {
        path = path.parent_path() / fs::read_symlink(path);
    }
    return path;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
    std::error_code error;
    const fs::file_status existing = fs::status(as_path(path_), error);
    if (error && (error != std::errc::no_such_file_or_directory || path_.empty())) {
        throw FileError(path_, "cannot write", error.message());
    }
    if (!error && !platform::may_write(path_)) {
        throw FileError::from_errno(path_, "write");
    }
    if (!error && !is_regular_file(existing)) {
        descriptor_ = platform::open_to_write(path_);
        if (descriptor_ < 0) {
            throw FileError::from_errno(path_, "write");
        }
        return;
    }
    const fs::path target = follow_links(as_path(path_));
    target_ = target.u8string();
    temporary_ = (target.parent_path() / ".sylvite-XXXXXX").u8string();
    removal_.add([&] {
        descriptor_ = platform::create_to_write(temporary_, target_);
        if (descriptor_ < 0) {
            throw FileError::from_errno(path_, "write");
        }
        return temporary_;
    });
    seekable_ = true;
}

OutputFile::OutputFile(std::string path, const std::string &existing)
    : path_(std::move(path)), descriptor_(platform::open_to_write(existing)), seekable_(true) {
    if (descriptor_ < 0) {
        throw FileError::from_errno(path_, "write");
    }
}

OutputFile::~OutputFile() {
    if (descriptor_ >= 0) {
        platform::close(descriptor_);
    }
}

void OutputFile::write(const void *data, size_t size) {
    write_at(appended_, data, size);
    appended_ += size;
    // The disk then works beside the program, and commit() has little left to wait for.
    constexpr uint64_t kStretch = uint64_t{8} << 20;
    const uint64_t started = (appended_ - size) / kStretch * kStretch;
    if (!temporary_.empty() && appended_ - started >= kStretch) {
        platform::start_writing(descriptor_, started, appended_ / kStretch * kStretch - started);
    }
}

void OutputFile::write_at(uint64_t offset, const void *data, size_t size) {
    constexpr size_t kLargestWrite = size_t{1} << 30;
    const auto *next = static_cast<const char *>(data);
    while (size > 0) {
        const size_t part = std::min(size, kLargestWrite);
        const int64_t written = seekable_ ? platform::write_at(descriptor_, offset, next, part)
                                          : platform::write(descriptor_, next, part);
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
    if ((replaces && !platform::wait_for_disk(descriptor_)) ||
        !platform::close(std::exchange(descriptor_, -1))) {
        throw FileError::from_errno(path_, "write");
    }
    if (replaces && !platform::replace(temporary_, target_)) {
        throw FileError::from_errno(path_, "replace");
    }
    removal_.keep();
    temporary_.clear();
}

}  // namespace sylvite::tool
