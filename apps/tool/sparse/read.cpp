#include "sparse/read.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "io/file_error.h"
#include "platform/system.h"
#include "sparse/entry_lines.h"
#include "sparse/matrix_market.h"
#include "sparse/ordered_work.h"
#include "sylvite/coo.h"

namespace sylvite::tool {
namespace {

// Grows an array ahead of appending one of about `blocks` similar blocks to it. It asks for huge
// pages: with small ones, page faults and the writer's scattered reads take a third of the time.
template <class Array> void make_room(Array &array, size_t appended, uint64_t blocks) {
    constexpr size_t kHugePage = size_t{2} << 20;
    const size_t needed = array.size() + appended;
    if (needed <= array.capacity()) {
        return;
    }
    const uint64_t wanted = std::max<uint64_t>(appended * blocks, 2 * array.size()) + appended;
    Array grown;
    grown.reserve(static_cast<size_t>(std::min<uint64_t>(wanted, grown.max_size())));
    void *start = grown.data();
    size_t bytes = grown.capacity() * sizeof array[0];
    if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
        platform::use_huge_pages(start, bytes);
    }
    grown.assign(array.begin(), array.end());
    array.swap(grown);
}

class Reader {
public:
    Reader(ByteSource source, const ReadOptions &options)
        : blocks_(std::move(source), options.block_bytes), options_(options) {}

    // The line that a BadLine speaks of.
    [[nodiscard]] uint64_t line() const { return line_; }

    SparseFile read() {
        check_encoding();
        while (has_line() && LineCursor(cursor_).take_field().empty()) {
            finish_line();
        }
        if (has_line() && is_banner(cursor_)) {
            read_matrix_market();
        } else if (options_.may_be_frostt) {
            read_frostt();
        } else {
            throw BadLine(has_line() ? "has no %%MatrixMarket banner, and only a file named .tns "
                                       "or .tns.gz is read as FROSTT"
                                     : "the file is empty");
        }
        return std::move(file_);
    }

private:
    bool has_line() {
        if (cursor_.done()) {
            block_ = blocks_.next();
            cursor_ = LineCursor(block_);
        }
        return !cursor_.done();
    }

    void finish_line() {
        cursor_.at_comment_or_end();
        take_comment(cursor_, !file_.banner.empty(), file_.comments);
        ++line_;
    }

    bool skip_to_fields() {
        while (has_line() && cursor_.at_comment_or_end()) {
            finish_line();
        }
        return has_line();
    }

    void check_encoding() {
        if (!has_line()) {
            return;
        }
        const std::string_view text = cursor_.rest();
        if (text.substr(0, 3) == "\xEF\xBB\xBF") {
            cursor_ = LineCursor(text.substr(3));
        } else if (text.substr(0, 2) == "\xFF\xFE" || text.substr(0, 2) == "\xFE\xFF" ||
                   LineCursor(text).take_rest_of_line().find('\0') != std::string_view::npos) {
            throw BadLine("the file is UTF-16 or binary, but must be ASCII or UTF-8 text");
        }
    }

    void read_matrix_market() {
        const bool square = parse_banner(cursor_, file_);
        finish_line();
        if (!skip_to_fields()) {
            throw BadLine("the file ends before its size line");
        }
        const uint64_t size_line = line_;
        const int64_t declared = parse_size_line(cursor_, square, file_.format);
        finish_line();
        read_entries();
        if (static_cast<int64_t>(file_.count()) != declared) {
            line_ = size_line;
            throw BadLine(
                fmt::format("declares {} entries, but the file holds {}", declared, file_.count()));
        }
    }

    void read_frostt() {
        if (!skip_to_fields()) {
            return;
        }
        file_.format.rank = cursor_.count_fields() - 1;
        if (file_.format.rank == 0) {
            throw BadLine(fmt::format("{} is one field, but an entry is indices and a value, "
                                      "separated by spaces (a header line must start with #)",
                                      quoted(cursor_.take_field())));
        }
        if (file_.format.rank > SYLVITE_COO_MAX_RANK) {
            throw BadLine(fmt::format("has {} indices, but the limit is {}", file_.format.rank,
                                      SYLVITE_COO_MAX_RANK));
        }
        read_entries();
    }

    void read_entries() {
        OrderedWork<EntryBlock> work(options_.threads,
                                     [this](const EntryBlock &block) { keep(block); });
        while (true) {
            try {
                if (!has_line()) {
                    break;
                }
            } catch (const BadLine &) {
                work.finish();  // Counts the lines before this one.
                throw;
            }
            const size_t start = block_.size() - cursor_.rest().size();
            cursor_ = {};
            work.add([block = std::exchange(block_, {}), start, &format = file_.format] {
                return parse_entries(std::string_view(block).substr(start), format);
            });
        }
        work.finish();
    }

    void keep(const EntryBlock &block) {
        line_ += block.good_lines;
        if (block.fault) {
            throw BadLine(*block.fault);
        }
        const uint64_t blocks = options_.expected_bytes / options_.block_bytes + 1;
        make_room(file_.indices, block.indices.size(), blocks);
        make_room(file_.values, block.value_starts.size(), blocks);
        make_room(file_.value_text, block.values.size(), blocks);
        file_.comments += block.comments;
        file_.indices.insert(file_.indices.end(), block.indices.begin(), block.indices.end());
        for (const uint32_t start : block.value_starts) {
            file_.values.push_back(file_.value_text.size() + start);
        }
        file_.value_text += block.values;
    }

    LineBlocks blocks_;
    ReadOptions options_;
    std::string block_;
    LineCursor cursor_;
    uint64_t line_ = 1;
    SparseFile file_;
};

}  // namespace

SparseFile read_sparse(const std::string &path, ByteSource source, const ReadOptions &options) {
    Reader reader(std::move(source), options);
    try {
        return reader.read();
    } catch (const BadLine &fault) {
        throw FileError(path, fmt::format("line {}", reader.line()), fault.what());
    }
}

}  // namespace sylvite::tool
