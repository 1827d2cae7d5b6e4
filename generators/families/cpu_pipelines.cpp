// The one place where the families' algorithms meet their schedules for the CPU.
#include "generators/families/cpu_pipelines.h"

#include <algorithm>

#include "generators/families/short_rows.h"
#include "generators/families/sums.h"
#include "schedules/cpu/any_of.h"
#include "schedules/cpu/map.h"
#include "schedules/cpu/prefetch.h"
#include "schedules/cpu/short_rows.h"
#include "schedules/cpu/streaming.h"
#include "schedules/cpu/sums.h"
#include "schedules/cpu/whole_rows.h"

namespace sylvite::families {
namespace {

using compile::CpuKnobs;
using compile::CpuPipeline;
using Halide::Target;
using namespace recipe::detail;

// Of the ports whose elements a vector holds.
bool masks_are_cheap(const Stage &stage, const Target &target) {
    int narrowest = 64;
    for (const std::vector<Port> *side : {&stage.inputs, &stage.outputs}) {
        for (const Port &port : *side) {
            narrowest = std::min(narrowest, stored_type(port.type).bits());
        }
    }
    return schedules::masks_are_cheap(target, narrowest);
}

bool is_square(const Node *node) { return node->is(Step::kMultiply) && node->in[0] == node->in[1]; }

Func output_of(const Vars &at, const Exprs &values) {
    Func out("out");
    out(at) = Halide::Tuple(values);
    for (int axis = 0; axis < out.dimensions(); ++axis) {
        out.output_buffers()[0].dim(axis).set_min(0);
    }
    return out;
}

// Fetches the elements of the inputs, and the outputs, this far ahead. Undefined is not at all.
// `only_in_out` leaves the loops of other Funcs alone.
CpuPipeline finished(const Func &out, const StageInputs &inputs, const CpuKnobs &knobs,
                     const Expr &inputs_ahead, const Expr &outputs_ahead,
                     bool only_in_out = false) {
    Halide::Pipeline pipeline(out);
    pipeline.add_custom_lowering_pass(new schedules::ScalarTails);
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
        schedules::prefetch_ahead(pipeline, distances, only_in_out ? out.name() : "");
    }
    return {pipeline, inputs.arguments()};
}

Exprs results_of(const StageInputs &inputs, Exprs values) {
    for (size_t port = 0; port < values.size(); ++port) {
        const Port &output = inputs.stage.outputs[port];
        const bool is_rounded = output.type == recipe::Type::bf16 &&
                                output.node->name == "round_to_bf16" &&
                                inputs.arithmetic == recipe::Type::f32;
        values[port] = is_rounded ? Halide::cast<uint16_t>(algorithms::f32_bits(values[port]) >> 16)
                                  : stored(inputs.target, output.type, values[port]);
    }
    return values;
}

void keep_only_any_doubt(const Job &job, const CpuPipeline &built, const Func &out) {
    if (job.stage.outputs.back().slot == job.program.doubt) {
        schedules::keep_only_any(built.pipeline, out.output_buffers().back());
    }
}

// The input is x(i, k, p, q), where k runs through a window and the rest pick the sum, so strides
// alone make windows tile, slide or skip.
ChainSum chain_of(StageInputs &inputs, const Vars &at) {
    Halide::ImageParam &x = inputs.buffers[0];
    const Terms terms = [&](const Expr &k, const Expr &) {
        return inputs.roots([&](int) { return x(at[0], k, at[1], at[2]); }, {});
    };
    x.dim(0).set_stride(Expr());
    return chain_sum(reductions_of(inputs, inputs.stage), terms, x.dim(1).extent(), at,
                     is_square(inputs.stage.roots()[0]));
}

}  // namespace

CpuPipeline build_map(const Job &job, const Target &target, const CpuKnobs &knobs) {
    const StageInputs inputs(target, job.program, job.stage, 2);
    const Var i("i");
    const Var j("j");
    const auto element = [&](int port) {
        return inputs.element(port, i, j, inputs.rows_constant());
    };
    Exprs values = results_of(inputs, inputs.roots(element, inputs.index_at(i, j)));
    if (!masks_are_cheap(job.stage, target)) {
        values[0] = schedules::ScalarTails::marked(values[0]);
    }
    const Func out = output_of({i, j}, values);
    schedules::schedule_map(out, inputs.flags(true), real_type(inputs.arithmetic), knobs, target);
    const auto is_of_rows = [](const Port &port) { return port.role == SYLVITEK_ROW; };
    const bool goes_by_tiles =
        job.program.stages.size() > 1 ||
        std::any_of(job.stage.inputs.begin(), job.stage.inputs.end(), is_of_rows);
    const CpuPipeline built = finished(
        out, inputs, knobs, goes_by_tiles ? Expr(inputs.ahead) : Expr(), knobs.prefetch_bytes);
    if (job.stage.kind != SYLVITEK_ELEMENTS) {
        return built;
    }
    keep_only_any_doubt(job, built, out);
    if (!job.rarely_runs && job.stage.outputs[0].slot < SYLVITEK_FIRST_PLANE) {
        schedules::stream_stores(built.pipeline, out, inputs.streams, target);
    }
    return built;
}

CpuPipeline build_whole_rows(const Job &job, const Target &target, const CpuKnobs &knobs) {
    const StageInputs inputs(target, job.program, job.stage, 2);
    const Var i("i");
    const Var row("row");
    WholeRows rows = whole_rows(job.program, inputs, i, row);
    Exprs values = results_of(inputs, rows.results);
    const bool masks = masks_are_cheap(job.stage, target);
    if (!masks) {
        values[0] = schedules::ScalarTails::marked(values[0]);
    }
    values.push_back(rows.doubt);
    const Func out = output_of({i, row}, values);
    schedules::schedule_whole_rows(out, rows, inputs.flags(false), masks, knobs, target);
    CpuPipeline built = finished(out, inputs, knobs, inputs.ahead, knobs.prefetch_bytes, true);
    schedules::cut_row_loop(built.pipeline, out, rows, inputs.streams);
    schedules::stream_stores(built.pipeline, out, inputs.streams, target);
    return built;
}

// The elements of rows of a fixed length.
CpuPipeline build_short_map(const Job &job, const Target &target, const CpuKnobs &knobs) {
    const StageInputs inputs(target, job.program, job.stage, 2);
    const Var i("i");
    const Var j("j");
    const auto at = [&](const Expr &k) {
        const Expr yes = Halide::Internal::const_true();
        return inputs.roots([&](int port) { return inputs.element(port, k, j, yes); },
                            inputs.index_at(k, j));
    };
    const bool in_pairs = job.stage.outputs[0].in_pairs;
    const Exprs values =
        in_pairs ? Exprs{(at(2 * i)[0] & Expr(0xFU)) | (at(2 * i + 1)[0] << 4)} : at(i);
    const Func out = output_of({i, j}, results_of(inputs, values));
    schedules::schedule_short_map(out, inputs.flags(false), job.row_length / (in_pairs ? 2 : 1),
                                  target);
    CpuPipeline built = finished(out, inputs, knobs, inputs.ahead, knobs.prefetch_bytes);
    if (!job.rarely_runs) {
        schedules::stream_stores(built.pipeline, out, inputs.streams, target);
    }
    return built;
}

CpuPipeline build_short_maxima(const Job &job, const Target &target, const CpuKnobs &knobs) {
    const StageInputs inputs(target, job.program, job.stage, 2);
    const Var row("row");
    const auto terms_of = [&](const Expr &which) -> Terms {
        return [&inputs, which](const Expr &k, const Expr &) {
            const Expr yes = Halide::Internal::const_true();
            return inputs.roots([&](int port) { return inputs.element(port, k, which, yes); }, {});
        };
    };
    const int lanes = target.natural_vector_size(real_type(inputs.arithmetic));
    ShortRowMaxima maxima = short_row_maxima(reductions_of(inputs, inputs.stage), terms_of,
                                             job.row_length, lanes, row, inputs.extent(1));
    const Func out = output_of({row}, maxima.results);
    schedules::schedule_short_maxima(out, maxima, lanes);
    return finished(out, inputs, knobs, {}, {});
}

CpuPipeline build_rows(const Job &job, const Target &target, const CpuKnobs &knobs) {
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
    RowSum sum = row_sum(reductions_of(inputs, inputs.stage), terms, inputs.extent(0), {row});
    const Func out = output_of({row}, sum.results);
    schedules::schedule_row_sum(out, sum, inputs.flags(false), masks_are_cheap(job.stage, target),
                                knobs);
    CpuPipeline built = finished(out, inputs, knobs, inputs.ahead, {});
    built.pipeline.add_custom_lowering_pass(new schedules::OwnRegisters);
    return built;
}

CpuPipeline build_columns(const Job &job, const Target &target, const CpuKnobs &knobs) {
    const StageInputs inputs(target, job.program, job.stage, 2);
    const Var row("row");
    const Terms terms = [&](const Expr &k, const Expr &) {
        return inputs.roots(
            [&](int port) { return inputs.element(port, row, k, Halide::Internal::const_false()); },
            {});
    };
    ColumnSum sum = column_sum(reductions_of(inputs, inputs.stage), terms, inputs.extent(1), {row});
    const Func out = output_of({row}, sum.results);
    schedules::schedule_column_sum(out, sum, inputs.flags(false), job.rarely_runs, knobs, target);
    return finished(out, inputs, knobs, knobs.prefetch_bytes, {});
}

CpuPipeline build_chain(const Job &job, const Target &target, const CpuKnobs &knobs) {
    StageInputs inputs(target, job.program, job.stage, 4);
    const Vars at = {Var("i"), Var("p"), Var("q")};
    ChainSum sum = chain_of(inputs, at);
    const Func out = output_of(at, values_of(sum.running(at)));
    out.output_buffer().dim(0).set_stride(Expr());
    schedules::schedule_chain_sum(out, sum, inputs.buffers[0], {}, inputs.flags(false),
                                  job.windows_have_strides ? schedules::strided_windows()
                                                           : schedules::sliding_windows(),
                                  knobs, target);
    return finished(out, inputs, knobs, {}, knobs.prefetch_bytes);
}

// A program's only sum and its results at once. The windows take the place of the sum's plane.
CpuPipeline build_chain_and_map(const Job &job, const Target &target, const CpuKnobs &knobs) {
    const Stage &summing = job.program.stages[0];
    StageInputs windows(target, job.program, summing, 4, "windows");
    StageInputs inputs(target, job.program, job.stage, 3);
    const Vars at = {Var("i"), Var("p"), Var("q")};
    ChainSum sum = chain_of(windows, at);
    std::vector<Halide::OutputImageParam> others;
    const auto element = [&](int port) -> Expr {
        if (job.stage.inputs[port].slot == summing.outputs[0].slot) {
            inputs.buffers[port] = windows.buffers[0];
            return sum.running(at);
        }
        others.push_back(inputs.buffers[port]);
        return inputs.buffers[port](at[0], at[1], at[2]);
    };
    const Func out = output_of(at, results_of(inputs, inputs.roots(element, {})));
    for (size_t port = 0; port < job.stage.outputs.size(); ++port) {
        if (job.stage.outputs[port].slot != job.program.doubt) {
            others.push_back(out.output_buffers()[port]);
        }
    }
    for (Halide::OutputImageParam &buffer : others) {
        buffer.dim(0).set_stride(Expr());
    }
    schedules::schedule_chain_sum(out, sum, windows.buffers[0], others, inputs.flags(false),
                                  schedules::windows_with_results(), knobs, target);
    const CpuPipeline built =
        finished(out, inputs, knobs, knobs.prefetch_bytes, knobs.prefetch_bytes);
    keep_only_any_doubt(job, built, out);
    return built;
}

}  // namespace sylvite::families
