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

std::string odd_space_hint(std::string_view line) {
    // In UTF-8, and last the no-break space of Latin-1, which is also the end of the first.
    constexpr std::pair<std::string_view, const char *> kSpaces[] = {
        {"\xC2\xA0", "a no-break space (U+00A0)"},
        {"\xE2\x80\xAF", "a narrow no-break space (U+202F)"},
        {"\xE2\x80\x87", "a figure space (U+2007)"},
        {"\xE2\x80\x82", "an en space (U+2002)"},
        {"\xE2\x80\x83", "an em space (U+2003)"},
        {"\xE2\x80\x89", "a thin space (U+2009)"},
        {"\xE2\x80\x8B", "a zero-width space (U+200B)"},
        {"\xE3\x80\x80", "an ideographic space (U+3000)"},
        {"\xEF\xBB\xBF", "a zero-width no-break space (U+FEFF)"},
        {"\xA0", "a no-break space (byte 0xA0)"}};
    for (const auto &[bytes, name] : kSpaces) {
        if (line.find(bytes) != std::string_view::npos) {
            return fmt::format("; the line has {}, but only spaces and tabs separate fields", name);
        }
    }
    return "";
}

void LineBlocks::next(std::string &block) {
    // Written over what the block held, which saves clearing it.
    size_t kept = unfinished_.size();
    block.resize(kept + block_bytes_);
    unfinished_.copy(block.data(), kept);
    unfinished_.clear();
    for (;; kept = block.size()) {
        block.resize(kept + block_bytes_);
        block.resize(kept + source_(&block[kept], block_bytes_));
        if (block.size() == kept) {
            block.append(block.empty() ? "" : "\n");
            return;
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
            return;
        }
    }
}

std::string_view LineCursor::fields() const {
    LineCursor line = *this;
    while (!line.at_comment_or_end()) {
        line.take_field();
    }
    return {at_, static_cast<size_t>(line.at_ - at_)};
}

size_t LineCursor::count_fields() const {
    size_t count = 0;
    for (LineCursor line = *this; !line.at_comment_or_end(); line.take_field()) {
        ++count;
    }
    return count;
}

}  // namespace sylvite::tool
