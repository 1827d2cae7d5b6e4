#include "generators/families/cpu.h"

#include <algorithm>
#include <sstream>

#include "generators/families/cpu_pipelines.h"
#include "schedules/cpu/sums.h"

namespace sylvite::families {
namespace {

using compile::CpuKnobs;
using Halide::Target;
using recipe::Type;
using namespace recipe::detail;

// Whether build_chain_and_map() can serve the stage, and would gain: f64 is bound by its
// arithmetic.
bool follows_only_sum(const Signature &signature, const Program &program, const Stage &stage) {
    const Stage &first = program.stages[0];
    const auto reads_sum = [&](const Port &port) { return port.slot == first.outputs[0].slot; };
    return signature.family == SYLVITEK_WINDOW && signature.stride_option < 0 &&
           program.arithmetic == Type::f32 && program.stages.size() == 2 &&
           first.kind == SYLVITEK_WINDOW_SUM && first.scalars.empty() &&
           stage.inputs.size() + stage.outputs.size() < SYLVITEK_MOST_OPERANDS &&
           std::any_of(stage.inputs.begin(), stage.inputs.end(), reads_sum);
}

// Whether build_whole_rows() can serve the program, and would gain enough to repay its code: the
// work on an element must be light, and the types those of most calls.
bool fuses_whole_rows(const Program &program) {
    size_t reductions = 0;
    for (const Stage &stage : program.stages) {
        reductions += stage.kind == SYLVITEK_REDUCE || stage.kind == SYLVITEK_SUM_OVER_ROWS
                          ? stage.outputs.size()
                          : 0;
    }
    const Stage &whole = *program.whole_rows;
    const auto is_usual = [&](const Port &port) {
        return port.role == SYLVITEK_VECTOR || port.type == whole.outputs[0].type;
    };
    return program.arithmetic == Type::f32 && program.doubt != 0 && !program.rarely_runs &&
           reductions <= 2 && std::all_of(whole.inputs.begin(), whole.inputs.end(), is_usual) &&
           std::all_of(whole.outputs.begin(), whole.outputs.end(), is_usual);
}

// Equal for two stages exactly if their kernels are the same.
std::string content_of(const Program &program, const Stage &stage) {
    std::ostringstream text;
    std::map<const Node *, size_t> numbers;
    text << name_of(program.arithmetic) << program.is_wide << (stage.kind == SYLVITEK_ROW_VALUES);
    for (const Port &port : stage.inputs) {
        numbers.emplace(port.node, numbers.size());
        text << " in " << name_of(port.type) << port.role << port.in_pairs
             << static_cast<int>(port.node->kind);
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
             << (stage.outputs[port].node->op == Op::kMaximum) << stage.outputs[port].in_pairs;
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

// A fused kernel also holds the program's other stages.
std::string content_built_by(Build *build, const Program &program, const Stage &stage) {
    std::string content = content_of(program, stage);
    if (build == build_chain_and_map || build == build_whole_rows) {
        for (const Stage &other : program.stages) {
            content += content_of(program, other);
        }
    }
    return content;
}

}  // namespace

void CpuKernels::add_settings(const Signature &signature) {
    table_.settings.push_back(compile::default_grain(signature.name));
    if (signature.family != SYLVITEK_MAP) {
        // A tile's fixed cost matters more than whether it fits the L1 cache. Long rows, which
        // prefetchers follow, gain more than a band read twice from L3 in place of L2 loses.
        const int tile_bytes = signature.family == SYLVITEK_WINDOW ? 131072 : 65536;
        table_.settings.push_back(
            {signature.name + "_tiles", {{"tile_bytes", tile_bytes}, {"band_bytes", 8388608}}});
    }
}

StageKernels CpuKernels::kernels_of(const Signature &signature, const Program &program,
                                    const Stage &stage) {
    const auto row = [&](const std::string &form, Build *build,
                         const compile::KnobsByVariant &knobs) {
        // Vectors are checked as one row, unless that finds one out of range.
        const bool rarely_runs = program.is_wide || program.rarely_runs ||
                                 (stage.kind == SYLVITEK_CHECK_VECTORS && build == build_columns);
        const Job job = {program, stage, signature.stride_option >= 0, rarely_runs,
                         signature.row_length};
        std::string &name = names_by_content_[form + content_built_by(build, program, stage)];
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
        if (build == build_whole_rows) {
            kernel.only_for = {"avx2", "avx512"};
        }
        if (stage.outputs[0].type == Type::bf16) {
            kernel.extension = compile::Extension::kBf16;
        }
        return name;
    };
    StageKernels kernels;
    const std::string of_length = "_of" + std::to_string(signature.row_length);
    const auto is_maximum = [](const Port &port) { return port.node->op == Op::kMaximum; };
    if (program.whole_rows && &stage == &*program.whole_rows) {
        if (fuses_whole_rows(program)) {
            kernels.map =
                row("_fused", build_whole_rows, schedules::map_knobs(signature.family, stage.kind));
        }
    } else if (signature.row_length != 0 && stage.kind == SYLVITEK_ELEMENTS) {
        kernels.map =
            row(of_length, build_short_map, schedules::map_knobs(signature.family, stage.kind));
    } else if (signature.row_length != 0 && stage.kind == SYLVITEK_REDUCE &&
               std::all_of(stage.outputs.begin(), stage.outputs.end(), is_maximum)) {
        kernels.rows = row("_rows" + of_length, build_short_maxima, {});
    } else if (stage.is_map()) {
        kernels.map = row("", build_map, schedules::map_knobs(signature.family, stage.kind));
        if (follows_only_sum(signature, program, stage)) {
            kernels.chain = row("_fused", build_chain_and_map, schedules::fused_chain_knobs());
        }
    } else if (!stage.adds_as_it_is) {
        const bool is_light =
            stage.inputs.size() + stage.outputs.size() == 2 && stage.kind != SYLVITEK_CHECK_VECTORS;
        // For these it is enough that the runtime can transpose rows into columns.
        if (!program.is_wide && stage.kind != SYLVITEK_SUM_OVER_ROWS) {
            kernels.rows = row("_rows", build_rows, schedules::row_sum_knobs(is_light));
        }
        kernels.columns = row("_columns", build_columns, schedules::column_sum_knobs(is_light));
        if (signature.family == SYLVITEK_WINDOW) {
            kernels.chain = row("_chain", build_chain, schedules::chain_sum_knobs());
        }
    }
    return kernels;
}

}  // namespace sylvite::families
