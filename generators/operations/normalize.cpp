#include "schedules/cpu/normalize.h"

#include "generators/lrn.h"
#include "generators/normalize.h"
#include "generators/register/cpu_generator.h"
#include "schedules/cpu/elementwise.h"
#include "schedules/cpu/sqsum.h"

namespace sylvite::generators {
namespace {

class NormalizeFactor : public CpuGenerator<NormalizeFactor> {
public:
    GeneratorParam<Format> format{"format", Format::kF32, algorithms::format_names()};
    Input<Buffer<double, 1>> sum{"sum"};
    Input<double> eps{"eps"};
    Input<int32_t> eps_mode{"eps_mode"};
    Output<AnyBuffer<1>> out{"out"};

    void configure() { out.set_type(arithmetic_type(format)); }

    void generate() {
        const Var i("i");
        out(i) = algorithms::normalize_factor(sum(i), eps, eps_mode, arithmetic_type(format));
        start_at_zero(sum, out);
        schedules::schedule_normalize_factor(out, knobs(), get_target());
    }
};

class Rescale : public CpuGenerator<Rescale> {
public:
    GeneratorParam<Format> format{"format", Format::kF32, algorithms::format_names()};
    Input<AnyBuffer<2>> x{"x"};
    Input<AnyBuffer<2>> factor{"factor"};
    Input<AnyBuffer<2>> scale{"scale"};
    Input<int32_t> x_ahead{"x_ahead"};
    Input<int32_t> out_ahead{"out_ahead"};
    Output<AnyBuffer<2>> out{"out"};

    void configure() {
        x.set_type(storage_type(format));
        factor.set_type(arithmetic_type(format));
        scale.set_type(arithmetic_type(format));
        out.set_type(storage_type(format));
    }

    void generate() {
        using Halide::ImageParam;
        const Var i("i");
        const Var row("row");
        out(i, row) =
            algorithms::rescale(get_target(), format, x(i, row), factor(i, row), scale(i, row));
        allow_any_strides(x, factor, scale, out);
        schedules::schedule_rescale(out, ImageParam(x), ImageParam(factor), ImageParam(scale),
                                    knobs(), get_target());
        prefetch_by({{name_of(x), x_ahead}, {name_of(out), out_ahead}});
    }
};

class LrnBase : public CpuGenerator<LrnBase> {
public:
    GeneratorParam<Format> format{"format", Format::kF32, algorithms::format_names()};
    Input<AnyBuffer<1>> sum{"sum"};
    Input<double> gain{"gain"};
    Input<double> k{"k"};
    Output<AnyBuffer<1>> out{"out"};

    void configure() {
        sum.set_type(arithmetic_type(format));
        out.set_type(arithmetic_type(format));
    }

    void generate() {
        const Var i("i");
        const Halide::Type type = arithmetic_type(format);
        out(i) = algorithms::lrn_base(sum(i), cast(type, gain), cast(type, k));
        start_at_zero(sum, out);
        schedules::schedule_elementwise(out, type, knobs(), get_target());
    }
};

class LrnThreeQuarters : public CpuGenerator<LrnThreeQuarters> {
public:
    GeneratorParam<Format> format{"format", Format::kF32, algorithms::format_names()};
    Input<AnyBuffer<2>> x{"x"};
    Input<Buffer<float, 2>> sum{"sum"};
    Input<float> gain{"gain"};
    Input<float> k{"k"};
    Output<AnyBuffer<2>> out{"out"};

    void configure() {
        x.set_type(storage_type(format));
        out.set_type(storage_type(format));
    }

    void generate() {
        const Var i("i");
        const Var row("row");
        out(i, row) = algorithms::lrn_three_quarters(get_target(), format, x(i, row),
                                                     algorithms::lrn_base(sum(i, row), gain, k));
        allow_any_strides(x, sum, out);
        const Expr dense =
            x.dim(0).stride() == 1 && sum.dim(0).stride() == 1 && out.dim(0).stride() == 1;
        schedules::schedule_rows(out, dense, Float(32), knobs(), get_target());
        prefetch(out);
    }
};

class LrnFused : public CpuGenerator<LrnFused> {
public:
    GeneratorParam<Format> format{"format", Format::kF32, algorithms::format_names()};
    Input<AnyBuffer<4>> windows{"windows"};
    Input<AnyBuffer<3>> centres{"centres"};
    Input<float> gain{"gain"};
    Input<float> k{"k"};
    Output<AnyBuffer<3>> out{"out"};

    void configure() {
        windows.set_type(storage_type(format));
        centres.set_type(storage_type(format));
        out.set_type(storage_type(format));
    }

    void generate() {
        algorithms::ShortSum lrn = algorithms::lrn_along_one_axis(
            get_target(), format, windows, windows.dim(1).extent(), centres, gain, k);
        out = lrn.out;
        allow_any_strides(windows, centres, out);
        schedules::schedule_short_sum(lrn, Halide::ImageParam(windows),
                                      centres.dim(0).stride() == 1, {{5}, {}}, knobs(),
                                      get_target());
        prefetch(centres, out);
    }
};

void add_rows(compile::Table &table) {
    compile::KnobsByVariant paired;
    paired.neon.vector_bytes = 32;
    for (const std::string format : {"f16", "bf16", "f32", "f64"}) {
        const auto add = [&](const std::string &generator, const compile::KnobsByVariant &knobs) {
            table.kernels.push_back(compile::generator_kernel(generator + "_" + format, generator,
                                                              {{"format", format}}, knobs));
        };
        auto knobs = compile::with_prefetch(paired);
        if (format != "f64") {
            add("lrn_three_quarters", knobs);
            auto fused = knobs;
            fused.baseline.unroll = fused.avx512.unroll = fused.neon.unroll = 2;
            fused.avx2.unroll = 4;
            add("lrn_fused", fused);
        }
        if (format == "f32" || format == "f64") {
            knobs.avx2.unroll = 2;
            add("normalize_factor", {});
            add("lrn_base", paired);
        }
        add("rescale", knobs);
    }
    table.settings = {compile::default_grain("normalize"), compile::default_tiles("normalize"),
                      compile::default_grain("lrn"), compile::default_tiles("lrn")};
}

const compile::Rows rows(add_rows);

}  // namespace
}  // namespace sylvite::generators

HALIDE_REGISTER_GENERATOR(sylvite::generators::NormalizeFactor, normalize_factor)
HALIDE_REGISTER_GENERATOR(sylvite::generators::Rescale, rescale)
HALIDE_REGISTER_GENERATOR(sylvite::generators::LrnBase, lrn_base)
HALIDE_REGISTER_GENERATOR(sylvite::generators::LrnThreeQuarters, lrn_three_quarters)
HALIDE_REGISTER_GENERATOR(sylvite::generators::LrnFused, lrn_fused)
