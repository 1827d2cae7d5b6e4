#include "convert/convert.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <vector>

#include "convert/model_folder.h"
#include "convert/model_json.h"
#include "convert/plan.h"
#include "convert/report.h"
#include "convert/stream.h"
#include "dense/array.h"
#include "io/file_error.h"
#include "io/output_folder.h"
#include "io/path.h"
#include "io/printable.h"

namespace sylvite::tool {
namespace {

namespace fs = std::filesystem;

void check_options(const ConvertArguments &arguments) {
    const auto require = [](bool holds, const char *rule) {
        if (!holds) {
            throw std::invalid_argument(rule);
        }
    };
    const bool stochastic = arguments.rounding == SYLVITE_ROUND_STOCHASTIC;
    const bool scaled = arguments.to == kScaledFp8 || arguments.dequantize;
    require(arguments.to == SYLVITE_BF16 ||
                (!arguments.add && arguments.rounding != SYLVITE_ROUND_TRUNCATE &&
                 arguments.subnormals == SYLVITE_SUBNORMALS_KEEP),
            "--add, --subnormals and --rounding truncate need --to bf16");
    require(!arguments.saturate || arguments.subnormals == SYLVITE_SUBNORMALS_KEEP,
            "--saturate cannot go with --subnormals flush");
    require(stochastic == arguments.seed.has_value(),
            "--rounding stochastic and --seed need each other");
    require(!stochastic || !scaled, "--to fp8 and --dequantize cannot round stochastically");
    require(!arguments.dequantize || sylvite_dtype_size(arguments.to) >= 2,
            "--dequantize needs --to bf16, f16, f32 or f64");
    require(!arguments.block || scaled, "--block needs --to fp8 or --dequantize");
}

// Opened before the work, so that a bad path fails at once.
std::optional<OutputFile> open_report(const Job &job, const ConvertArguments &arguments) {
    if (!arguments.report) {
        return std::nullopt;
    }
    const fs::path report = resolved_path(*arguments.report);
    if (report == resolved_path(job.input) || report == resolved_path(job.output)) {
        throw FileError(*arguments.report, "the report would replace the model");
    }
    return std::optional<OutputFile>(std::in_place, *arguments.report);
}

// The report is written before the output appears and appears after it: both or neither.
template <class Output>
void finish(Output &output, std::optional<OutputFile> &report, const Plan &plan,
            const FileSizes &sizes) {
    if (report) {
        write_report(plan, sizes, *report);
    }
    output.commit();
    if (report) {
        report->commit();
    }
}

// For a sum, or for random bits that follow the row-major index through a column-major file.
void convert_in_memory(const Job &job, const ConvertArguments &arguments, const Stream &stream,
                       Step &step, const NpyLayout &layout, OutputFile &output) {
    const Array x = Array::load_floats(job.input);
    const Array result(layout);
    const Tensor out = result.view();
    if (arguments.add) {
        const Array addend = Array::load_floats(*arguments.add);
        const Tensor add = addend.view();
        stream.convert_tensor(x.view(), &add, out, 0);
    } else {
        stream.convert_tensor(x.view(), nullptr, out, 0);
        step.loss = measure_loss(x.view().data, x.view().dtype, out.data, out.dtype,
                                 static_cast<int64_t>(step.tensor->count()),
                                 overflow_threshold(out.dtype), stream.cpu());
        stream.check_overflow(step, step.loss);
    }
    output.write(out.data, step.tensor->count() * sylvite_dtype_size(out.dtype));
}

void convert_npy(const Job &job, const InputFile &input, const ConvertArguments &arguments) {
    const NpyHeader header = read_npy_header(input);
    require_float(job.input, header.layout.type);
    if (arguments.to == kScaledFp8 || arguments.dequantize) {
        throw FileError(job.input, "a .npy file has no place for the scales of --to fp8 or "
                                   "--dequantize; --to e4m3fn and --to e5m2 round without scales");
    }
    if (!arguments.keep.empty()) {
        throw FileError(job.input, "--keep matches nothing: a .npy file has no names");
    }
    if (arguments.add && arguments.report) {
        throw FileError(job.input, "--report compares with one input, but --add gives two");
    }
    StoredTensor array{"array", "", {}, header.data_offset};
    array.shape.assign(header.layout.shape.begin(), header.layout.shape.end());
    array.set_float_type(header.layout.type.dtype);
    const std::vector<Shard> shards = {{job.input, "", {std::nullopt, {array}}}};
    Plan plan(shards);
    plan.decide(job.input, {}, arguments);
    Step &step = plan.steps().front();

    NpyLayout layout = header.layout;
    layout.type = NpyType::of_float(arguments.to);
    const std::string text = format_npy_header(layout);
    std::optional<OutputFile> report = open_report(job, arguments);
    OutputFile output(job.output);
    output.write(text);
    Stream stream(job, arguments, plan.block(), input.size());
    if (arguments.add ||
        (arguments.seed && layout.fortran_order && step.action == Action::kConvert)) {
        convert_in_memory(job, arguments, stream, step, layout, output);
    } else {
        stream.carry(input, output, {{&step, text.size(), 0, header.swapped_word}});
    }
    finish(output, report, plan, {input.size(), text.size() + plan.results(step)[0].size});
}

// Returns the size of the file.
uint64_t write_shard(const Shard &shard, const InputFile &input, Plan &plan, Stream &stream,
                     OutputFile &output) {
    SafetensorsHeader header{shard.header.metadata, {}};
    for (const StoredTensor &tensor : shard.header.tensors) {
        for (StoredTensor &result : plan.results(*plan.find(tensor.name))) {
            header.tensors.push_back(std::move(result));
        }
    }
    // The format allows no padding. Widest first keeps every tensor aligned for those who map it.
    std::stable_sort(header.tensors.begin(), header.tensors.end(),
                     [](const StoredTensor &a, const StoredTensor &b) {
                         return a.element_size() > b.element_size();
                     });
    const std::string text = format_safetensors_header(header);
    output.write(text);

    std::vector<Transfer> transfers;
    std::vector<uint64_t> new_scales;  // They precede their tensors, in the same order.
    size_t quantized = 0;
    uint64_t offset = text.size();
    for (const StoredTensor &result : header.tensors) {
        if (Step *step = plan.find(result.name)) {
            const bool scaled = step->action == Action::kQuantize;
            transfers.push_back({step, offset, scaled ? new_scales.at(quantized++) : 0});
        } else {
            new_scales.push_back(offset);
        }
        offset += result.size;
    }
    stream.carry(input, output, transfers);
    return offset;
}

void convert_checkpoint(const Job &job, const InputFile &input, const ConvertArguments &arguments) {
    std::vector<Shard> shards;
    shards.push_back({job.input, "", read_safetensors_header(input)});
    if (arguments.add) {
        throw FileError(job.input, "is a checkpoint, but --add takes two .npy files");
    }
    Plan plan(shards);
    plan.decide(job.input, {}, arguments);
    std::optional<OutputFile> report = open_report(job, arguments);
    OutputFile output(job.output);
    const bool to_file = output.is_seekable();
    if (!to_file && (plan.has(Action::kQuantize) || plan.has(Action::kDequantize))) {
        throw FileError(job.output, "--to fp8 and --dequantize need a file, not a pipe");
    }
    FileSizes sizes{input.size()};
    {
        Stream stream(job, arguments, plan.block(), input.size());
        sizes.after = write_shard(shards.front(), input, plan, stream, output);
    }
    const bool stdout_is_free = to_file && (!report || report->is_seekable());
    finish(output, report, plan, sizes);
    if (stdout_is_free) {
        std::fputs(summary(plan, sizes).c_str(), stdout);
    }
}

void copy_file(const InputFile &input, Stream &stream, OutputFile &output) {
    const StoredTensor bytes{"", "U8", {input.size()}, 0, input.size()};
    Step step{nullptr, &bytes};
    stream.carry(input, output, {{&step}});
}

bool holds_weights(const std::string &name) {
    const fs::path extension = as_path(name).extension();
    return extension == ".safetensors" || extension == ".pth" || extension == ".pt" ||
           (extension == ".bin" && name.find("model") != std::string::npos);
}

// Everything but the report. Returns the sizes of the shards, and adds to `notes`.
FileSizes write_folder(const Job &job, const ConvertArguments &arguments, const ModelFolder &model,
                       const std::string &rest_of_index, Plan &plan, const OutputFolder &folder,
                       std::string &notes) {
    uint64_t total = 0;
    for (const std::string &name : model.files) {
        total += fs::file_size(as_path(model.path_of(name)));
    }
    Stream stream(job, arguments, plan.block(), total);
    FileSizes sizes;
    for (const std::string &name : model.files) {
        const InputFile input(model.path_of(name));
        OutputFile output = folder.open(name);
        const auto shard = std::find_if(model.shards.begin(), model.shards.end(),
                                        [&](const Shard &each) { return each.name == name; });
        if (shard != model.shards.end()) {
            sizes.before += input.size();
            sizes.after += write_shard(*shard, input, plan, stream, output);
        } else if (name == model.index) {
            write_index(rest_of_index, plan, output);
        } else if (name == kConfigName) {
            output.write(updated_config(input.path(), plan, arguments.to));
        } else {
            copy_file(input, stream, output);
            notes += holds_weights(name) ? printable(name) + " was copied, not converted.\n" : "";
        }
        output.commit();
    }
    return sizes;
}

void convert_folder(const Job &job, const ConvertArguments &arguments) {
    if (arguments.add) {
        throw FileError(job.input, "is a folder, but --add takes two .npy files");
    }
    OutputFolder::check_place(job.output);
    const ModelFolder model(job.input, job.output);
    const ModelFacts facts =
        model.has_file(kConfigName) ? read_config(model.path_of(kConfigName)) : ModelFacts{};
    Plan plan(model.shards);
    const std::string rest_of_index = model.check_index(plan);
    plan.decide(job.input, facts, arguments);

    // A report inside the new folder is one of its files.
    std::vector<std::string> files = model.files;
    const fs::path report_path = arguments.report ? resolved_path(*arguments.report) : "";
    const bool report_inside = report_path.parent_path() == resolved_path(job.output);
    if (report_inside) {
        if (model.has_file(report_path.filename().u8string())) {
            throw FileError(*arguments.report, "the report would replace a file of the model");
        }
        files.push_back(report_path.filename().u8string());
    }
    std::optional<OutputFile> report = report_inside ? std::nullopt : open_report(job, arguments);
    OutputFolder folder(job.output, model.folders, files);
    std::string notes;
    const FileSizes sizes = write_folder(job, arguments, model, rest_of_index, plan, folder, notes);
    if (report_inside) {
        OutputFile inside = folder.open(files.back());
        write_report(plan, sizes, inside);
        inside.commit();
    }
    const bool stdout_is_free = !report || report->is_seekable();
    finish(folder, report, plan, sizes);
    if (stdout_is_free) {
        std::fputs((summary(plan, sizes) + notes).c_str(), stdout);
    }
}

}  // namespace

void run_convert(const Job &job, const ConvertArguments &arguments) {
    check_options(arguments);
    if (std::error_code absent; fs::is_directory(as_path(job.input), absent)) {
        convert_folder(job, arguments);
        return;
    }
    const InputFile input(job.input);
    // The name decides only for a file that lacks the magic, and then only which error it gets.
    const bool is_npy =
        input.head(kNpyMagic.size()) == kNpyMagic || as_path(job.input).extension() == ".npy";
    const std::string other_format = is_npy ? ".safetensors" : ".npy";
    if (as_path(job.output).extension() == other_format) {
        throw FileError(job.output,
                        "convert keeps the input's format, which is not " + other_format);
    }
    (is_npy ? convert_npy : convert_checkpoint)(job, input, arguments);
}

}  // namespace sylvite::tool
