#include "dense/convert.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <vector>

#include "dense/array.h"
#include "dense/safetensors_header.h"
#include "io/file_error.h"
#include "io/progress.h"

namespace sylvite::tool {
namespace {

// The f32 bits of every f16.
const std::vector<uint32_t> &widened_halves() {
    static const std::vector<uint32_t> table = [] {
        std::vector<uint32_t> bits(1 << 16);
        for (uint32_t half = 0; half < bits.size(); ++half) {
            const uint32_t exponent = (half >> 10) & 0x1F;
            const uint32_t fraction = half & 0x3FF;
            if (exponent == 0) {
                const float subnormal = std::ldexp(static_cast<float>(fraction), -24);
                std::memcpy(&bits[half], &subnormal, sizeof subnormal);
            } else {
                bits[half] = (exponent == 0x1F ? 0xFF : exponent + 112) << 23 | fraction << 13;
            }
            bits[half] |= (half & 0x8000) << 16;
        }
        return bits;
    }();
    return table;
}

// Elements that lie one after another in the input.
struct Run {
    uint64_t offset;
    uint64_t size;  // In bytes.
    sylvite_dtype from, to;
    size_t swapped_word = 1;
};

// Moves runs from the input to the output through two buffers of a fixed size.
class Stream {
public:
    Stream(const InputFile &input, OutputFile &output, const ToBf16Options &options,
           sylvite_context *context)
        : input_(input), output_(output), options_(options), context_(context),
          progress_("converting", input.size()) {}

    void append(const Run &run) {
        for (uint64_t done = 0; done < run.size; done += kBlock) {
            const size_t size = std::min<uint64_t>(kBlock, run.size - done);
            input_.read(run.offset + done, read_.get(), size);
            swap_words(read_.get(), size, run.swapped_word);
            if (run.from == run.to) {
                output_.write(read_.get(), size);
            } else {
                const size_t count = size / sylvite_dtype_size(run.from);
                convert(run, static_cast<int64_t>(count));
                output_.write(converted_.get(), count * sylvite_dtype_size(run.to));
            }
            progress_.advance(size);
        }
    }

private:
    static constexpr size_t kBlock = size_t{1} << 21;

    void convert(const Run &run, int64_t count) {
        const Tensor x = view(read_.get(), run.from, {count});
        const Tensor out = view(converted_.get(), run.to, {count});
        if (run.to == SYLVITE_BF16) {
            to_bf16(x, out, options_, context_);
        } else if (run.from == SYLVITE_BF16) {
            from_bf16(x, out, context_);
        } else if (run.from == SYLVITE_F64) {
            std::copy_n(static_cast<const double *>(x.data), count, static_cast<float *>(out.data));
        } else {
            const auto *halves = static_cast<const uint16_t *>(x.data);
            std::transform(halves, halves + count, static_cast<uint32_t *>(out.data),
                           [&table = widened_halves()](uint16_t half) { return table[half]; });
        }
    }

    const InputFile &input_;
    OutputFile &output_;
    const ToBf16Options &options_;
    sylvite_context *context_;
    Progress progress_;
    std::unique_ptr<char[]> read_{new char[kBlock]};
    std::unique_ptr<char[]> converted_{new char[2 * kBlock]};
};

void convert_npy(const Job &job, const InputFile &input, const ConvertArguments &arguments) {
    const NpyHeader header = read_npy_header(input);
    require_float(job.input, header.layout.type);
    NpyLayout layout = header.layout;
    layout.type = NpyType::of_float(arguments.to);

    OutputFile output(job.output);
    if (arguments.add) {
        const Array x = Array::load_floats(job.input);
        const Array addend = Array::load_floats(*arguments.add);
        const Array sum(layout);
        add_to_bf16(x.view(), addend.view(), sum.view(), arguments.options, job.context);
        sum.save(output);
        return;
    }
    output.write(format_npy_header(layout));
    Stream stream(input, output, arguments.options, job.context);
    stream.append({header.data_offset, input.size() - header.data_offset, header.layout.type.dtype,
                   arguments.to, header.swapped_word});
    output.commit();
}

void convert_checkpoint(const Job &job, const InputFile &input, const ConvertArguments &arguments) {
    static const std::map<std::string, sylvite_dtype> floats = {
        {"F16", SYLVITE_F16}, {"BF16", SYLVITE_BF16}, {"F32", SYLVITE_F32}, {"F64", SYLVITE_F64}};
    SafetensorsHeader header = read_safetensors_header(input);
    if (arguments.add) {
        throw FileError(job.input, "is a checkpoint, but --add takes two .npy files");
    }
    std::map<std::string, Run> runs;
    for (StoredTensor &tensor : header.tensors) {
        Run &run = runs[tensor.name] = {tensor.offset, tensor.size, SYLVITE_U8, SYLVITE_U8};
        if (const auto found = floats.find(tensor.dtype); found != floats.end()) {
            run.from = found->second;
            run.to = arguments.to;
            tensor.dtype = run.to == SYLVITE_BF16 ? "BF16" : "F32";
            tensor.size = run.size / sylvite_dtype_size(run.from) * sylvite_dtype_size(run.to);
        }
    }
    // The format allows no padding. Widest first keeps every tensor aligned for those who map it.
    std::stable_sort(header.tensors.begin(), header.tensors.end(),
                     [](const StoredTensor &a, const StoredTensor &b) {
                         return a.element_size() > b.element_size();
                     });

    OutputFile output(job.output);
    output.write(format_safetensors_header(header));
    Stream stream(input, output, arguments.options, job.context);
    for (const StoredTensor &tensor : header.tensors) {
        stream.append(runs.at(tensor.name));
    }
    output.commit();
}

std::string extension_of(const std::filesystem::path &path) { return path.extension().string(); }

}  // namespace

void run_convert(const Job &job, const ConvertArguments &arguments) {
    if (arguments.to != SYLVITE_BF16 &&
        (arguments.add || arguments.options.rounding != SYLVITE_ROUND_NEAREST ||
         arguments.options.subnormals != SYLVITE_SUBNORMALS_KEEP)) {
        throw std::invalid_argument("--add, --rounding and --subnormals need --to bf16");
    }
    const InputFile input(job.input);
    // The name decides only for a file that lacks the magic, and then only which error it gets.
    const bool is_npy =
        input.head(kNpyMagic.size()) == kNpyMagic || extension_of(job.input) == ".npy";
    const std::string other_format = is_npy ? ".safetensors" : ".npy";
    if (extension_of(job.output) == other_format) {
        throw FileError(job.output,
                        "convert keeps the input's format, which is not " + other_format);
    }
    (is_npy ? convert_npy : convert_checkpoint)(job, input, arguments);
}

}  // namespace sylvite::tool
