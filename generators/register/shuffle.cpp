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

}  // namespace
}  // namespace sylvite::generators

HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleRuns, shuffle_runs)
HALIDE_REGISTER_GENERATOR(sylvite::generators::ShuffleLanes, shuffle_lanes)
