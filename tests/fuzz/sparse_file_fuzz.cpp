#include <cmath>
#include <cstdlib>
#include <string>

#include "io/file_error.h"
#include "sparse/decimal.h"
#include "sparse/read.h"
#include "sparse/sort.h"
#include "sparse/write.h"

using namespace sylvite::tool;

namespace {

void require(bool holds) {
    if (!holds) {
        std::abort();
    }
}

struct Outcome {
    bool sorted;
    std::string text;  // The sorted file, or the message.
};

Outcome sort_text(std::string_view text, size_t block_bytes, bool coalesce) {
    const auto source = [&](char *buffer, size_t size) {
        const size_t count = text.copy(buffer, size);
        text.remove_prefix(count);
        return count;
    };
    ReadOptions options;
    options.may_be_frostt = true;
    options.block_bytes = block_bytes;
    SparseFile file;
    try {
        file = read_sparse("input", source, options);
    } catch (const FileError &error) {
        return {false, error.what()};
    }
    sort_entries(file, {{}, coalesce}, nullptr);
    std::string written;
    write_sparse(file, /*compress=*/false, 1, [&](std::string_view bytes) { written += bytes; });
    return {true, written};
}

// If the text is a number, the C library reads its plain spelling as the same one.
void check_number(std::string text) {
    std::string plain(text.size() + kMostGrowth, '\0');
    const char *const end = write_plain_number(text, plain.data());
    if (end == nullptr) {
        return;
    }
    require(end <= plain.data() + plain.size());
    if (const uint64_t packed = pack_number(text, /*integers_only=*/false)) {
        std::string unpacked(kLongestUnpacked, '\0');
        unpacked.resize(unpack_number(packed, unpacked.data()) - unpacked.data());
        require(unpacked.size() <= kLongestUnpacked && unpacked == plain.c_str());
    }
    if (const size_t fortran = text.find_first_of("dD"); fortran != std::string::npos) {
        text[fortran] = 'e';
    }
    const long double before = std::strtold(text.c_str(), nullptr);
    const long double after = std::strtold(plain.c_str(), nullptr);
    require(before == after || (std::isnan(before) && std::isnan(after)));
}

}  // namespace

// Any bytes are refused with a FileError, or sort to a file that sorting again leaves unchanged.
// Where the blocks happen to end makes no difference to either.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const std::string_view text(reinterpret_cast<const char *>(data), size);
    check_number(std::string(text));
    const bool coalesce = size % 2 == 0;
    const Outcome whole = sort_text(text, size + 1, coalesce);
    require(sort_text(text, 1 + size % 7, coalesce).text == whole.text);
    require(!whole.sorted || sort_text(whole.text, 64, coalesce).text == whole.text);
    return 0;
}
