#pragma once

#include <functional>
#include <string_view>

#include "sparse/sparse_file.h"

namespace sylvite::tool {

using ByteSink = std::function<void(std::string_view bytes)>;

// All comments come before the entries, since sorting takes away any place among them.
void write_sparse(const SparseFile &file, bool compress, int threads, const ByteSink &sink);

}  // namespace sylvite::tool
