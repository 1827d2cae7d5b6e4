// bf16(normalize(a + b)) over rows of 768 floats in one pass, built from Sylvite's algorithms.
#include <Halide.h>

#include "generators/normalize.h"
#include "generators/sqsum.h"
#include "schedules/cpu/sqsum.h"

namespace {

using namespace sylvite::algorithms;
using Halide::Buffer;

constexpr int kWidth = 768;

// The sum as Sylvite's sums take it: (unused, place in the row, row, unused).
Func rows_of_sum(const Func &a, const Func &b) {
    const Var i, k, row, q;
    Func sum("sum");
    sum(i, k, row, q) = a(k, row) + b(k, row);
    return sum;
}

// The library's own stages, so the result has the bits of its separate calls.
class FusedCpu : public Halide::Generator<FusedCpu> {
public:
    Input<Buffer<float, 2>> a{"a"}, b{"b"};
    Output<Buffer<uint16_t, 2>> out{"out"};

    void generate() {
        const Target cpu = get_target();
        const Var k("k"), row("row");
        Func sum = rows_of_sum(a, b);
        RowSum squares = row_sum(long_sum_terms(cpu, Format::kF32, true), sum, kWidth);
        Func factor("factor");
        factor(row) = normalize_factor(squares.out(0, row, 0), Expr(1e-12), kEpsMaxNorm, Float(32));
        out(k, row) = f32_to_bf16(cpu, sum(0, k, row, 0) * factor(row));

        // A row's sum stays in the L1 cache between its two uses.
        const int lanes = natural_vector_size<uint16_t>();
        out.bound(k, 0, kWidth).vectorize(k, lanes);
        sum.compute_at(out, row)
            .reorder_storage(sum.args()[1], sum.args()[0])
            .vectorize(sum.args()[1], lanes);
        factor.compute_at(out, row);
        squares.out.compute_at(out, row);
        sylvite::schedules::schedule_row_sum(squares);
    }
};

// A workgroup takes a row. Sums are in f32 and results leave in pairs, because f64 and 16-bit
// storage are optional in Vulkan.
class FusedVulkan : public Halide::Generator<FusedVulkan> {
public:
    Input<Buffer<float, 2>> a{"a"}, b{"b"};
    Output<Buffer<uint32_t, 2>> out{"out"};

    void generate() {
        constexpr int kThreads = 32;
        const Target gpu = get_target();
        const Var thread("thread"), k("k"), row("row"), q("q"), pair("pair");
        const Func sum = rows_of_sum(a, b);
        Func strided("strided"), partials("partials"), factor("factor");
        strided(thread, k, row, q) = sum(0, (k * kThreads) + thread, row, q);
        ShortSum squares =
            short_sum(short_sum_terms(gpu, Format::kF32, true), strided, kWidth / kThreads);
        partials(thread, k, row, q) = squares.out(k, row, q);
        ShortSum total = short_sum(short_sum_terms(gpu, Format::kF32, false), partials, kThreads);
        factor(row) = normalize_factor(total.out(0, row, 0), 1e-12F, kEpsMaxNorm, Float(32));
        const auto rounded = [&](const Expr &place) {
            return bf16_in_top_half(gpu, sum(0, place, row, 0) * factor(row),
                                    Halide::Internal::const_false());
        };
        out(pair, row) = (rounded(pair * 2) >> 16) | (rounded((pair * 2) + 1) & u32(0xFFFF0000));

        out.bound(pair, 0, kWidth / 2)
            .split(pair, pair, thread, kThreads)
            .reorder(pair, thread, row)
            .unroll(pair)
            .gpu_threads(thread)
            .gpu_blocks(row);
        squares.out.compute_at(out, row).gpu_threads(squares.i);
        squares.running.update().unroll(squares.k);
        total.running.update().unroll(total.k);
        factor.compute_at(out, thread);
    }
};

}  // namespace

HALIDE_REGISTER_GENERATOR(FusedCpu, fused_cpu)
HALIDE_REGISTER_GENERATOR(FusedVulkan, fused_vulkan)
