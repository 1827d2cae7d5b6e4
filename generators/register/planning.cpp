// The knobs by which the runtime cuts an operation into tiles and shares it among threads. Each row
// is a pipeline that only writes its knobs out, so profiles, variants, cross builds and the tuner
// treat them exactly as they treat kernels.
#include <Halide.h>

namespace sylvite::generators {
namespace {

using Halide::Buffer;
using Halide::GeneratorParam;

void write_out(Halide::GeneratorOutput<Buffer<int32_t, 1>> &out,
               const std::vector<Halide::Expr> &values) {
    const Halide::Var i("i");
    out(i) = mux(i, values);
    out.dim(0).set_bounds(0, static_cast<int>(values.size()));
}

class Grain : public Halide::Generator<Grain> {
public:
    GeneratorParam<int> grain_bytes{"grain_bytes", 0};
    Output<Buffer<int32_t, 1>> out{"out"};

    void generate() { write_out(out, {grain_bytes}); }
};

// In the order of TileSizes in runtime/core/call.h.
class Tiles : public Halide::Generator<Tiles> {
public:
    GeneratorParam<int> tile_bytes{"tile_bytes", 0};
    GeneratorParam<int> band_bytes{"band_bytes", 0};
    Output<Buffer<int32_t, 1>> out{"out"};

    void generate() { write_out(out, {tile_bytes, band_bytes}); }
};

}  // namespace
}  // namespace sylvite::generators

HALIDE_REGISTER_GENERATOR(sylvite::generators::Grain, grain)
HALIDE_REGISTER_GENERATOR(sylvite::generators::Tiles, tiles)
