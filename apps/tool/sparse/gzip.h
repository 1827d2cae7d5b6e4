#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace sylvite::tool {

// A file's bytes, decompressed if it is gzip.
class MaybeGzipFile {
public:
    explicit MaybeGzipFile(std::string path);

    // Returns 0 at the end.
    size_t read(char *buffer, size_t size);

    // How much of the file itself has been read.
    [[nodiscard]] uint64_t offset() const;

private:
    std::string path_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s *)> file_;
};

// A gzip file may be many members one after another, so blocks can be compressed side by side.
std::string gzip_members(std::string_view bytes);

}  // namespace sylvite::tool
