#include "generators/bf16.h"

#include "generators/register/cpu_generator.h"
#include "schedules/cpu/elementwise.h"

namespace sylvite::generators {
namespace {

class ToBf16 : public CpuGenerator<ToBf16> {
public:
    GeneratorParam<Format> format{"format", Format::kF32, algorithms::format_names()};
    Input<AnyBuffer<1>> x{"x"};
    Input<bool> truncate{"truncate"};
    Input<bool> flush{"flush"};
    Output<Buffer<uint16_t, 1>> out{"out"};

    void configure() { x.set_type(storage_type(format)); }

    void generate() {
        const Var i("i");
        out(i) = algorithms::to_bf16(get_target(), format, x(i), {truncate, flush});
        start_at_zero(x, out);
        schedules::schedule_elementwise(out, Float(32), knobs(), get_target());
        schedules::specialize_flags(Func(out), {truncate, flush});
        prefetch(out);
    }
};

class AddToBf16 : public CpuGenerator<AddToBf16> {
public:
    Input<Buffer<float, 1>> x{"x"};
    Input<Buffer<float, 1>> add{"add"};
    Input<bool> truncate{"truncate"};
    Input<bool> flush{"flush"};
    Output<Buffer<uint16_t, 1>> out{"out"};

    void generate() {
        const Var i("i");
        out(i) = algorithms::add_to_bf16(get_target(), x(i), add(i), {truncate, flush});
        start_at_zero(x, add, out);
        schedules::schedule_elementwise(out, Float(32), knobs(), get_target());
        schedules::specialize_flags(Func(out), {truncate, flush});
        prefetch(out);
    }
};

class FromBf16 : public CpuGenerator<FromBf16> {
public:
    Input<Buffer<uint16_t, 1>> x{"x"};
    Output<Buffer<float, 1>> out{"out"};

    void generate() {
        const Var i("i");
        out(i) = algorithms::bf16_to_f32(x(i));
        start_at_zero(x, out);
        schedules::schedule_elementwise(out, Float(32), knobs(), get_target());
        prefetch(out);
    }
};

void add_rows(compile::Table &table) {
    const auto knobs = compile::with_prefetch(schedules::CpuKnobs{0, 4, 0});
    for (const std::string format : {"f16", "f32", "f64"}) {
        table.kernels.push_back(
            compile::generator_kernel("to_bf16_" + format, "to_bf16", {{"format", format}}, knobs));
        table.kernels.back().moves_bits_only = format != "f64";
    }
    table.kernels.push_back(compile::generator_kernel("add_to_bf16", "add_to_bf16", {}, knobs));
    table.kernels.push_back(compile::generator_kernel("from_bf16", "from_bf16", {}, knobs));
    table.kernels.back().moves_bits_only = true;
    for (const char *operation : {"to_bf16", "add_to_bf16", "from_bf16"}) {
        table.settings.push_back(compile::default_grain(operation));
    }
}

const compile::Rows rows(add_rows);

}  // namespace
}  // namespace sylvite::generators

HALIDE_REGISTER_GENERATOR(sylvite::generators::ToBf16, to_bf16)
HALIDE_REGISTER_GENERATOR(sylvite::generators::AddToBf16, add_to_bf16)
HALIDE_REGISTER_GENERATOR(sylvite::generators::FromBf16, from_bf16)
