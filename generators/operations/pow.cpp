// pow's rows in the table of kernels. runtime/ops/pow_run.cpp takes a run through them.
#include "generators/pow.h"

#include <string>

#include "generators/compile/table.h"
#include "generators/device/pow.h"
#include "generators/pow_quick.h"
#include "generators/pow_shortcuts.h"
#include "generators/vulkan/compile.h"
#include "schedules/cpu/mostly.h"
#include "schedules/cpu/pow.h"
#include "schedules/cpu/prefetch.h"
#include "schedules/vulkan/workgroups.h"

namespace sylvite::algorithms {
namespace {

using compile::CpuKnobs;
using compile::CpuPipeline;
using Halide::ImageParam;

ImageParam dense_run(Type type, const std::string &name) {
    ImageParam run(type, 1, name);
    run.dim(0).set_min(0);
    return run;
}

Expr as_byte(const Expr &unfinished) {
    return select(unfinished, Expr(kUnfinished), Expr(uint8_t{0}));
}

CpuPipeline finish(const Func &out, const std::vector<Halide::Argument> &inputs,
                   const std::vector<std::string> &streamed, const CpuKnobs &knobs) {
    schedules::PrefetchDistances distances;
    out.output_buffers()[0].dim(0).set_min(0);
    for (const Halide::OutputImageParam &buffer : out.output_buffers()) {
        if (buffer.type().bits() > 8) {
            distances[buffer.name()] = knobs.prefetch_bytes;
        }
    }
    for (const std::string &name : streamed) {
        distances[name] = knobs.prefetch_bytes;
    }
    const Halide::Pipeline pipeline(out);
    if (knobs.prefetch_bytes != 0) {
        schedules::prefetch_ahead(pipeline, distances);
    }
    return {pipeline, inputs};
}

// Takes (x, y, out, unfinished), without the last if it finishes every element. Of a small exponent
// it reads only y(0).
CpuPipeline tier(const Target &target, const CpuKnobs &knobs, const PowKind &kind, Bases bases) {
    const Precision &precision = kind.precision;
    const Type stored = storage_type(precision.format);
    const ImageParam x = dense_run(stored, "x");
    const ImageParam y = dense_run(takes_integer(kind.function) ? Halide::Int(32) : stored, "y");
    PowSteps steps;
    const Var &i = steps.i;
    const Expr exponent = precision.small_exponent ? y(0) : y(i);
    const PowResult result = bases == Bases::kAll
                                 ? general_power(target, kind, x(i), exponent, &steps)
                                 : quick_power(target, precision, bases, x(i), exponent, &steps);
    if (bases == Bases::kAll && precision.accuracy != Accuracy::kHigh) {
        steps.out(i) = result.value;
    } else {
        steps.out(i) = {result.value, as_byte(result.unfinished)};
    }
    schedules::schedule_pow(steps, arithmetic_type(precision.format), knobs, target);
    return finish(steps.out, {x, y}, {x.name(), y.name()}, knobs);
}

// Takes (x, which, the outputs), where `which` is an index in `shortcuts`.
template <class Shortcuts, class Outputs>
CpuPipeline one_of(const Target &target, const CpuKnobs &knobs, Format format,
                   const Shortcuts &shortcuts, const Outputs &outputs) {
    const ImageParam x = dense_run(storage_type(format), "x");
    const Halide::Param<int32_t> which("which");
    const Var i("i");
    const int count = static_cast<int>(shortcuts.size());
    std::vector<Expr> chosen = outputs(shortcuts[0], x(i));
    for (int index = 1; index < count; ++index) {
        const std::vector<Expr> values = outputs(shortcuts[index], x(i));
        for (size_t k = 0; k < chosen.size(); ++k) {
            chosen[k] = select(which == index, values[k], chosen[k]);
        }
    }
    Func out("power");
    out(i) = Halide::Tuple(chosen);
    schedules::schedule_shortcuts(out, which, count, arithmetic_type(format), knobs, target);
    CpuPipeline built = finish(out, {x, which}, {x.name()}, knobs);
    built.pipeline.add_custom_lowering_pass(new schedules::Mostly);
    return built;
}

compile::KnobsByVariant usual_knobs() {
    compile::KnobsByVariant knobs = compile::with_prefetch(CpuKnobs{0, 4});
    knobs.baseline.unroll = 1;
    knobs.neon.unroll = 2;
    return knobs;
}

class PowRows {
public:
    PowRows(compile::Table &table, Format format) : table_(table), format_(format) {}

    void add_tier(const std::string &function, const std::string &suffix, const PowKind &kind,
                  Bases bases) {
        add(function, suffix, usual_knobs(), [=](const Target &target, const CpuKnobs &knobs) {
            return tier(target, knobs, kind, bases);
        });
    }

    // Each tier gives the same bits as the one before it, for more bases and in more time.
    void add_tiers(const std::string &suffix, const Precision &precision) {
        const PowKind kind = {PowFunction::kPow, precision};
        add_tier("pow", suffix, kind, Bases::kPositive);
        if (precision.accuracy != Accuracy::kFast) {
            add_tier("pow", suffix + "_common", kind, Bases::kCommon);
        }
        add_tier("pow", suffix + "_all", kind, Bases::kAll);
        if (!precision.small_exponent) {
            add_shader("pow", suffix, kind);
        }
    }

    void add_shortcuts() {
        const Format format = format_;
        compile::KnobsByVariant knobs_of_sequences = usual_knobs();
        knobs_of_sequences.avx2.unroll = 2;
        add("pow", "_shortcut", CpuKnobs{0, 2}, [=](const Target &target, const CpuKnobs &knobs) {
            return one_of(target, knobs, format, kExactShortcuts,
                          [&](const Shortcut &shortcut, const Expr &x) {
                              return std::vector{exact_shortcut(target, format, shortcut, x,
                                                                schedules::Mostly::marked)};
                          });
        });
        // The byte comes first: in place, storing the result destroys the base.
        add("pow", "_sequence", knobs_of_sequences,
            [=](const Target &target, const CpuKnobs &knobs) {
                return one_of(target, knobs, format, kShortSequences,
                              [&](const Shortcut &shortcut, const Expr &x) {
                                  Choice *mostly = schedules::Mostly::marked;
                                  const Sequence result =
                                      short_sequence(target, format, shortcut, x, mostly);
                                  return std::vector{mostly(result.in_range, Expr(uint8_t{0}),
                                                            as_byte(result.unfinished)),
                                                     result.value};
                              });
            });
    }

    void add_shader(const std::string &function, const std::string &suffix, const PowKind &kind) {
        compile::VulkanKnobs usual;
        usual.items = 4;
        const auto build = [kind](const compile::VulkanKnobs &knobs) {
            gpu::Kernel kernel =
                gpu::raise(gpu::Kernel(knobs.workgroup_size), shaders::vulkan_target(), kind);
            schedules::schedule_workgroups(kernel);
            return kernel.output;
        };
        table_.shaders.push_back({name_of(function, suffix), usual, build});
    }

private:
    [[nodiscard]] std::string name_of(const std::string &function,
                                      const std::string &suffix) const {
        return function + "_" + encoding_of(format_).name + suffix;
    }

    void add(const std::string &function, const std::string &suffix,
             const compile::KnobsByVariant &knobs, decltype(compile::CpuKernel::build) build) {
        table_.kernels.push_back(
            {name_of(function, suffix), knobs, std::move(build), format_ == Format::kF16});
    }

    compile::Table &table_;
    Format format_;
};

void add_pow_rows(compile::Table &table) {
    for (const Format format : {Format::kF16, Format::kBf16, Format::kF32, Format::kF64}) {
        PowRows rows(table, format);
        const Precision usual = {format, Accuracy::kDefault};
        rows.add_tiers("", usual);
        rows.add_tiers("_high", {format, Accuracy::kHigh});
        if (format == Format::kF32) {
            rows.add_tiers("_fast", {format, Accuracy::kFast});
            rows.add_tiers("_small_exponent", {format, Accuracy::kDefault, true});
        }
        rows.add_shortcuts();
        for (const auto &[name, function] :
             {std::pair("powr", PowFunction::kPowr), std::pair("pown", PowFunction::kPown),
              std::pair("rootn", PowFunction::kRootn)}) {
            rows.add_tier(name, "", {function, usual}, Bases::kAll);
            rows.add_shader(name, "", {function, usual});
        }
    }
    table.settings.push_back(compile::default_grain("pow"));
}

const compile::Rows rows(add_pow_rows);

}  // namespace
}  // namespace sylvite::algorithms
