#include "io/input_file.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/file_error.h"
#include "io/path.h"

namespace sylvite::tool {

InputFile::InputFile(std::string path) : path_(std::move(path)) {
    // Opening a pipe would wait for its writer, so look first.
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(as_path(path_), error);
    if (!error && !is_regular_file(status)) {
        throw FileError(path_, is_directory(status) ? "is a directory, not a file"
                                                    : "is a pipe or a device, not a file");
    }
    size_ = std::filesystem::file_size(as_path(path_), error);
    if (error) {
        throw FileError(path_, "cannot read", error.message());
    }
    descriptor_ = platform::open_to_read(path_);
    if (descriptor_ < 0) {
        throw FileError::from_errno(path_, "read");
    }
}

InputFile::~InputFile() { platform::close(descriptor_); }

void InputFile::read(uint64_t offset, void *to, size_t size) const {
    constexpr size_t kLargestRead = size_t{1} << 30;
    auto *next = static_cast<char *>(to);
    while (size > 0) {
        const int64_t got =
            platform::read_at(descriptor_, offset, next, std::min(size, kLargestRead));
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
