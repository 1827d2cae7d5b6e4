#include "window/sum_pass.h"

#include <algorithm>
#include <array>

#include "core/packing.h"
#include "core/scratch.h"
#include "kernels/sqsum.h"

namespace sylvite::internal {
namespace {

using Row = const Kernel<int(halide_buffer_t *, halide_buffer_t *)> *;

struct Methods {
    Row short_sums;
    Row columns;
    Row rows;
};

// By float_index().
constexpr std::array<Methods, 4> kSquaring = {{
    {&kernels::sqsum_short_f16, &kernels::sqsum_columns_f16, &kernels::sqsum_rows_f16},
    {&kernels::sqsum_short_bf16, &kernels::sqsum_columns_bf16, &kernels::sqsum_rows_bf16},
    {&kernels::sqsum_short_f32, &kernels::sqsum_columns_f32, &kernels::sqsum_rows_f32},
    {&kernels::sqsum_short_f64, &kernels::sqsum_columns_f64, &kernels::sqsum_rows_f64},
}};
constexpr std::array<Methods, 4> kAdding = {{
    {&kernels::sum_short_f16, &kernels::sum_columns_f16, &kernels::sum_rows_f16},
    {&kernels::sum_short_bf16, &kernels::sum_columns_bf16, &kernels::sum_rows_bf16},
    {&kernels::sum_short_f32, &kernels::sum_columns_f32, &kernels::sum_rows_f32},
    {&kernels::sum_short_f64, &kernels::sum_columns_f64, &kernels::sum_rows_f64},
}};

// Kernels vectorise loop 0, so a very short one gives way to the longest.
void lead_with_a_long_loop(Loops &loops) {
    if (loops.size() > 1 && loops[0].extent < 4) {
        std::swap(loops[0],
                  *std::max_element(loops.begin(), loops.end(), [](const Loop &a, const Loop &b) {
                      return a.extent < b.extent;
                  }));
    }
}

// Where windows slide along whole rows that follow one another in every operand, the unclipped ones
// of all rows make one long loop. Those that straddle two rows give wrong results, in places that
// the clipped windows then overwrite.
bool slides_across_rows(const LoopNest &nest, int level, const WindowAxis &axis,
                        IndexRange outputs) {
    const Window &window = axis.window;
    return level == 0 && nest.loops.size() > 1 && window.stride == 1 && window.lead >= 0 &&
           window.lead < window.size && window.size <= axis.source_extent / 4 &&
           outputs.size() == axis.source_extent && nest.loops[0].stride[0] > 0 &&
           continues(nest.loops[0], nest.loops[1]);
}

LoopNest across_rows(LoopNest nest, const Window &window) {
    const int64_t rows = nest.loops.take(1).extent;
    Loop &row = nest.loops[0];
    row.extent = (row.extent * rows) - (window.size - 1);
    nest.origin = advanced(nest.origin, row, window.lead);
    nest.origin[1] -= window.lead * row.stride[1];
    fold(nest);
    return nest;
}

}  // namespace

void for_each_equal_windows(const LoopNest &nest, int level, const WindowAxis &axis,
                            IndexRange outputs, FunctionRef<void(LoopNest &, int64_t)> visit) {
    const Window &window = axis.window;
    const Loop &loop = nest.loops[level];
    const int64_t first_element = elements_under(axis, outputs).begin;
    const bool unclipped_done = slides_across_rows(nest, level, axis, outputs);
    if (unclipped_done) {
        LoopNest all_rows = across_rows(nest, window);
        visit(all_rows, window.size);
    }
    for (int64_t output = outputs.begin; output < outputs.end;) {
        const IndexRange held = elements_under(axis, {output, output + 1});
        int64_t alike = 1;
        if (held.size() == window.size && output + 1 < outputs.end) {
            alike = std::min(((axis.source_extent - held.end) / window.stride) + 1,
                             outputs.end - output);
        }
        if (unclipped_done && held.size() == window.size) {
            output += alike;
            continue;
        }
        LoopNest part = nest;
        part.origin = advanced(nest.origin, loop, output - outputs.begin);
        part.origin[1] = nest.origin[1] + ((held.begin - first_element) * loop.stride[1]);
        part.loops[level].extent = alike;
        part.loops[level].stride[1] *= window.stride;
        fold(part);
        lead_with_a_long_loop(part.loops);
        visit(part, held.size());
        output += alike;
    }
}

SumPass::SumPass(Call &call, SumKind kind, sylvite_dtype source, bool square, bool along_rows)
    : source_size_(dtype_info(source).size), sum_size_(dtype_info(sum_type(kind, source)).size) {
    const Methods &methods = (square ? kSquaring : kAdding)[float_index(source)];
    any_strides_ = call.choose(kind == SumKind::kShort ? *methods.short_sums : *methods.columns);
    rows_ = kind == SumKind::kLong && along_rows ? call.choose(*methods.rows) : nullptr;
}

void SumPass::run(const LoopNest &nest, int level, const WindowAxis &axis,
                  IndexRange outputs) const {
    for_each_equal_windows(nest, level, axis, outputs, [&](LoopNest &part, int64_t terms) {
        sum_equal_windows(part, terms, nest.loops[level].stride[1]);
    });
}

void SumPass::run_on_packed_rows(const char *source, int64_t rows, int64_t terms,
                                 char *sums) const {
    constexpr KernelAxis kUnit = {1, 0};
    kernel_for(terms)(
        KernelBuffer(source, KernelAxis{rows, terms}, KernelAxis{terms, 1}, kUnit, kUnit),
        KernelBuffer(sums, KernelAxis{rows, 1}, kUnit, kUnit));
}

SumPass::SumKernel *SumPass::kernel_for(int64_t terms) const {
    return rows_ != nullptr && terms >= kShortestRow ? rows_ : any_strides_;
}

void SumPass::sum_equal_windows(LoopNest &nest, int64_t terms, int64_t term_stride) const {
    if (!kernel_reaches(terms, term_stride)) {
        sum_distant_terms(nest, terms, term_stride);
        return;
    }
    SumKernel *const kernel = kernel_for(terms);
    for_each_block(nest, 3, [&](const Block &block) {
        kernel(block.windows(1, source_size_, terms, term_stride), block.volume(0, sum_size_));
    });
}

// Terms further apart than a kernel can address are first packed, a few outputs at a time.
void SumPass::sum_distant_terms(LoopNest &nest, int64_t terms, int64_t term_stride) const {
    constexpr int64_t kOutputs = 256;
    constexpr KernelAxis kUnit = {1, 0};
    const int64_t row_bytes = kOutputs * source_size_;
    const Scratch packed(terms * row_bytes);
    for_each_block(nest, 1, [&](const Block &block) {
        const Loop &line = block.loops[0];
        for (int64_t first = 0; first < line.extent; first += kOutputs) {
            const Pointers at = advanced(block.origin, line, first);
            const int64_t count = std::min(kOutputs, line.extent - first);
            for (int64_t term = 0; term < terms; ++term) {
                copy_strided(packed.data() + (term * row_bytes), source_size_,
                             at[1] + (term * term_stride), line.stride[1], count, source_size_);
            }
            any_strides_(KernelBuffer(packed.data(), KernelAxis{count, 1},
                                      KernelAxis{terms, kOutputs}, kUnit, kUnit),
                         KernelBuffer(at[0], KernelAxis{count, block.axis(0, 0, sum_size_).stride},
                                      kUnit, kUnit));
        }
    });
}

}  // namespace sylvite::internal
