// The kernels of runtime/move/table.h. They are a unit of their own, as staging needs them and no
// other shuffle.
#include "generators/register/cpu_generator.h"
#include "generators/shuffle.h"
#include "generators/shuffle_forms.h"
#include "schedules/cpu/shuffle.h"

namespace sylvite::generators {
namespace {

using namespace shuffle_forms;

class ShuffleTable : public Mover<ShuffleTable> {
public:
    Input<AnyBuffer<4>> x{"x"};
    Input<Buffer<uint8_t, 2>> table{"table"};
    Input<Buffer<int32_t, 1>> offsets{"offsets"};
    Input<int32_t> windows{"windows"};
    Input<int32_t> inner_step{"inner_step"};
    Input<int32_t> outer_step{"outer_step"};
    Output<AnyBuffer<4>> out{"out"};

    void generate() {
        const int lanes = kTableBytes * 8 / bits;
        const bool has_masks = get_target().has_feature(
            bits == 8 ? Halide::Target::AVX512_Cannonlake : Halide::Target::AVX512_Skylake);
        std::vector<int> counts(kWindowCounts.begin(), kWindowCounts.end());
        if (!has_masks) {
            counts = {counts.back()};
        }
        algorithms::ShuffleByTable shuffle = algorithms::shuffle_by_table(
            has_masks ? get_target() : Halide::Target(), x, table, offsets,
            has_masks ? Expr(windows) : Expr(counts[0]), {inner_step, outer_step}, counts, lanes);
        out = shuffle.out;
        start_at_zero(x, table, offsets, out);
        table.dim(1).set_stride(kTableBytes);
        schedules::schedule_shuffle_table(shuffle, lanes, has_masks);
    }
};

const compile::Rows rows([](compile::Table &table) {
    for (const std::string bits : {"8", "16", "32"}) {
        compile::CpuKernel kernel = compile::generator_kernel(
            "shuffle_table_" + bits, "shuffle_table", {{"bits", bits}}, compile::with_prefetch());
        kernel.typed = false;
        kernel.only_for = {"avx512"};
        kernel.extension = bits == "8" ? compile::Extension::kVbmi : compile::Extension::kNone;
        table.kernels.push_back(kernel);
    }
});

}  // namespace
}  // namespace sylvite::generators

HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleTable, shuffle_table)
