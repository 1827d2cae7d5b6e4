#include "move/table.h"

#include <cstdlib>

namespace sylvite::internal {
namespace {

using shuffle_forms::kTableBytes;

// Windows further apart than this would overflow a kernel's offsets.
constexpr int64_t kWidestStride = int64_t{1} << 22;

struct Element {
    int32_t to, from;  // In elements.
};

// A vector's elements in the order of their sources, if the input's loops do not overlap.
int list_elements(CopyLoops loops, int size, std::array<Element, kTableBytes> &elements) {
    loops.sort(
        [](const CopyLoop &a, const CopyLoop &b) { return std::abs(a.from) < std::abs(b.from); });
    const int shift = __builtin_ctz(size);
    const auto step_of = [&](const CopyLoop &loop) {
        return Element{static_cast<int32_t>(loop.to >> shift),
                       static_cast<int32_t>(loop.from >> shift)};
    };
    elements[0] = {0, 0};
    for (CopyLoop &loop : loops) {
        if (loop.from < 0) {
            const auto last = static_cast<int32_t>(loop.extent - 1);
            elements[0].to += step_of(loop).to * last;
            elements[0].from += step_of(loop).from * last;
            loop = {loop.extent, -loop.to, -loop.from};
        }
    }
    int count = 1;
    for (const CopyLoop &loop : loops) {
        const Element step = step_of(loop);
        const auto next = static_cast<int>(count * loop.extent);
        for (int i = count; i < next; ++i) {
            elements[i] = {elements[i - count].to + step.to, elements[i - count].from + step.from};
        }
        count = next;
    }
    return count;
}

}  // namespace

void PermutationTable::measure(const CopyNest &nest) {
    int64_t span = nest.size;
    elements = step = 1;
    for (whole_loops = 0; whole_loops < nest.loops.size(); ++whole_loops) {
        const CopyLoop &loop = nest.loops[whole_loops];
        if (std::abs(loop.from) > kWidestStride) {
            return;
        }
        if (span + ((loop.extent - 1) * loop.to) > kTableBytes) {
            step = static_cast<int32_t>(1 + ((kTableBytes - span) / loop.to));
            // As many vectors as before, with the fewest windows.
            const int64_t vectors = (loop.extent + step - 1) / step;
            step = vectors > 4 ? step : static_cast<int32_t>((loop.extent + vectors - 1) / vectors);
            elements *= step;
            return;
        }
        span += (loop.extent - 1) * loop.to;
        elements *= static_cast<int32_t>(loop.extent);
    }
}

bool PermutationTable::plan(const CopyNest &nest, int most_windows) {
    CopyLoops loops = nest.loops;
    loops.truncate(whole_loops);
    if (step > 1) {
        loops.push_back({step, nest.loops[whole_loops].to, nest.loops[whole_loops].from});
    }
    std::array<Element, kTableBytes> listed;
    const int count = list_elements(loops, nest.size, listed);
    const auto lanes = static_cast<uint32_t>(kTableBytes / nest.size);
    most_windows = std::min<int>(most_windows, offsets.size());
    rows[kWindow].fill(UINT8_MAX);
    rows[kSource].fill(0);
    rows[kStored].fill(0);
    // Each element takes its lane in the latest window, or else opens one at the first free lane.
    uint64_t taken = 0;
    int used = 0;
    int32_t offset = 0;
    for (int i = 0; i < count; ++i) {
        auto lane = static_cast<uint32_t>(listed[i].from - offset);
        if (used == 0 || lane >= lanes ||
            ((taken >> lane & 1) != 0 && rows[kWindow][lane] != used - 1)) {
            if (used >= most_windows) {
                return false;
            }
            lane = __builtin_ctzll(~taken);
            offset = listed[i].from - static_cast<int32_t>(lane);
            offsets[used++] = offset;
        }
        taken |= uint64_t{1} << lane;
        rows[kWindow][lane] = static_cast<uint8_t>(used - 1);
        rows[kSource][listed[i].to] = static_cast<uint8_t>(lane);
        rows[kStored][listed[i].to] = 1;
    }
    std::fill(offsets.begin() + used, offsets.end(), offset);
    const auto &counts = shuffle_forms::kWindowCounts;
    windows = *std::lower_bound(counts.begin(), counts.end(), used);
    return true;
}

}  // namespace sylvite::internal
