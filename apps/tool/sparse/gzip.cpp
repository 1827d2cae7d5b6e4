#include "sparse/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>

#include "io/file_error.h"

namespace sylvite::tool {
namespace {

// zlib counts bytes in 32 bits.
constexpr size_t kLargestMember = size_t{1} << 30;

void append_member(std::string_view bytes, std::string &to) {
    constexpr int kWindowWithGzipHeader = MAX_WBITS + 16;
    constexpr int kDefaultMemoryLevel = 8;
    // Lines of digits gain little from a longer search, at several times the cost.
    constexpr int kLevel = 3;
    z_stream stream{};
    if (deflateInit2(&stream, kLevel, Z_DEFLATED, kWindowWithGzipHeader, kDefaultMemoryLevel,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream *)> end_stream(&stream, deflateEnd);
    const size_t start = to.size();
    to.resize(start + deflateBound(&stream, bytes.size()));
    stream.next_in = reinterpret_cast<const Bytef *>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
    stream.next_out = reinterpret_cast<Bytef *>(&to[start]);
    stream.avail_out = static_cast<uInt>(to.size() - start);
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END) {
        throw std::runtime_error("gzip compression failed");
    }
    to.resize(start + stream.total_out);
}

}  // namespace

MaybeGzipFile::MaybeGzipFile(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose) {
    if (!file_) {
        throw FileError::from_errno(path_, "read");
    }
    gzbuffer(file_.get(), 1U << 17);
}

size_t MaybeGzipFile::read(char *buffer, size_t size) {
    const size_t got = gzfread(buffer, 1, size, file_.get());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) {
        throw FileError::from_errno(path_, "read");
    }
    if (status == Z_MEM_ERROR) {
        throw std::bad_alloc();
    }
    if (status != Z_OK) {
        throw FileError(path_, "byte " + std::to_string(offset()),
                        status == Z_BUF_ERROR ? "the gzip data is cut short"
                                              : "the gzip data is corrupt");
    }
    return got;
}

uint64_t MaybeGzipFile::offset() const { return gzoffset(file_.get()); }

std::string gzip_members(std::string_view bytes) {
    std::string compressed;
    do {
        append_member(bytes.substr(0, kLargestMember), compressed);
        bytes.remove_prefix(std::min(bytes.size(), kLargestMember));
    } while (!bytes.empty());
    return compressed;
}

}  // namespace sylvite::tool
