#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "io/temporary.h"
#include "platform/system.h"

namespace sylvite::tool {

// A file that appears whole or not at all. Bytes go to a temporary file beside it, which commit()
// renames over it; an error, an interrupt or the destructor removes that file instead. So the
// path may be one that is still being read. A device or a pipe is written directly.
//
// Writes are not buffered.
class OutputFile {
public:
    explicit OutputFile(std::string path);
    // Writes straight into the empty file `existing`. Messages name `path`.
    OutputFile(std::string path, const std::string &existing);
    OutputFile(const OutputFile &) = delete;
    OutputFile &operator=(const OutputFile &) = delete;
    ~OutputFile();

    void write(const void *data, size_t size);
    void write(std::string_view text) { write(text.data(), text.size()); }
    // From any thread. Unless the file is seekable, `offset` must be where the last write ended.
    void write_at(uint64_t offset, const void *data, size_t size);
    [[nodiscard]] bool is_seekable() const { return seekable_; }
    void commit();

private:
    std::string path_;       // As the user spelled it.
    std::string target_;     // With symbolic links followed, so that they survive.
    std::string temporary_;  // Empty when there is nothing to rename.
    Temporary removal_;
    platform::Descriptor descriptor_ = -1;
    bool seekable_ = false;
    uint64_t appended_ = 0;
};

}  // namespace sylvite::tool
