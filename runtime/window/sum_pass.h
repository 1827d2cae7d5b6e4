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

inline sylvite_dtype sum_type(SumKind kind, sylvite_dtype source) {
    return kind == SumKind::kLong || source == SYLVITE_F64 ? SYLVITE_F64 : SYLVITE_F32;
}

struct IndexRange {
    int64_t begin;
    int64_t end;
    [[nodiscard]] int64_t size() const { return end - begin; }
};

class SumPass {
public:
    SumPass() = default;
    // `along_rows` promises that the axis has unit stride in the source.
    SumPass(Call &call, SumKind kind, sylvite_dtype source, bool square, bool along_rows);

    // Operand 0 of `nest` receives the sums `outputs` of the axis at `level`, none of them empty.
    // Operand 1 is the source, from the first element that those windows hold.
    void run(const LoopNest &nest, int level, const Window &window, int64_t source_extent,
             IndexRange outputs) const;

private:
    using SumKernel = int(halide_buffer_t *, halide_buffer_t *);

    void sum_equal_windows(LoopNest &nest, int64_t terms, int64_t term_stride) const;
    void sum_distant_terms(LoopNest &nest, int64_t terms, int64_t term_stride) const;

    SumKernel *any_strides_;
    SumKernel *rows_;  // Or null.
    int source_size_;
    int sum_size_;
};

}  // namespace sylvite::internal
