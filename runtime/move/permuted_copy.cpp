#include "move/permuted_copy.h"

#include <cstdlib>
#include <utility>

#include "core/blocks.h"
#include "kernels/shuffle.h"

namespace sylvite::internal {
namespace {

using namespace shuffle_forms;

constexpr CopyLoop kOnce = {1, 0, 0};

// From this length on, aligning a run's stores repays the one that it adds.
constexpr int64_t kLongRun = 256;
// Streamed stores should fill most of the lines that they touch, and few should meet plain ones.
constexpr int64_t kShortestStream = 512;
constexpr int64_t kShortestRaggedStream = 2048;
// A transposition comes back to each line of its input, so this many should stay in the cache.
constexpr int64_t kLinesInUse = 256;
constexpr float kCyclesToPlanTable = 600;

float as_float(int64_t count) { return static_cast<float>(count); }

// Puts the input's densest loop from `level` on at `level`.
void promote_densest_input(CopyLoops &loops, int level) {
    int densest = level;
    for (int other = level + 1; other < loops.size(); ++other) {
        const int64_t stride = std::abs(loops[other].from);
        if (stride != 0 && stride < std::abs(loops[densest].from)) {
            densest = other;
        }
    }
    if (densest != level) {
        loops.insert(level, loops.take(densest));
    }
}

void pad(CopyLoops &loops) {
    while (loops.size() < kCopyKernelRank) {
        loops.push_back(kOnce);
    }
}

// The share of `extent` that tiles of `width` cover, with the overlap of the last.
float overlap(int64_t extent, int64_t width) {
    return as_float((extent + width - 1) & -width) / as_float(extent);
}

// Cycles an element for `few` packed rows of `wide` elements, or 0 if no kernel interleaves them.
float interleaving_cycles(int64_t few, int64_t stride, int64_t wide, int size) {
    if (stride != few * size || wide < std::max(16 / size, 2) ||
        std::find(kFew.begin(), kFew.end(), few) == kFew.end()) {
        return 0;
    }
    const int64_t widest = (few > 4 ? 32 : 64) / size;
    const int64_t width = std::min(widest, int64_t{1} << (63 - __builtin_clzll(wide)));
    return ((few == 2 ? 1.5F : 2.0F) * overlap(wide, width) / as_float(width)) +
           (1.0F / as_float(few * wide));
}

}  // namespace

PermutedCopy::PermutedCopy(const Call &call, const CopyNest &nest, const CopyHints &hints)
    : nest_(nest) {
    fold_into_words(nest_, hints.steps);
    const int64_t run_bytes = nest_.loops[0].extent * nest_.size;
    if (nest_.loops[0].extent > 1) {
        choose_for_runs(hints);
    } else if (nest_.bytes() <= 256) {
        method_ = Method::kInLanes;
        pad(nest_.loops);
    } else {
        choose_for_words();
    }
    if (run_bytes < kLineBytes && !streams_ &&
        cycles_ * as_float(hints.repeats) > 2 * kCyclesToPlanTable) {
        consider_table(call, hints);
    }
    find_kernel(call);
    cut_into_blocks();
}

void PermutedCopy::choose_for_runs(const CopyHints &hints) {
    CopyLoops &loops = nest_.loops;
    const int64_t run = loops[0].extent * nest_.size;
    const float runs = as_float(nest_.bytes()) / as_float(run);
    loops[0] = {run, 1, 1};
    nest_.size = 1;
    if (hints.stream) {
        int64_t span = 1;
        uint64_t low_bits = reinterpret_cast<uintptr_t>(nest_.to) | run;
        for (const CopyLoop &loop : loops) {
            span *= loop.to == span ? loop.extent : 1;
            low_bits |= loop.to == 1 ? 0 : loop.to;
        }
        if (low_bits % 16 == 0 && span >= kShortestStream && run >= kLineBytes) {
            method_ = Method::kStream;
        }
        streams_ = method_ == Method::kStream || run >= kShortestRaggedStream;
    }
    if (method_ != Method::kStream && run >= kLongRun) {
        method_ = Method::kLines;
    }
    pad(loops);
    if (run < kLineBytes) {
        promote_densest_input(loops, 2);
    }
    const bool is_pack = run >= 8 && (run & (run - 1)) == 0;
    cycles_ = runs * ((is_pack ? 1 : 2) + as_float(run / 32) + (3 / as_float(loops[1].extent)));
}

void PermutedCopy::choose_for_words() {
    CopyLoops &loops = nest_.loops;
    const int size = nest_.size;
    pad(loops);
    promote_densest_input(loops, 2);
    const CopyLoop groups = loops[1];
    const CopyLoop members = loops[2];
    method_ = Method::kInLanes;
    float each = 0;
    if (groups.to == size && members.from == size) {
        each = interleaving_cycles(groups.extent, members.to, members.extent, size);
        if (each == 0) {
            each = interleaving_cycles(members.extent, groups.from, groups.extent, size);
        }
        int side = largest_square(size);
        while (side > std::min(groups.extent, members.extent)) {
            side /= 2;
        }
        if (each == 0 && side >= kSmallestSquare && kernel_reaches(64, groups.from) &&
            kernel_reaches(64, members.to)) {
            method_ = Method::kSquares;
            each =
                2 * overlap(groups.extent, side) * overlap(members.extent, side) / as_float(side);
        }
    }
    if (each == 0) {
        if (groups.extent < 8 && members.extent > groups.extent) {
            std::swap(loops[1], loops[2]);
        }
        each = 1.2F + (3 / as_float(loops[1].extent));
    }
    cycles_ = each * as_float(nest_.bytes() / size);
}

void PermutedCopy::consider_table(const Call &call, const CopyHints &hints) {
    CopyNest nest = nest_;
    fold_into_words(nest, hints.steps);
    if (nest.size == 8) {
        nest.size = 4;
        nest.loops[0] = {nest.loops[0].extent * 2, 4, 4};
    }
    if (PermutationTable::kernel_for(call, nest.size) == nullptr) {
        return;
    }
    table_.measure(nest);
    CopyNest of_vectors = nest;
    table_.fold_into_vectors(of_vectors);
    CopyLoops &rest = of_vectors.loops;
    const int64_t along = (rest[1].extent + table_.step - 1) / table_.step;
    const float vectors = as_float(nest.bytes() / nest.size / table_.elements * table_.step) /
                          as_float(rest[1].extent) * as_float(along);
    // A vector costs a cycle for each window and this much besides.
    const float besides = 1 + (2 / as_float(along));
    // Where permutes and masked stores are slow, as on a Zen 4, it beats other vector code only if
    // the estimates are far apart.
    const float margin = cycles_ < as_float(nest.bytes() / nest.size) ? 1.7F : 1;
    const float budget =
        (((cycles_ / margin) - (kCyclesToPlanTable / as_float(hints.repeats))) / vectors);
    if (budget < besides + 1 ||
        !table_.plan(nest, static_cast<int>(std::min(budget - besides, 64.0F)))) {
        return;
    }
    promote_densest_input(rest, 2);
    table_steps_ = {table_.step, 1};
    // Vectors that read the same lines should follow each other.
    if (std::abs(rest[2].from) < std::min(kLineBytes, std::abs(rest[1].from)) &&
        (along == 1 || along * table_.windows > kLinesInUse)) {
        std::swap(rest[1], rest[2]);
        table_steps_ = {1, table_.step};
    }
    method_ = Method::kTable;
    cycles_ = vectors * (besides + as_float(table_.windows));
    nest_ = std::move(of_vectors);
}

void PermutedCopy::find_kernel(const Call &call) {
    static constexpr std::array kLaneKernels = {
        &sylvitek_shuffle_lanes_8, &sylvitek_shuffle_lanes_16, &sylvitek_shuffle_lanes_32,
        &sylvitek_shuffle_lanes_64};
    static constexpr std::array kSquares = {
        &sylvitek_shuffle_squares_8, &sylvitek_shuffle_squares_16, &sylvitek_shuffle_squares_32,
        &sylvitek_shuffle_squares_64};
    if (method_ == Method::kTable) {
        code_ = PermutationTable::kernel_for(call, nest_.size);
        return;
    }
    const int width = __builtin_ctz(nest_.size);
    const sylvitek_kernel *record = method_ == Method::kInLanes   ? kLaneKernels[width]
                                    : method_ == Method::kSquares ? kSquares[width]
                                    : method_ == Method::kLines   ? &sylvitek_shuffle_lines
                                    : method_ == Method::kStream  ? &sylvitek_shuffle_stream
                                                                  : &sylvitek_shuffle_runs;
    code_ = &call.code_of(*record);
}

void PermutedCopy::cut_into_blocks() {
    CopyLoops &loops = nest_.loops;
    const bool revisits_lines = (method_ == Method::kInLanes || method_ == Method::kSquares) &&
                                std::abs(loops[2].from) < kLineBytes && loops[2].extent > 1 &&
                                std::abs(loops[1].from) >= kLineBytes;
    bool is_cut =
        loops.size() > kCopyKernelRank || (revisits_lines && loops[1].extent > kLinesInUse);
    const auto widest = [](const CopyLoop &loop) { return std::max(loop.to, std::abs(loop.from)); };
    for (int level = 0; level < kCopyKernelRank; ++level) {
        is_cut |= !kernel_reaches(loops[level].extent, widest(loops[level]));
    }
    for (int level = 0; is_cut && level < loops.size(); ++level) {
        CopyLoop &loop = loops[level];
        int64_t most =
            level < kCopyKernelRank ? kKernelSpan / std::max<int64_t>(widest(loop), 1) : 1;
        if (level == 1 && revisits_lines) {
            most = std::min(most, kLinesInUse);
        }
        tiles_.push_back(tile_of(loop.extent, most));
        loop.extent = tiles_.back().size;
    }
}

void PermutedCopy::run(int64_t to_offset, int64_t from_offset) const {
    if (tiles_.empty()) {
        run_block(nest_.to + to_offset, nest_.from + from_offset);
        return;
    }
    for_each_tile(tiles_, [&](const int64_t *starts) {
        const CopyLoop moved = offsets_at(nest_.loops, starts);
        run_block(nest_.to + to_offset + moved.to, nest_.from + from_offset + moved.from);
    });
}

void PermutedCopy::run_block(char *to, const char *from) const {
    if (method_ == Method::kTable) {
        return table_.run(*code_, nest_, table_steps_, to, from);
    }
    using Buffer = halide_buffer_t *;
    const CopyLoops &loops = nest_.loops;
    const int shift = __builtin_ctz(nest_.size);
    const auto in = [&](int i) { return KernelAxis{loops[i].extent, loops[i].from >> shift}; };
    const auto out = [&](int i) { return KernelAxis{loops[i].extent, loops[i].to >> shift}; };
    KernelBuffer target(to, out(0), out(1), out(2), out(3));
    KernelBuffer source(from, in(0), in(2), in(1), in(3));
    if (method_ == Method::kLines) {
        const auto phase = static_cast<int32_t>(reinterpret_cast<uintptr_t>(to) % kLineBytes);
        reinterpret_cast<int (*)(Buffer, int32_t, bool, Buffer)>(code_->direct)(source, phase,
                                                                                streams_, target);
    } else {
        reinterpret_cast<int (*)(Buffer, Buffer)>(code_->direct)(source, target);
    }
}

}  // namespace sylvite::internal
