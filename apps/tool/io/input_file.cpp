#include "io/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "io/file_error.h"

namespace sylvite::tool {

InputFile::InputFile(std::string path) : path_(std::move(path)) {
    // Opening a pipe would wait for its writer, so look first.
    struct stat status{};
    if (stat(path_.c_str(), &status) != 0) {
        throw FileError::from_errno(path_, "read");
    }
    if (!S_ISREG(status.st_mode)) {
        throw FileError(path_, S_ISDIR(status.st_mode) ? "is a directory, not a file"
                                                       : "is a pipe or a device, not a file");
    }
    descriptor_ = open(path_.c_str(), O_RDONLY);
    if (descriptor_ < 0) {
        throw FileError::from_errno(path_, "read");
    }
    size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read(uint64_t offset, void *to, size_t size) const {
    constexpr size_t kLargestRead = size_t{1} << 30;
    auto *next = static_cast<char *>(to);
    while (size > 0) {
        const ssize_t got =
            pread(descriptor_, next, std::min(size, kLargestRead), static_cast<off_t>(offset));
        if (got < 0) {
            throw FileError::from_errno(path_, "read");
        }
        if (got == 0) {
            throw FileError(path_, "byte " + std::to_string(offset),
                            "the file shrank while it was being read");
        }
        next += got;
        offset += got;
        size -= got;
    }
}

std::string InputFile::head(size_t limit) const {
    std::string bytes(std::min<uint64_t>(limit, size_), '\0');
    read(0, bytes.data(), bytes.size());
    return bytes;
}

}  // namespace sylvite::tool
