// The program that sylvite_add_kernel runs: Halide's own command line for generators, with
//   platform=ARCH-BITS-OS variant=NAME [feature=NAME...] [profile=FILE...] row=NAME
// in place of the target and the knobs. `row` is the library's kernel that does most of the work.
#include "generators/compile/command_line.h"
#include "generators/compile/variants.h"

namespace sylvite::compile {
namespace {

using Halide::Internal::starts_with;

CpuKernel nearest_kernel(const std::string &row, const std::string &type) {
    const bool converts = row.find("to_bf16") != std::string::npos || row == "from_bf16";
    CpuKernel kernel{row, {}, nullptr};
    if (starts_with(row, "pow")) {
        kernel.knobs.avx2.unroll = kernel.knobs.avx512.unroll = 4;
        kernel.knobs.neon.unroll = 2;
    } else if (converts) {
        kernel.knobs = CpuKnobs{0, 4, 0};
    } else if (starts_with(row, "lrn")) {
        kernel.knobs = CpuKnobs{0, 2, 0};
        kernel.knobs.avx2.unroll = 4;
    }
    if (starts_with(row, "lrn") || starts_with(row, "rescale")) {
        kernel.knobs.neon.vector_bytes = 32;
    }
    kernel.knobs = with_prefetch(kernel.knobs);
    kernel.converts_f16 = type == "f16";
    kernel.moves_bits_only = type.find("64") == std::string::npos &&
                             (starts_with(row, "shuffle") || (converts && row != "add_to_bf16"));
    return kernel;
}

std::vector<std::string> halide_arguments(const CommandLine &line) {
    if (line.value("platform").empty()) {
        return line.words();
    }
    const Platform platform(Halide::Target(line.value("platform")), {});
    const CpuKernel kernel = nearest_kernel(line.value("row"), line.value("type"));
    const Code code = platform.code(kernel, line.value("variant"), Profile(line.all("profile")));
    std::string target = platform.target_of(code.object).to_string();
    for (const std::string &feature : line.all("feature")) {
        target += "-" + feature;
    }
    std::vector<std::string> words = {"target=" + target};
    for (const auto &[knob, member] : CpuKnobs::members()) {
        words.push_back(knob + "=" + std::to_string(code.knobs.*member));
    }
    const std::set<std::string> own = {"platform", "variant", "feature", "profile", "row"};
    std::copy_if(
        line.words().begin(), line.words().end(), std::back_inserter(words),
        [&](const std::string &word) { return own.count(word.substr(0, word.find('='))) == 0; });
    return words;
}

}  // namespace
}  // namespace sylvite::compile

int main(int argc, char **argv) {
    using namespace sylvite::compile;
    std::vector<std::string> words;
    if (exit_status_of([&] { words = halide_arguments(CommandLine(argc, argv)); }) != 0) {
        return 1;
    }
    std::vector<char *> pointers = {argv[0]};
    for (std::string &word : words) {
        pointers.push_back(word.data());
    }
    return Halide::Internal::generate_filter_main(static_cast<int>(pointers.size()),
                                                  pointers.data());
}
