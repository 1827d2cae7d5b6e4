#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "platform/system.h"

namespace sylvite::tool {

// A regular file. Its size is known, so a header's claims can be checked before they are believed.
class InputFile {
public:
    explicit InputFile(std::string path);
    InputFile(const InputFile &) = delete;
    InputFile &operator=(const InputFile &) = delete;
    ~InputFile();

    [[nodiscard]] const std::string &path() const { return path_; }
    [[nodiscard]] uint64_t size() const { return size_; }

    // Reads exactly `size` bytes.
    void read(uint64_t offset, void *to, size_t size) const;

    // Up to `limit` bytes from the start.
    [[nodiscard]] std::string head(size_t limit) const;

private:
    std::string path_;
    uint64_t size_ = 0;
    platform::Descriptor descriptor_ = -1;
};

}  // namespace sylvite::tool
