#pragma once

#include <cstddef>
#include <string>

#include "sparse/lines.h"
#include "sparse/sparse_file.h"

namespace sylvite::tool {

struct ReadOptions {
    // Without a banner, the text is FROSTT if this is set and is refused otherwise.
    bool may_be_frostt = false;
    int threads = 1;
    uint64_t expected_bytes = 0;            // A hint that saves growing the arrays.
    size_t block_bytes = kLongestLine / 4;  // A block and what it becomes fit the cache.
};

// Throws FileError, naming `path`. Never allocates for what a header claims.
SparseFile read_sparse(const std::string &path, ByteSource source, const ReadOptions &options);

}  // namespace sylvite::tool
