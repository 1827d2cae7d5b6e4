#include "window/sum_pass.h"

#include <algorithm>
#include <array>

#include "core/arithmetic.h"
#include "core/blocks.h"
#include "families/invocation.h"
#include "families/rows.h"
#include "families/sum_order.h"
#include "kernels/plain_sums.h"
#include "move/lattice.h"

namespace sylvite::internal {
namespace {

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
           window.lead < window.size && window.size <= axis.loop.extent / 4 &&
           outputs.size() == axis.loop.extent && nest.loops[0].stride[0] > 0 &&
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

class Chains {
public:
    Chains(const Site &site, const sylvitek_stage &stage, int64_t terms, int64_t term_stride)
        : site_(site), stage_(stage), terms_(terms), term_stride_(term_stride),
          source_size_(dtype_info(stage.ports[0].type).size),
          sum_size_(dtype_info(stage.ports[1].type).size) {}

    void add(LoopNest &nest) const {
        if (!kernel_reaches(terms_, term_stride_)) {
            return for_each_block(nest, 1, [&](const Block &block) { add_distant_terms(block); });
        }
        for_each_block(nest, 3, [&](const Block &block) {
            run(block.windows(1, source_size_, terms_, term_stride_), block.volume(0, sum_size_));
        });
    }

private:
    void run(halide_buffer_t *windows, halide_buffer_t *sums) const {
        Invocation invocation(stage_, &site_.scalars, site_.hints);
        invocation.set_port(0, windows);
        invocation.set_port(1, sums);
        invocation.run(site_.call, *stage_.chain);
    }

    // Terms further apart than a kernel can address are first packed, a few sums at a time.
    void add_distant_terms(const Block &block) const {
        constexpr int64_t kSums = 256;
        constexpr KernelAxis kUnit = {1, 0};
        const int64_t row_bytes = kSums * source_size_;
        const Scratch packed(terms_ * row_bytes);
        const Loop &line = block.loops[0];
        for (int64_t first = 0; first < line.extent; first += kSums) {
            const Pointers at = advanced(block.origin, line, first);
            const int64_t count = std::min(kSums, line.extent - first);
            copy_lattice({packed.data(), source_size_, row_bytes},
                         {at[1], line.stride[1], term_stride_}, count, terms_, source_size_);
            run(KernelBuffer(packed.data(), KernelAxis{count, 1}, KernelAxis{terms_, kSums}, kUnit,
                             kUnit),
                KernelBuffer(at[0], KernelAxis{count, block.axis(0, 0, sum_size_).stride}, kUnit,
                             kUnit));
        }
    }

    const Site &site_;
    const sylvitek_stage &stage_;
    int64_t terms_, term_stride_;
    int source_size_, sum_size_;
};

void add_chains(const Site &site, const sylvitek_stage &stage, LoopNest &nest, int64_t terms,
                int64_t term_stride) {
    const Chains chains(site, stage, terms, term_stride);
    if (!site.may_share) {
        return chains.add(nest);
    }
    for_each_slice(site.call, nest, terms * dtype_info(stage.ports[0].type).size,
                   [&](LoopNest &slice) { chains.add(slice); });
}

// The terms are laid out densely with zeros around them, so that every level is one flat pass.
// Spans that straddle two rows are worked out too, and never read.
void add_by_ladder(const Site &site, const sylvitek_stage &stage, const LoopNest &nest, int level,
                   const WindowAxis &axis, IndexRange sums) {
    const Window &window = axis.window;
    const sylvitek_stage &plain = *sylvitek_plain_sum(stage.ports[1].type);
    const int64_t size = dtype_info(stage.ports[1].type).size;
    const int64_t length = ((sums.size() - 1) * window.stride) + window.size;
    const IndexRange held = axis.elements_under(sums);
    LoopNest terms = nest;
    LoopNest totals = nest;
    int64_t bytes = size;
    for (int own = 0; own < nest.loops.size(); ++own) {
        terms.loops[own].stride[0] = totals.loops[own].stride[1] = bytes;
        bytes = saturating_product(bytes, own == level ? length : nest.loops[own].extent);
    }
    const int64_t step = terms.loops[level].stride[0];
    int digits = 0;
    for (int64_t rest = window.size; rest != 0; rest /= kLadderBase) {
        digits += rest % kLadderBase != 0 ? 1 : 0;
    }
    // Two levels of spans, and the sum of each digit's. The gaps keep them in different cache sets.
    const int64_t pitch = round_up(std::min(bytes, INT64_MAX / 2), 4096) + (5 * Room::kAlignment);
    char *spans = site.workspace.spare.for_bytes(saturating_product(2 + digits, pitch));
    char *longer = spans + pitch;
    char *digit_sums = totals.origin[1] = longer + pitch;

    if (held.size() < length) {
        std::memset(spans, 0, bytes);
    }
    terms.origin[0] = spans + ((held.begin + window.lead - (sums.begin * window.stride)) * step);
    terms.loops[level].extent = held.size();
    fold(terms);
    add_chains(site, stage, terms, 1, 0);

    // Adds `count` spans from `skipped` terms on, wherever `reach` terms fit.
    int64_t span = 1;
    const auto add_spans = [&](char *to, int64_t skipped, int64_t count, int64_t reach) {
        LoopNest flat = {{{(bytes - ((reach - 1) * step)) / size, {size, size}}},
                         {to, spans + (skipped * step)}};
        add_chains(site, plain, flat, count, span * step);
    };
    for (; span <= window.size; span *= kLadderBase) {
        if (const int64_t digit = window.size / span % kLadderBase) {
            add_spans(digit_sums, window.size % span, digit, window.size);
            digit_sums += pitch;
        }
        if (span * kLadderBase <= window.size) {
            add_spans(longer, 0, kLadderBase, span * kLadderBase);
            std::swap(spans, longer);
        }
    }
    totals.loops[level].stride[1] *= window.stride;
    fold(totals);
    add_chains(site, plain, totals, digits, pitch);
}

// Each window is a row, as along axes.
void add_by_tree(const Site &site, sylvitek_stage stage, const LoopNest &nest, int64_t terms,
                 int64_t term_stride) {
    const std::array<sylvitek_port, 2> ports = {{{1, stage.ports[0].type, SYLVITEK_ELEMENT, 0, 0},
                                                 {0, stage.ports[1].type, SYLVITEK_ELEMENT, 0, 0}}};
    stage.ports = ports.data();
    const Origins origins = {nest.origin, {ports[1].type, ports[0].type}, 0};
    const Loops elements = {{terms, {0, term_stride}}};
    Rows(site.call, origins, elements, nest.loops, 1, dtype_info(ports[0].type).size)
        .reduce_into_operand(site, stage);
}

}  // namespace

void for_each_equal_windows(const LoopNest &nest, int level, const WindowAxis &axis,
                            IndexRange outputs, FunctionRef<void(LoopNest &, int64_t)> visit) {
    const Window &window = axis.window;
    const Loop &loop = nest.loops[level];
    const int64_t first_element = axis.elements_under(outputs).begin;
    const bool unclipped_done = slides_across_rows(nest, level, axis, outputs);
    if (unclipped_done) {
        LoopNest all_rows = across_rows(nest, window);
        visit(all_rows, window.size);
    }
    for (int64_t output = outputs.begin; output < outputs.end;) {
        const IndexRange held = axis.elements_under({output, output + 1});
        int64_t alike = 1;
        if (held.size() == window.size && output + 1 < outputs.end) {
            alike =
                std::min(((axis.loop.extent - held.end) / window.stride) + 1, outputs.end - output);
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

void sum_along_axis(const Site &site, const sylvitek_stage &stage, bool as_chain,
                    const LoopNest &nest, int level, const WindowAxis &axis, IndexRange sums) {
    if (!as_chain && climbs_ladder(axis.window.size, axis.window.stride)) {
        return add_by_ladder(site, stage, nest, level, axis, sums);
    }
    const int64_t term_stride = nest.loops[level].stride[1];
    for_each_equal_windows(nest, level, axis, sums, [&](LoopNest &part, int64_t terms) {
        if (as_chain) {
            add_chains(site, stage, part, terms, term_stride);
        } else {
            add_by_tree(site, stage, part, terms, term_stride);
        }
    });
}

}  // namespace sylvite::internal
