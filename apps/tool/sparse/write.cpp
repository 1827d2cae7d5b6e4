#include "sparse/write.h"

#include <algorithm>
#include <utility>

#include "io/progress.h"
#include "sparse/entry_lines.h"
#include "sparse/gzip.h"
#include "sparse/matrix_market.h"
#include "sparse/ordered_work.h"

namespace sylvite::tool {

void write_sparse(const SparseFile &file, bool compress, int threads, const ByteSink &sink) {
    constexpr size_t kEntriesInBlock = 32768;
    const auto encode = [compress](std::string text) {
        return compress ? gzip_members(text) : std::move(text);
    };
    const size_t blocks = (file.count() + kEntriesInBlock - 1) / kEntriesInBlock;
    Progress progress("writing", blocks);
    sink(encode(file.banner + file.comments +
                (file.format.is_matrix_market() ? format_size_line(file) : "")));
    OrderedWork<std::string> work(threads, [&](const std::string &bytes) {
        sink(bytes);
        progress.advance(1);
    });
    for (size_t begin = 0; begin < file.count(); begin += kEntriesInBlock) {
        work.add([&, begin] {
            return encode(
                format_entries(file, begin, std::min(begin + kEntriesInBlock, file.count())));
        });
    }
    work.finish();
}

}  // namespace sylvite::tool
