#include "move/table.h"

#include <cstdlib>

#include "core/kernel.h"
#include "kernels/shuffle_table.h"

namespace sylvite::internal {
namespace {

using shuffle_forms::kTableBytes;

// Windows further apart than this would overflow a kernel's offsets.
constexpr int64_t kWidestStride = int64_t{1} << 22;

using Element = PermutationTable::Element;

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

const sylvitek_code *PermutationTable::kernel_for(const Call &call, int size) {
    const sylvitek_kernel &kernel = size == 1   ? sylvitek_shuffle_table_8
                                    : size == 2 ? sylvitek_shuffle_table_16
                                                : sylvitek_shuffle_table_32;
    const sylvitek_code &code = call.code_of(kernel);
    // Bytes need the extension's permute.
    return code.run != nullptr && (size != 1 || &code == &kernel.extended) ? &code : nullptr;
}

void PermutationTable::fold_into_vectors(CopyNest &nest) const {
    CopyLoops rest = {{kTableBytes / nest.size, nest.size, nest.size}};
    for (int level = whole_loops; level < nest.loops.size(); ++level) {
        rest.push_back(nest.loops[level]);
    }
    while (rest.size() < kCopyKernelRank) {
        rest.push_back({1, 0, 0});
    }
    nest.loops = rest;
}

void PermutationTable::run(const sylvitek_code &code, const CopyNest &nest,
                           const std::array<int32_t, 2> &steps, char *to, const char *from) const {
    using Buffer = halide_buffer_t *;
    const CopyLoops &loops = nest.loops;
    const int shift = __builtin_ctz(nest.size);
    const auto in = [&](int i) { return KernelAxis{loops[i].extent, loops[i].from >> shift}; };
    const auto out = [&](int i) { return KernelAxis{loops[i].extent, loops[i].to >> shift}; };
    reinterpret_cast<int (*)(Buffer, Buffer, Buffer, int32_t, int32_t, int32_t, Buffer)>(
        code.direct)(
        KernelBuffer(from, in(0), in(1), in(2), in(3)),
        KernelBuffer(rows.data(), KernelAxis{kTableBytes, 1}, KernelAxis{kRows, kTableBytes}),
        dense_buffer(offsets.data(), offsets.size()), windows, steps[0], steps[1],
        KernelBuffer(to, out(0), out(1), out(2), out(3)));
}

CopyLoops PermutationTable::loops_in_vector(const CopyNest &nest) const {
    CopyLoops loops = nest.loops;
    loops.truncate(whole_loops);
    if (step > 1) {
        loops.push_back({step, nest.loops[whole_loops].to, nest.loops[whole_loops].from});
    }
    return loops;
}

bool PermutationTable::plan(const CopyNest &nest, int most_windows) {
    std::array<Element, kTableBytes> listed;
    const int count = list_elements(loops_in_vector(nest), nest.size, listed);
    return plan(listed.data(), count, nest.size, most_windows);
}

void PermutationTable::store_zero(int lane) {
    const auto *unused = std::find(rows[kWindow].begin(), rows[kWindow].end(), UINT8_MAX);
    rows[kSource][lane] = static_cast<uint8_t>(unused - rows[kWindow].begin());
    rows[kStored][lane] = 1;
}

bool PermutationTable::plan(const Element *listed, int count, int size, int most_windows) {
    const auto lanes = static_cast<uint32_t>(kTableBytes / size);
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
