// bf16(normalize(a + b)) over rows of 768 floats in one pass, built from Sylvite's algorithms.
#include <Halide.h>

#include <sylvite/gen/algorithms.hpp>
#include <sylvite/gen/schedules.hpp>

namespace {

namespace gen = sylvite::gen;
using gen::Format;
using Halide::Buffer;

constexpr int kWidth = 768;

// The library's own stages, so the result has the bits of its separate calls.
class FusedCpu : public Halide::Generator<FusedCpu> {
public:
    Input<Buffer<float, 2>> a{"a"}, b{"b"};
    Output<Buffer<uint16_t, 2>> out{"out"};

    void generate() {
        const Target cpu = get_target();
        const Var k("k"), row("row");
        Func sum("sum"), factor("factor");
        sum(k, row) = a(k, row) + b(k, row);
        gen::RowSums squares(cpu, Format::kF32, sum, kWidth);
        factor(row) = gen::normalize_factor(squares(row), Float(32));
        out(k, row) = gen::to_bf16(cpu, Format::kF32, sum(k, row) * factor(row));

        // A row's sum stays in the L1 cache between its two uses.
        out.bound(k, 0, kWidth);
        gen::schedule_elementwise(out, cpu, Float(32));
        gen::schedule_elementwise(sum.compute_at(out, row), cpu, Float(32));
        factor.compute_at(out, row);
        gen::schedule_row_sums(squares, {out, row});
        gen::prefetch_ahead(get_pipeline(), {"a", "b", "out"});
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
        const Var thread("thread"), k("k"), row("row"), pair("pair");
        Func sum("sum"), partial("partial"), factor("factor");
        sum(k, row) = a(k, row) + b(k, row);
        std::vector<Expr> own(kWidth / kThreads), partials(kThreads);
        for (int i = 0; i < kWidth / kThreads; ++i) {
            own[i] = sum((i * kThreads) + thread, row);
        }
        partial(thread, row) = gen::window_sum(gpu, Format::kF32, own);
        for (int i = 0; i < kThreads; ++i) {
            partials[i] = partial(i, row);
        }
        factor(row) = gen::normalize_factor(
            gen::window_sum(gpu, Format::kF32, partials, gen::Terms::kValues), Float(32));
        out(pair, row) = gen::to_bf16_pair(gpu, sum(pair * 2, row) * factor(row),
                                           sum((pair * 2) + 1, row) * factor(row));

        out.bound(pair, 0, kWidth / 2)
            .split(pair, pair, thread, kThreads)
            .reorder(pair, thread, row)
            .unroll(pair)
            .gpu_threads(thread)
            .gpu_blocks(row);
        partial.compute_at(out, row).gpu_threads(thread);
        factor.compute_at(out, thread);
    }
};

// The first of the separate calls that the fused pipeline is timed beside.
class AddVulkan : public Halide::Generator<AddVulkan> {
public:
    Input<Buffer<float, 2>> a{"a"}, b{"b"};
    Output<Buffer<float, 2>> out{"out"};

    void generate() {
        const Var thread("thread"), k("k"), row("row");
        out(k, row) = a(k, row) + b(k, row);
        out.bound(k, 0, kWidth)
            .split(k, k, thread, 128)
            .reorder(k, thread, row)
            .unroll(k)
            .gpu_threads(thread)
            .gpu_blocks(row);
    }
};

}  // namespace

HALIDE_REGISTER_GENERATOR(FusedCpu, fused_cpu)
HALIDE_REGISTER_GENERATOR(FusedVulkan, fused_vulkan)
HALIDE_REGISTER_GENERATOR(AddVulkan, add_vulkan)
