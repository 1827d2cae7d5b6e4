#include <cstdlib>

#include "dense/npy_header.h"
#include "io/file_error.h"

using namespace sylvite::tool;

// Any bytes are refused with a FileError, or give a layout that fills the file and survives being
// written and read again.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const std::string_view file(reinterpret_cast<const char *>(data), size);
    NpyHeader header;
    try {
        header = parse_npy_header("input", file.substr(0, kMaxNpyHeader), size);
    } catch (const FileError &) {
        return 0;
    }
    const NpyLayout &layout = header.layout;
    const uint64_t bytes = layout.byte_count().value();
    const std::string written = format_npy_header(layout);
    const NpyLayout again = parse_npy_header("output", written, written.size() + bytes).layout;
    if (header.data_offset + bytes != size || bytes % header.swapped_word != 0 ||
        again.shape != layout.shape || again.fortran_order != layout.fortran_order ||
        again.type.descr != layout.type.descr || again.type.dtype != layout.type.dtype) {
        std::abort();
    }
    return 0;
}
