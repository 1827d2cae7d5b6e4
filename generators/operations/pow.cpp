#include "generators/pow.h"

#include "generators/pow_quick.h"
#include "generators/register/cpu_generator.h"
#include "schedules/cpu/pow.h"

namespace sylvite::generators {
namespace {

using algorithms::Accuracy;
using algorithms::Bases;
using algorithms::PowFunction;

class Pow : public CpuGenerator<Pow> {
public:
    GeneratorParam<PowFunction> function{"function",
                                         PowFunction::kPow,
                                         {{"pow", PowFunction::kPow},
                                          {"powr", PowFunction::kPowr},
                                          {"pown", PowFunction::kPown},
                                          {"rootn", PowFunction::kRootn}}};
    GeneratorParam<Format> format{"format", Format::kF32, algorithms::format_names()};
    GeneratorParam<Accuracy> accuracy{
        "accuracy",
        Accuracy::kDefault,
        {{"default", Accuracy::kDefault}, {"fast", Accuracy::kFast}, {"high", Accuracy::kHigh}}};
    GeneratorParam<Bases> bases{
        "bases",
        Bases::kAll,
        {{"positive", Bases::kPositive}, {"common", Bases::kCommon}, {"all", Bases::kAll}}};
    GeneratorParam<bool> scalar_exponent{"scalar_exponent", false};  // Only y(0) is read.
    GeneratorParam<bool> modest_exponent{"modest_exponent", false};
    Input<AnyBuffer<1>> x{"x"};
    Input<AnyBuffer<1>> y{"y"};
    Output<AnyBuffer<1>> out{"out"};

    void configure() {
        const bool integer = function == PowFunction::kPown || function == PowFunction::kRootn;
        x.set_type(storage_type(format));
        y.set_type(integer ? Int(32) : storage_type(format));
        out.set_type(storage_type(format));
    }

    void generate() {
        const Var i("i");
        const algorithms::Precision precision = {format, accuracy, modest_exponent};
        const Expr exponent = scalar_exponent ? y(0) : y(i);
        const algorithms::PowSteps steps =
            bases == Bases::kAll
                ? algorithms::general_power(get_target(), {function, precision}, i, x(i), exponent)
                : algorithms::quick_power(get_target(), precision, bases, i, x(i), exponent);
        out = steps.out;
        schedules::schedule_pow(steps, arithmetic_type(format), knobs(), get_target());
        start_at_zero(x, y, out);
        scalar_exponent ? prefetch(x, out) : prefetch(x, y, out);
    }
};

// y is 2, 0.5, -1 or 1.
class ShortcutPow : public CpuGenerator<ShortcutPow> {
public:
    GeneratorParam<Format> format{"format", Format::kF32, algorithms::format_names()};
    Input<AnyBuffer<1>> x{"x"};
    Input<bool> is_square{"is_square"};
    Input<bool> is_root{"is_root"};
    Input<bool> is_inverse{"is_inverse"};
    Output<AnyBuffer<1>> out{"out"};

    void configure() {
        x.set_type(storage_type(format));
        out.set_type(storage_type(format));
    }

    void generate() {
        const Var i("i");
        const algorithms::Shortcuts shortcuts = {is_square, is_root, is_inverse};
        out(i) = algorithms::shortcut_power(get_target(), format, shortcuts, x(i));
        start_at_zero(x, out);
        schedules::schedule_shortcuts(out, shortcuts, arithmetic_type(format), knobs(),
                                      get_target());
    }
};

class SettlePow : public CpuGenerator<SettlePow> {
public:
    Input<Buffer<double, 1>> x{"x"};
    Input<Buffer<double, 1>> y{"y"};
    Output<Buffer<double, 1>> out{"out"};

    void generate() {
        const Var i("i");
        out(i) = algorithms::settled_power(get_target(), x(i), y(i));
        start_at_zero(x, y, out);
        schedules::schedule_settling(out, get_target());
    }
};

class ColumnMaxima : public CpuGenerator<ColumnMaxima> {
public:
    GeneratorParam<Type> word{"word", UInt(32)};
    Input<AnyBuffer<2>> words{"words"};
    Output<AnyBuffer<1>> out{"out"};

    void configure() {
        words.set_type(word);
        out.set_type(word);
    }

    void generate() {
        const auto maxima = algorithms::column_maxima(words, words.dim(1).extent());
        out = maxima.out;
        start_at_zero(words, out);
        schedules::schedule_column_maxima(maxima);
    }
};

void add_rows(compile::Table &table) {
    using Parameters = Halide::GeneratorParamsMap;
    auto knobs = compile::with_prefetch(schedules::CpuKnobs{0, 4, 0});
    knobs.baseline.unroll = 1;
    knobs.neon.unroll = 2;
    const auto add = [&](const std::string &name, const Parameters &parameters) {
        table.kernels.push_back(compile::generator_kernel(name, "pow", parameters, knobs));
    };
    // Each tier gives the same bits as the one before it, for more bases and in more time.
    const auto add_tiers = [&](const std::string &name, Parameters parameters) {
        for (const std::string bases : {"positive", "common", "all"}) {
            parameters["bases"] = bases;
            add(name + (bases == "positive" ? "" : "_" + bases), parameters);
        }
    };
    for (const std::string format : {"f16", "bf16", "f32", "f64"}) {
        const std::string suffix = "_" + format;
        for (const std::string function : {"powr", "pown", "rootn"}) {
            add(function + suffix, {{"function", function}, {"format", format}});
        }
        const std::string name = "pow" + suffix;
        table.kernels.push_back(compile::generator_kernel(name + "_shortcut", "shortcut_pow",
                                                          {{"format", format}},
                                                          schedules::CpuKnobs{0, 2, 0}));
        add_tiers(name, {{"format", format}});
        add_tiers(name + "_high", {{"format", format}, {"accuracy", "high"}});
        if (format == "f32" || format == "f64") {
            add_tiers(name + "_scalar", {{"format", format}, {"scalar_exponent", "true"}});
            add_tiers(
                name + "_modest",
                {{"format", format}, {"scalar_exponent", "true"}, {"modest_exponent", "true"}});
        }
    }
    add("pow_f32_fast", {{"accuracy", "fast"}, {"bases", "positive"}});
    add("pow_f32_fast_all", {{"accuracy", "fast"}, {"bases", "all"}});
    table.kernels.push_back(compile::generator_kernel("settle_pow", "settle_pow"));
    for (const std::string bits : {"16", "32"}) {
        table.kernels.push_back(compile::generator_kernel("column_maxima_u" + bits, "column_maxima",
                                                          {{"word", "uint" + bits}}));
    }
    table.settings.push_back(compile::default_grain("pow"));
}

const compile::Rows rows(add_rows);

}  // namespace
}  // namespace sylvite::generators

HALIDE_REGISTER_GENERATOR(sylvite::generators::Pow, pow)
HALIDE_REGISTER_GENERATOR(sylvite::generators::ShortcutPow, shortcut_pow)
HALIDE_REGISTER_GENERATOR(sylvite::generators::SettlePow, settle_pow)
HALIDE_REGISTER_GENERATOR(sylvite::generators::ColumnMaxima, column_maxima)
