// The one place where the families' algorithms meet their schedules for the CPU.
#include "generators/families/cpu.h"

#include <algorithm>
#include <sstream>

#include "generators/families/sums.h"
#include "schedules/cpu/any_of.h"
#include "schedules/cpu/map.h"
#include "schedules/cpu/prefetch.h"
#include "schedules/cpu/streaming.h"
#include "schedules/cpu/sums.h"

namespace sylvite::families {
namespace {

using compile::CpuKnobs;
using compile::CpuPipeline;
using Halide::Target;
using recipe::Type;
using namespace recipe::detail;

// What a row of the table builds from, long after the programs have gone.
struct Job {
    Program program;
    Stage stage;
    bool windows_have_strides;
    bool rarely_runs;
};

bool is_square(const Node *node) { return node->is(Step::kMultiply) && node->in[0] == node->in[1]; }

Reductions reductions_of(const StageInputs &inputs) {
    std::vector<Reduction> each;
    for (const Port &output : inputs.stage.outputs) {
        each.emplace_back(inputs.target, inputs.arithmetic, output.node);
    }
    return Reductions(each);
}

Func output_of(const Vars &at, const Exprs &values) {
    Func out("out");
    out(at) = Halide::Tuple(values);
    for (int axis = 0; axis < out.dimensions(); ++axis) {
        out.output_buffers()[0].dim(axis).set_min(0);
    }
    return out;
}

// Fetches the elements of the inputs, and the outputs, this far ahead. Undefined is not at all.
CpuPipeline finished(const Func &out, const StageInputs &inputs, const CpuKnobs &knobs,
                     const Expr &inputs_ahead, const Expr &outputs_ahead) {
    const Halide::Pipeline pipeline(out);
    schedules::PrefetchDistances distances;
    for (size_t port = 0; port < inputs.buffers.size() && inputs_ahead.defined(); ++port) {
        const Port &input = inputs.stage.inputs[port];
        if (input.role == SYLVITEK_ELEMENT && input.slot < SYLVITEK_FIRST_PLANE) {
            distances[inputs.buffers[port].name()] = inputs_ahead;
        }
    }
    for (size_t port = 0; port < inputs.stage.outputs.size() && outputs_ahead.defined(); ++port) {
        if (inputs.stage.outputs[port].slot < SYLVITEK_FIRST_PLANE) {
            distances[out.output_buffers()[port].name()] = outputs_ahead;
        }
    }
    if (knobs.prefetch_bytes != 0) {
        schedules::prefetch_ahead(pipeline, distances);
    }
    return {pipeline, inputs.arguments()};
}

CpuPipeline build_map(const Job &job, const Target &target, const CpuKnobs &knobs) {
    const StageInputs inputs(target, job.program, job.stage, 2);
    const Var i("i");
    const Var j("j");
    Exprs values =
        inputs.roots([&](int port) { return inputs.element(port, i, j, inputs.rows_constant()); },
                     inputs.index_at(i, j));
    for (size_t port = 0; port < values.size(); ++port) {
        values[port] = stored(target, job.stage.outputs[port].type, values[port]);
    }
    const Func out = output_of({i, j}, values);
    schedules::schedule_map(out, inputs.flags(true), real_type(inputs.arithmetic), knobs, target);
    const bool reads_again = job.program.stages.size() > 1;
    const CpuPipeline built = finished(out, inputs, knobs, reads_again ? Expr(inputs.ahead) : Expr(), knobs.prefetch_bytes);
    if (job.stage.kind != SYLVITEK_ELEMENTS) {
        return built;
    }
    if (job.stage.outputs.back().slot == job.program.doubt) {
        schedules::keep_only_any(built.pipeline, out.output_buffers().back());
    }
    if (!job.rarely_runs && job.stage.outputs[0].slot < SYLVITEK_FIRST_PLANE) {
        schedules::stream_stores(built.pipeline, out, inputs.streams, target);
    }
    return built;
}

// Rows run along `axis` of the panel.
CpuPipeline build_side_by_side(const Job &job, const Target &target, const CpuKnobs &knobs,
                               int axis) {
    const StageInputs inputs(target, job.program, job.stage, 2);
    const Var row("row");
    const Terms terms = [&](const Expr &k, const Expr &) {
        const auto element = [&](int port) {
            return axis == 0 ? inputs.element(port, k, row, Halide::Internal::const_true())
                             : inputs.element(port, row, k, Halide::Internal::const_false());
        };
        return inputs.roots(element, {});
    };
    ColumnSum sum = column_sum(reductions_of(inputs), terms, inputs.extent(axis), {row});
    const Func out = output_of({row}, sum.results);
    schedules::schedule_column_sum(out, sum, inputs.flags(false), job.rarely_runs, knobs, target);
    return finished(out, inputs, knobs, knobs.prefetch_bytes, {});
}

CpuPipeline build_columns(const Job &job, const Target &target, const CpuKnobs &knobs) {
    return build_side_by_side(job, target, knobs, 1);
}

// The form for columns, one row at a time, is much the smaller.
CpuPipeline build_rows(const Job &job, const Target &target, const CpuKnobs &knobs) {
    if (job.rarely_runs) {
        return build_side_by_side(job, target, knobs, 0);
    }
    const StageInputs inputs(target, job.program, job.stage, 2);
    const Var row("row");
    const Terms terms = [&](const Expr &k, const Expr &exists) {
        const auto element = [&](int port) {
            const Expr load = inputs.element(port, k, row, Halide::Internal::const_true());
            const bool guarded = exists.defined() && job.stage.inputs[port].role != SYLVITEK_ROW;
            return guarded ? load_if(exists, load) : load;
        };
        return inputs.roots(element, {});
    };
    RowSum sum = row_sum(reductions_of(inputs), terms, inputs.extent(0), {row});
    const Func out = output_of({row}, sum.results);
    schedules::schedule_row_sum(out, sum, inputs.flags(false), knobs);
    return finished(out, inputs, knobs, inputs.ahead, {});
}

// The input is x(i, k, p, q), where k runs through a window and the rest pick the sum, so strides
// alone make windows tile, slide or skip.
CpuPipeline build_chain(const Job &job, const Target &target, const CpuKnobs &knobs) {
    StageInputs inputs(target, job.program, job.stage, 4);
    const Vars at = {Var("i"), Var("p"), Var("q")};
    Halide::ImageParam &x = inputs.buffers[0];
    const Terms terms = [&](const Expr &k, const Expr &) {
        return inputs.roots([&](int) { return x(at[0], k, at[1], at[2]); }, {});
    };
    ChainSum sum = chain_sum(reductions_of(inputs), terms, x.dim(1).extent(), at, is_square(job.stage.roots()[0]));
    const Func out = output_of(at, values_of(sum.running(at)));
    x.dim(0).set_stride(Expr());
    out.output_buffer().dim(0).set_stride(Expr());
    schedules::schedule_chain_sum(out, sum, x, inputs.flags(false), job.windows_have_strides, knobs,
                                  target);
    return finished(out, inputs, knobs, {}, knobs.prefetch_bytes);
}

// Equal for two stages exactly if their kernels are the same.
std::string content_of(const Program &program, const Stage &stage) {
    std::ostringstream text;
    std::map<const Node *, size_t> numbers;
    text << name_of(program.arithmetic) << program.is_wide << (stage.kind == SYLVITEK_ROW_VALUES);
    for (const Port &port : stage.inputs) {
        numbers.emplace(port.node, numbers.size());
        text << " in " << name_of(port.type) << port.role << static_cast<int>(port.node->kind);
    }
    for (const Node *node : stage.scalars) {
        numbers.emplace(node, numbers.size());
        text << " scalar " << static_cast<int>(node->kind);
    }
    const auto is_given = [&](const Node *node) { return numbers.count(node) != 0; };
    for (const Node *node : in_order(stage.roots(), is_given)) {
        if (numbers.emplace(node, numbers.size()).second) {
            text << "; " << static_cast<int>(node->op) << ' ' << static_cast<int>(node->step) << ' '
                 << std::hexfloat << node->constant << ' ' << node->index << node->name;
            for (const Node *input : node->in) {
                text << ' ' << numbers.at(input);
            }
        }
    }
    for (size_t port = 0; port < stage.outputs.size(); ++port) {
        text << " out " << numbers.at(stage.roots()[port]) << name_of(stage.outputs[port].type)
             << (stage.outputs[port].node->op == Op::kMaximum);
    }
    return text.str();
}

// The distinct types of the whole tensors that the stage touches, or else that of arithmetic.
std::string types_in_name(const Program &program, const Stage &stage) {
    std::string text;
    for (const std::vector<Port> *side : {&stage.inputs, &stage.outputs}) {
        for (const Port &port : *side) {
            const std::string word = std::string("_") + name_of(port.type);
            if (port.slot < SYLVITEK_FIRST_PLANE && port.role == SYLVITEK_ELEMENT &&
                text.find(word) == std::string::npos) {
                text += word;
            }
        }
    }
    return text.empty() ? std::string("_") + name_of(program.arithmetic) : text;
}

std::string purpose_in_name(const Stage &stage) {
    switch (stage.kind) {
    case SYLVITEK_ELEMENTS: return stage.outputs[0].slot < SYLVITEK_FIRST_PLANE ? "" : "_terms";
    case SYLVITEK_ROW_VALUES: return "_row_values";
    case SYLVITEK_CHECK_VECTORS: return "_check";
    case SYLVITEK_SUM_OVER_ROWS: return "_over";
    default: return "";
    }
}

bool converts_f16(const Stage &stage) {
    const auto is_f16 = [](const Port &port) {
        return port.type == Type::f16 || port.type == Type::e4m3fn || port.type == Type::e5m2;
    };
    return std::any_of(stage.inputs.begin(), stage.inputs.end(), is_f16) ||
           std::any_of(stage.outputs.begin(), stage.outputs.end(), is_f16);
}

}  // namespace

void CpuKernels::add_settings(const Signature &signature) {
    table_.settings.push_back(compile::default_grain(signature.name));
    if (signature.family != SYLVITEK_MAP) {
        table_.settings.push_back(compile::default_tiles(signature.name));
    }
}

StageKernels CpuKernels::kernels_of(const Signature &signature, const Program &program,
                                    const Stage &stage) {
    const auto row = [&](const std::string &form, decltype(build_map) *build,
                         const compile::KnobsByVariant &knobs) {
        // Vectors are checked as one row, unless that finds one out of range.
        const bool rarely_runs =
            program.is_wide || (stage.kind == SYLVITEK_CHECK_VECTORS && build == build_columns);
        const Job job = {program, stage, signature.stride_option >= 0, rarely_runs};
        std::string &name = names_by_content_[form + content_of(program, stage)];
        if (!name.empty()) {
            return name;
        }
        const std::string stem = signature.name + (program.is_wide ? "_wide" : "") +
                                 purpose_in_name(stage) + form + types_in_name(program, stage);
        name = stem;
        for (int number = 2; !names_.insert(name).second; ++number) {
            name = stem + "_" + std::to_string(number);
        }
        compile::CpuKernel &kernel = table_.kernels.emplace_back();
        kernel.name = name;
        kernel.knobs = rarely_runs ? compile::KnobsByVariant() : knobs;
        kernel.build = [job, build](const Target &target, const CpuKnobs &chosen) {
            return build(job, target, chosen);
        };
        kernel.cold = rarely_runs;
        kernel.converts_f16 = converts_f16(stage);
        if (stage.outputs[0].type == Type::bf16) {
            kernel.extension = compile::Extension::kBf16;
        }
        return name;
    };
    StageKernels kernels;
    if (stage.is_map()) {
        kernels.map = row("", build_map, schedules::map_knobs(signature.family, stage.kind));
    } else if (!stage.adds_as_it_is) {
        const bool is_light =
            stage.inputs.size() + stage.outputs.size() == 2 && stage.kind != SYLVITEK_CHECK_VECTORS;
        kernels.rows = row("_rows", build_rows, schedules::row_sum_knobs(is_light));
        kernels.columns = row("_columns", build_columns, schedules::column_sum_knobs(is_light));
        if (signature.family == SYLVITEK_WINDOW) {
            kernels.chain = row("_chain", build_chain, schedules::chain_sum_knobs());
        }
    }
    return kernels;
}

}  // namespace sylvite::families
