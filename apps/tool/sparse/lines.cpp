#include "sparse/lines.h"

#include <fmt/core.h>

#include <utility>

namespace sylvite::tool {

std::string quoted(std::string_view field) {
    constexpr size_t kMostShown = 40;
    std::string text = "'";
    for (const char c : field.substr(0, kMostShown)) {
        const auto byte = static_cast<unsigned char>(c);
        text += byte >= ' ' && byte <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", byte);
    }
    return text + (field.size() > kMostShown ? "...'" : "'");
}

std::string LineBlocks::next() {
    std::string block = std::exchange(unfinished_, {});
    while (true) {
        const size_t kept = block.size();
        block.resize(kept + block_bytes_);
        block.resize(kept + source_(&block[kept], block_bytes_));
        if (block.size() == kept) {
            return block.empty() ? block : block + '\n';
        }
        // Only the first line can be longer than what was just read.
        if (block.size() > kLongestLine && block.find_first_of("\r\n") > kLongestLine) {
            throw BadLine(fmt::format("is longer than the limit of {} bytes", kLongestLine));
        }
        // A CR in the last byte may be half of a CRLF.
        const size_t searched = block.size() - (block.back() == '\r' ? 1 : 0);
        const size_t last = std::string_view(block).substr(0, searched).find_last_of("\r\n");
        if (last != std::string_view::npos) {
            unfinished_ = block.substr(last + 1);
            block.resize(last + 1);
            return block;
        }
    }
}

size_t LineCursor::count_fields() const {
    size_t count = 0;
    for (LineCursor line = *this; !line.at_comment_or_end(); line.take_field()) {
        ++count;
    }
    return count;
}

}  // namespace sylvite::tool
