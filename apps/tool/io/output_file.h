#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sylvite::tool {

// A file that appears whole or not at all. Bytes go to a temporary file beside it, which commit()
// renames over it; an error, an interrupt or the destructor removes that file instead. So the
// path may be one that is still being read. A device or a pipe is written directly.
//
// Writes are not buffered, and only one OutputFile may be open at a time.
class OutputFile {
public:
    explicit OutputFile(std::string path);
    OutputFile(const OutputFile &) = delete;
    OutputFile &operator=(const OutputFile &) = delete;
    ~OutputFile();

    void write(const void *data, size_t size);
    void write(std::string_view text) { write(text.data(), text.size()); }
    void commit();

private:
    std::string path_;       // As the user spelled it.
    std::string target_;     // With symbolic links followed, so that they survive.
    std::string temporary_;  // Empty when there is nothing to rename or remove.
    int descriptor_ = -1;
};

}  // namespace sylvite::tool
