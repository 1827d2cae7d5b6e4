// gzip.h for a cross build whose target has no zlib: plain files are read, and gzip is refused.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "io/file_error.h"
#include "io/input_file.h"
#include "sparse/gzip.h"

// zlib's name for an open file, which gzip.h leaves incomplete.
struct gzFile_s {
    sylvite::tool::InputFile input;
    uint64_t offset = 0;
};

namespace sylvite::tool {
namespace {

int close_file(gzFile_s *file) {
    delete file;
    return 0;
}

}  // namespace

MaybeGzipFile::MaybeGzipFile(std::string path)
    : path_(std::move(path)), file_(new gzFile_s{InputFile(path_)}, close_file) {
    if (file_->input.head(2) == "\x1f\x8b") {
        throw FileError(path_, "byte 0", "this is gzip, but the tool was built without zlib");
    }
}

size_t MaybeGzipFile::read(char *buffer, size_t size) {
    size = std::min<uint64_t>(size, file_->input.size() - file_->offset);
    file_->input.read(file_->offset, buffer, size);
    file_->offset += size;
    return size;
}

uint64_t MaybeGzipFile::offset() const { return file_->offset; }

std::string gzip_members(std::string_view /*bytes*/) {
    throw std::runtime_error("cannot write gzip: the tool was built without zlib");
}

}  // namespace sylvite::tool
