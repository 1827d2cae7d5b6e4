#include "sparse/write.h"

#include <algorithm>

#include "io/progress.h"
#include "sparse/entry_lines.h"
#include "sparse/frostt.h"
#include "sparse/gzip.h"
#include "sparse/matrix_market.h"
#include "sparse/ordered_work.h"

namespace sylvite::tool {
namespace {

struct Piece {
    size_t begin = 0;
    Appender lines;
    std::string compressed;
};

std::string format_start(const SparseFile &file) {
    if (file.format.matrix_market) {
        return file.banner + file.comments + format_size_line(file);
    }
    return std::string(file.comments).insert(file.header_place, format_frostt_header(file));
}

}  // namespace

void write_sparse(const SparseFile &file, bool compress, int threads, const ByteSink &sink) {
    constexpr size_t kEntriesInPiece = 16384;
    Progress progress("writing", (file.count() + kEntriesInPiece - 1) / kEntriesInPiece);
    sink(compress ? gzip_members(format_start(file)) : format_start(file));
    size_t next = 0;
    work_in_order<Piece>(
        threads,
        [&](Piece &piece) {
            piece.begin = next;
            next += kEntriesInPiece;
            return piece.begin < file.count();
        },
        [&](Piece &piece) {
            format_entries(file, piece.begin, std::min(piece.begin + kEntriesInPiece, file.count()),
                           piece.lines);
            if (compress) {
                piece.compressed = gzip_members(piece.lines.text());
            }
        },
        [&](const Piece &piece) {
            sink(compress ? std::string_view(piece.compressed) : piece.lines.text());
            progress.advance(1);
        });
}

}  // namespace sylvite::tool
