#include "move/packer.h"

#include <algorithm>
#include <cstdlib>

#include "core/blocks.h"
#include "move/lattice.h"

namespace sylvite::internal {
namespace {

// Fewer do not repay planning a table, and longer runs are better copied whole.
constexpr int64_t kFewestForTable = 256;
constexpr int64_t kLongestRunForTable = 256;
// A lattice with fewer elements is mostly its start.
constexpr int64_t kFewestInLattice = 32;

// Calls visit(to, from) for each iteration of the loops from `first` on.
void for_each_origin(const CopyNest &nest, int first,
                     FunctionRef<void(char *, const char *)> visit) {
    Tiles tiles;
    for (const CopyLoop &loop : nest.loops) {
        tiles.push_back({loop.extent, tiles.size() < first ? loop.extent : 1});
    }
    for_each_tile(tiles, [&](const int64_t *starts) {
        const CopyLoop moved = offsets_at(nest.loops, starts);
        visit(nest.to + moved.to, nest.from + moved.from);
    });
}

// The output's densest loop, with the input's; or with the longest, if those two are short.
void copy_by_lattices(CopyNest &nest) {
    CopyLoops &loops = nest.loops;
    while (loops.size() < 2) {
        loops.push_back({1, 0, 0});
    }
    int second = 1;
    int longest = 1;
    for (int level = 2; level < loops.size(); ++level) {
        const int64_t stride = std::abs(loops[level].from);
        second = stride != 0 && stride < std::abs(loops[second].from) ? level : second;
        longest = loops[level].extent > loops[longest].extent ? level : longest;
    }
    std::swap(loops[1],
              loops[loops[0].extent * loops[second].extent < kFewestInLattice ? longest : second]);
    for_each_origin(nest, 2, [&](char *to, const char *from) {
        copy_lattice({to, loops[0].to, loops[1].to},
                     {const_cast<char *>(from), loops[0].from, loops[1].from}, loops[0].extent,
                     loops[1].extent, nest.size);
    });
}

}  // namespace

void Packer::copy(const Call &call, CopyNest &nest) {
    fold(nest);
    if (nest.bytes() < kFewestForTable * nest.size || !copy_by_table(call, nest)) {
        copy_by_lattices(nest);
    }
}

bool Packer::copy_by_table(const Call &call, CopyNest nest) {
    const CopyLoop first = nest.loops[0];
    const bool is_run = first.to == nest.size && first.from == nest.size;
    const int words = nest.size == 8 ? 2 : 1;
    const sylvitek_code *code = PermutationTable::kernel_for(call, nest.size / words);
    if (code == nullptr || (is_run && first.extent * nest.size > kLongestRunForTable)) {
        return false;
    }
    if (words == 2) {
        nest.size = 4;
        nest.loops.push_back({2, 4, 4});
        fold(nest);
    }
    table_.measure(nest);
    // A window costs about what an element does in a lattice, and a vector two windows more.
    if (!has_table_for(nest, (table_.elements / words) - 2)) {
        return false;
    }
    table_.fold_into_vectors(nest);
    for (int level = 1; level < kCopyKernelRank; ++level) {
        const CopyLoop &loop = nest.loops[level];
        if (!kernel_reaches(loop.extent, std::max(loop.to, std::abs(loop.from)))) {
            return false;
        }
    }
    // The kernel's innermost loop should be long.
    std::array<int32_t, 2> steps = {table_.step, 1};
    if (nest.loops[2].extent * table_.step > nest.loops[1].extent &&
        nest.loops[1].extent <= 2 * table_.step) {
        std::swap(nest.loops[1], nest.loops[2]);
        std::swap(steps[0], steps[1]);
    }
    for_each_origin(nest, kCopyKernelRank,
                    [&](char *to, const char *from) { table_.run(*code, nest, steps, to, from); });
    return true;
}

bool Packer::has_table_for(const CopyNest &nest, int most_windows) {
    const CopyLoops pattern = table_.loops_in_vector(nest);
    const auto same = [](const CopyLoop &a, const CopyLoop &b) {
        return a.extent == b.extent && a.to == b.to && a.from == b.from;
    };
    if (size_ != nest.size ||
        !std::equal(pattern.begin(), pattern.end(), pattern_.begin(), pattern_.end(), same)) {
        pattern_ = pattern;
        size_ = nest.size;
        has_table_ = most_windows > 0 && table_.plan(nest, most_windows);
    }
    return has_table_;
}

}  // namespace sylvite::internal
