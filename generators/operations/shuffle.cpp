#include "schedules/cpu/shuffle.h"

#include "generators/register/cpu_generator.h"
#include "generators/shuffle.h"
#include "generators/shuffle_forms.h"
#include "schedules/cpu/streaming.h"

namespace sylvite::generators {
namespace {

using namespace shuffle_forms;

class ShuffleRuns : public CpuGenerator<ShuffleRuns> {
public:
    Input<Buffer<uint8_t, 4>> x{"x"};
    Output<Buffer<uint8_t, 4>> out{"out"};

    void generate() {
        algorithms::Shuffle shuffle = algorithms::shuffle(x);
        out = shuffle.out;
        start_at_zero(x, out);
        schedules::schedule_shuffle_runs(shuffle, knobs(), get_target());
        prefetch(out);
    }
};

class ShuffleLines : public CpuGenerator<ShuffleLines> {
public:
    Input<Buffer<uint8_t, 4>> x{"x"};
    Input<int32_t> phase{"phase"};
    Input<bool> stream{"stream"};
    Output<Buffer<uint8_t, 4>> out{"out"};

    void generate() {
        const int width = std::max(vector_lanes(knobs(), get_target(), UInt(8)), 64);
        algorithms::ShuffleInLines shuffle = algorithms::shuffle_in_lines(x, phase, width);
        out = shuffle.out;
        start_at_zero(x, out);
        schedules::schedule_shuffle_lines(shuffle);
        prefetch(x, out);
        schedules::stream_stores(get_pipeline(), out, stream, get_target());
    }
};

class ShuffleStream : public CpuGenerator<ShuffleStream> {
public:
    Input<Buffer<uint8_t, 4>> x{"x"};
    Output<Buffer<uint8_t, 4>> out{"out"};

    void generate() {
        algorithms::Shuffle shuffle = algorithms::shuffle(x);
        out = shuffle.out;
        start_at_zero(x, out);
        schedules::schedule_shuffle_stream(shuffle);
        prefetch(x);
        schedules::stream_stores(get_pipeline(), out, Halide::Internal::const_true(), get_target());
    }
};

class ShuffleSquares : public Mover<ShuffleSquares> {
public:
    Input<AnyBuffer<4>> x{"x"};
    Output<AnyBuffer<4>> out{"out"};

    void generate() {
        std::vector<int> sides;
        for (int side = largest_square(bits / 8); side >= kSmallestSquare; side /= 2) {
            sides.push_back(side);
        }
        algorithms::ShuffleInSquares shuffle = algorithms::shuffle_in_squares(x, sides);
        out = shuffle.whole.out;
        allow_any_strides(x, out);
        x.dim(1).set_stride(1);
        out.dim(1).set_stride(1);
        schedules::schedule_shuffle_squares(shuffle);
    }
};

class ShuffleLanes : public Mover<ShuffleLanes> {
public:
    Input<AnyBuffer<4>> x{"x"};
    Output<AnyBuffer<4>> out{"out"};

    void generate() {
        algorithms::Shuffle shuffle = algorithms::shuffle(x);
        out = shuffle.out;
        start_at_zero(x, out);
        // Squares have a kernel of their own.
        schedules::schedule_shuffle_lanes(shuffle, Halide::ImageParam(x), knobs(), get_target(),
                                          {});
        prefetch(x, out);
    }
};

class ShuffleBlocks : public Mover<ShuffleBlocks> {
public:
    Input<AnyBuffer<1>> x{"x"};
    Input<Buffer<int32_t, 2>> plan{"plan"};
    Input<int32_t> members{"members"};
    Output<AnyBuffer<3>> out{"out"};

    void generate() {
        const std::array<Var, 3> at = {Var("lane"), Var("block"), Var("pixel")};
        const auto is_chosen = [&](const algorithms::BlockedShuffle &form) {
            // The last part always holds; saying so removes the loop over blocks.
            return plan.dim(1).extent() == form.groups && out.dim(0).extent() == form.lanes &&
                   out.dim(1).extent() <= form.groups;
        };
        std::vector<algorithms::BlockedShuffle> forms;
        for (const int groups : kFew) {
            for (const int lanes : kPacks) {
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
    for (const char *generator : {"shuffle_runs", "shuffle_lines", "shuffle_stream"}) {
        add(generator, "");
    }
    for (const char *generator : {"shuffle_lanes", "shuffle_squares", "shuffle_blocks"}) {
        const std::string name = generator;
        add(name, "8");
        if (name == "shuffle_lanes") {
            table.kernels.back().extension = compile::Extension::kVbmi;
        }
        add(name, "16");
        add(name, "32");
        if (name == "shuffle_lanes" || name == "shuffle_squares") {
            add(name, "64");
        }
    }
    table.settings.push_back(compile::default_grain("shuffle"));
}

const compile::Rows rows(add_rows);

}  // namespace
}  // namespace sylvite::generators

HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleRuns, shuffle_runs)
HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleLanes, shuffle_lanes)
HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleBlocks, shuffle_blocks)
HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleLines, shuffle_lines)
HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleStream, shuffle_stream)
HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleSquares, shuffle_squares)
