// Sums the windows along one axis of a tile.
#pragma once

#include <cstdint>

#include "core/blocks.h"
#include "core/call.h"
#include "core/loop_nest.h"
#include "window/window_nest.h"

namespace sylvite::internal {

// Short sums are f32, or f64 for f64, and added left to right. Long sums are f64.
enum class SumKind : uint8_t { kShort, kLong };

// Short f32 sums of up to this rounding depth are within 1.5e-6.
inline constexpr int64_t kDeepestShortSum = 24;

// kRowLanes in generators/sqsum.h.
inline constexpr int64_t kShortestRow = 16;

// Up to this many elements in packed rows, planning tiles would take longer than the sums.
inline constexpr int64_t kMostUnplannedElements = 1024;

inline sylvite_dtype sum_type(SumKind kind, sylvite_dtype source) {
    return kind == SumKind::kLong || source == SYLVITE_F64 ? SYLVITE_F64 : SYLVITE_F32;
}

struct IndexRange {
    int64_t begin;
    int64_t end;
    [[nodiscard]] int64_t size() const { return end - begin; }
};

// From the first element of the first of these windows to the last of the last.
inline IndexRange elements_under(const WindowAxis &axis, IndexRange outputs) {
    const Window &window = axis.window;
    return {std::max<int64_t>((outputs.begin * window.stride) - window.lead, 0),
            std::min(((outputs.end - 1) * window.stride) - window.lead + window.size,
                     axis.source_extent)};
}

// Kernels do not clip, so this visits the windows inside the axis together and each clipped one
// apart, with a folded nest and their number of terms. `nest` covers the `outputs` of the axis at
// `level`, none of them empty. Its operand 1 is the source, from the first element under them.
void for_each_equal_windows(const LoopNest &nest, int level, const WindowAxis &axis,
                            IndexRange outputs, FunctionRef<void(LoopNest &, int64_t)> visit);

class SumPass {
public:
    SumPass() = default;
    // `along_rows` promises that the axis has unit stride in the source.
    SumPass(Call &call, SumKind kind, sylvite_dtype source, bool square, bool along_rows);

    // Writes the sums to operand 0. The arguments are those of for_each_equal_windows.
    void run(const LoopNest &nest, int level, const WindowAxis &axis, IndexRange outputs) const;

    // Sums `rows` rows of `terms` elements, all of which follow one another, into dense sums.
    void run_on_packed_rows(const char *source, int64_t rows, int64_t terms, char *sums) const;

private:
    using SumKernel = int(halide_buffer_t *, halide_buffer_t *);

    [[nodiscard]] SumKernel *kernel_for(int64_t terms) const;
    void sum_equal_windows(LoopNest &nest, int64_t terms, int64_t term_stride) const;
    void sum_distant_terms(LoopNest &nest, int64_t terms, int64_t term_stride) const;

    SumKernel *any_strides_;
    SumKernel *rows_;  // Or null.
    int source_size_;
    int sum_size_;
};

}  // namespace sylvite::internal
