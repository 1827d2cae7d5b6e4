#include "sparse/read.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "io/file_error.h"
#include "platform/system.h"
#include "sparse/decimal.h"
#include "sparse/entry_lines.h"
#include "sparse/frostt.h"
#include "sparse/matrix_market.h"
#include "sparse/ordered_work.h"

namespace sylvite::tool {
namespace {

// Grows an array ahead of appending one of about `blocks` similar blocks to it. Huge pages are for
// text that the writer reads out of order, where small ones miss the TLB at every entry.
template <class Array>
void make_room(Array &array, size_t appended, uint64_t blocks, bool huge_pages = false) {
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
    if (huge_pages && std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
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

    // Frees what has been read, and returns how many entries that was.
    size_t discard() { return std::exchange(file_, {}).count(); }

    SparseFile read() {
        check_encoding();
        while (has_line() && LineCursor(cursor_).take_field().empty()) {
            finish_line();
        }
        if (!has_line()) {
            line_ = 1;
            throw BadLine("the file is empty");
        }
        refuse_banner_with_odd_spaces(cursor_);
        if (is_banner(cursor_)) {
            read_matrix_market();
        } else if (options_.may_be_frostt) {
            read_frostt();
        } else {
            throw BadLine("has no %%MatrixMarket banner, and only a file named .tns or .tns.gz is "
                          "read as FROSTT");
        }
        return std::move(file_);
    }

private:
    bool has_line() {
        if (cursor_.done()) {
            blocks_.next(block_);
            cursor_ = LineCursor(block_);
        }
        return !cursor_.done();
    }

    void finish_line() {
        cursor_.at_comment_or_end();
        take_comment(cursor_, file_.format.matrix_market, file_.comments);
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
        const LineCursor size_line = cursor_;
        try {
            declared_ = parse_size_line(cursor_, square, file_.format);
        } catch (const BadLine &fault) {
            throw BadLine(fault.what() + odd_space_hint(size_line.fields()));
        }
        declaring_line_ = line_;
        finish_line();
        read_entries();
    }

    FieldLine take_field_line() {
        if (!skip_to_fields()) {
            return {};
        }
        FieldLine line{line_, cursor_.count_fields(), std::string(cursor_.fields())};
        cursor_ = LineCursor(cursor_.rest().substr(line.text.size()));
        line.text += '\n';
        finish_line();
        return line;
    }

    void read_frostt() {
        if (!skip_to_fields()) {
            return;
        }
        file_.header_place = file_.comments.size();
        const FieldLine first = take_field_line();
        const FieldLine second = take_field_line();
        declared_ =
            parse_frostt_start(first, second, skip_to_fields() ? cursor_.count_fields() : 0, file_);
        declaring_line_ = first.number;
        if (!file_.format.extents.empty()) {
            read_entries();
            return;
        }
        const uint64_t next_line = line_;
        for (const FieldLine *line : {&first, &second}) {
            EntryBlock parsed;
            parse_entries(line->text, file_.format, parsed);
            line_ = line->number;
            keep(parsed);
        }
        line_ = next_line;
        read_entries();
        refuse_if_ambiguous(first, second, file_.count());
    }

    void read_entries() {
        struct Piece {
            std::string text;
            EntryBlock parsed;
        };
        work_in_order<Piece>(
            options_.threads,
            [this](Piece &piece) {
                if (cursor_.done()) {
                    blocks_.next(piece.text);
                } else {
                    piece.text = std::exchange(cursor_, {}).rest();
                }
                return !piece.text.empty();
            },
            [this](Piece &piece) { parse_entries(piece.text, file_.format, piece.parsed); },
            [this](const Piece &piece) { keep(piece.parsed); });
        if (declared_ && static_cast<int64_t>(file_.count()) != *declared_) {
            refuse_count("");
        }
    }

    [[noreturn]] void refuse_count(const char *qualifier) const {
        throw BadEarlierLine(declaring_line_,
                             fmt::format("declares {} entries, but the file holds {}{}", *declared_,
                                         qualifier, file_.count()));
    }

    void keep(const EntryBlock &block) {
        // A small excess is worth counting. A large one might fill the memory first.
        constexpr int64_t kMostExcess = int64_t{1} << 20;
        line_ += block.good_lines;
        if (block.fault) {
            throw BadLine(*block.fault);
        }
        if (declared_ && static_cast<int64_t>(file_.count()) - kMostExcess > *declared_) {
            refuse_count("at least ");
        }
        // With a margin, since growing at the end would copy everything.
        const uint64_t blocks = options_.expected_bytes / options_.block_bytes * 17 / 16 + 1;
        make_room(file_.index_words, block.index_words.size(), blocks);
        make_room(file_.values, block.values.size(), blocks);
        make_room(file_.value_text, block.value_text.text().size(), blocks, /*huge_pages=*/true);
        file_.comments += block.comments;
        file_.index_words.insert(file_.index_words.end(), block.index_words.begin(),
                                 block.index_words.end());
        const auto added =
            file_.values.insert(file_.values.end(), block.values.begin(), block.values.end());
        std::for_each(added, file_.values.end(),
                      [offset = file_.value_text.size()](uint64_t &value) {
                          value += value < kPacked ? offset : 0;
                      });
        file_.value_text += block.value_text.text();
    }

    LineBlocks blocks_;
    ReadOptions options_;
    std::string block_;
    LineCursor cursor_;
    uint64_t line_ = 1;
    std::optional<int64_t> declared_;  // The number of entries.
    uint64_t declaring_line_ = 0;
    SparseFile file_;
};

}  // namespace

SparseFile read_sparse(const std::string &path, ByteSource source, const ReadOptions &options) {
    Reader reader(std::move(source), options);
    try {
        return reader.read();
    } catch (const BadEarlierLine &fault) {
        throw FileError(path, fmt::format("line {}", fault.number), fault.what());
    } catch (const BadLine &fault) {
        throw FileError(path, fmt::format("line {}", reader.line()), fault.what());
    } catch (const std::bad_alloc &) {
        const size_t entries = reader.discard();
        throw FileError(path, fmt::format("line {}", reader.line()),
                        fmt::format("out of memory after {} entries; sort holds the whole file in "
                                    "memory, decompressed if it is gzip",
                                    entries));
    }
}

}  // namespace sylvite::tool
