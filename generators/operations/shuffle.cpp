#include "schedules/cpu/shuffle.h"

#include "generators/register/cpu_generator.h"
#include "generators/shuffle.h"

namespace sylvite::generators {
namespace {

class ShuffleRuns : public CpuGenerator<ShuffleRuns> {
public:
    Input<Buffer<uint8_t, 4>> x{"x"};
    Output<Buffer<uint8_t, 4>> out{"out"};

    void generate() {
        algorithms::Shuffle shuffle = algorithms::shuffle(x);
        out = shuffle.out;
        start_at_zero(x, out);
        schedules::schedule_shuffle_runs(shuffle, knobs(), get_target());
        prefetch(x, out);
    }
};

class ShuffleLanes : public CpuGenerator<ShuffleLanes> {
public:
    GeneratorParam<int> bits{"bits", 32};
    Input<AnyBuffer<4>> x{"x"};
    Output<AnyBuffer<4>> out{"out"};

    void configure() {
        x.set_type(UInt(bits));
        out.set_type(UInt(bits));
    }

    void generate() {
        algorithms::Shuffle shuffle = algorithms::shuffle(x);
        out = shuffle.out;
        start_at_zero(x, out);
        schedules::schedule_shuffle_lanes(shuffle, Halide::ImageParam(x), knobs(), get_target());
        prefetch(out);
    }
};

class ShuffleBlocks : public CpuGenerator<ShuffleBlocks> {
public:
    GeneratorParam<int> bits{"bits", 32};
    Input<AnyBuffer<1>> x{"x"};
    Input<Buffer<int32_t, 2>> plan{"plan"};
    Input<int32_t> members{"members"};
    Output<AnyBuffer<3>> out{"out"};

    void configure() {
        x.set_type(UInt(bits));
        out.set_type(UInt(bits));
    }

    void generate() {
        const std::array<Var, 3> at = {Var("lane"), Var("block"), Var("pixel")};
        const auto is_chosen = [&](const algorithms::BlockedShuffle &form) {
            // The last part always holds; saying so removes the loop over blocks.
            return plan.dim(1).extent() == form.groups && out.dim(0).extent() == form.lanes &&
                   out.dim(1).extent() <= form.groups;
        };
        // runtime/ops/blocked_shuffle.cpp has the same lists.
        std::vector<algorithms::BlockedShuffle> forms;
        for (const int groups : {2, 3, 4, 8}) {
            for (const int lanes : {4, 8, 16}) {
                forms.push_back(algorithms::blocked_shuffle(x, plan, members, groups, lanes, at));
            }
        }
        Expr value = cast(UInt(bits), 0);
        for (auto form = forms.rbegin(); form != forms.rend(); ++form) {
            value = select(is_chosen(*form), form->value, value);
        }
        out(at[0], at[1], at[2]) = value;
        start_at_zero(x, plan, out);
        plan.dim(1).set_stride(3);
        for (algorithms::BlockedShuffle &form : forms) {
            schedules::schedule_blocked_shuffle(form, out, is_chosen(form));
        }
        prefetch(out);
    }
};

void add_rows(compile::Table &table) {
    const auto add = [&](const std::string &generator, const std::string &bits) {
        compile::CpuKernel kernel =
            bits.empty()
                ? compile::generator_kernel(generator, generator)
                : compile::generator_kernel(generator + "_" + bits, generator, {{"bits", bits}});
        kernel.knobs = compile::with_prefetch();
        kernel.moves_bits_only = bits != "64";
        table.kernels.push_back(kernel);
    };
    add("shuffle_runs", "");
    add("shuffle_lanes", "8");
    table.kernels.back().extension = compile::Extension::kVbmi;
    for (const char *bits : {"16", "32", "64"}) {
        add("shuffle_lanes", bits);
    }
    for (const char *bits : {"8", "16", "32"}) {
        add("shuffle_blocks", bits);
    }
    table.settings.push_back(compile::default_grain("shuffle"));
}

const compile::Rows rows(add_rows);

}  // namespace
}  // namespace sylvite::generators

HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleRuns, shuffle_runs)
HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleLanes, shuffle_lanes)
HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleBlocks, shuffle_blocks)
