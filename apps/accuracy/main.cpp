// sylvite-accuracy: measures pow's error against MPFR, on samples or exhaustively.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <cstdio>
#include <functional>
#include <future>
#include <map>

#include "accuracy/regions.h"
#include "accuracy/speed.h"
#include "accuracy/survey.h"
#include "sylvite/vulkan.hpp"

namespace sylvite::accuracy {
namespace {

constexpr uint64_t kBatch = 1 << 14;

struct Arguments {
    sylvite_dtype dtype = SYLVITE_F32;
    Function function = Function::kPow;
    sylvite_isa compare = SYLVITE_ISA_BEST;
    double count = 1e6;
    uint64_t seed = 1;
    bool scalar = false;
    bool vulkan = false;
    std::vector<std::string> regions = region_names();
    std::vector<double> exponents;
};

Context one_thread_of(sylvite_isa isa) {
    ContextOptions options;
    options.num_threads = 1;
    options.max_isa = isa;
    return Context(options);
}

// Judges batches on all threads, prints what was found, and tells whether every bound held.
bool sweep(const Arguments &arguments, Subject subject, const std::string &label, uint64_t batches,
           const std::function<std::vector<Operands>(uint64_t)> &batch) {
    subject.on_vulkan = arguments.vulkan;
    static const Context context =
        arguments.vulkan ? vulkan::create_context() : one_thread_of(SYLVITE_ISA_BEST);
    const Context other = one_thread_of(arguments.compare);
    sylvite_context *const second = arguments.compare != SYLVITE_ISA_BEST || arguments.vulkan
                                        ? static_cast<sylvite_context *>(other)
                                        : nullptr;
    std::atomic<uint64_t> next = 0;
    const auto work = [&] {
        std::vector<Findings> findings = start_findings(subject);
        for (uint64_t index = next++; index < batches; index = next++) {
            survey(subject, batch(index), context, second, findings);
        }
        return findings;
    };
    std::vector<std::future<std::vector<Findings>>> workers(get_num_threads());
    for (auto &worker : workers) {
        worker = std::async(std::launch::async, work);
    }
    std::vector<Findings> total = start_findings(subject);
    for (auto &worker : workers) {
        const std::vector<Findings> part = worker.get();
        for (size_t i = 0; i < total.size(); ++i) {
            total[i].merge(part[i]);
        }
    }
    bool passed = true;
    for (const Findings &findings : total) {
        fmt::print("{:<15} {}\n", label, describe(subject, findings));
        passed &= findings.passed();
    }
    std::fflush(stdout);
    return passed;
}

bool sample(const Arguments &arguments) {
    const Subject subject = {FloatType(arguments.dtype), arguments.function, arguments.scalar};
    const auto each = static_cast<uint64_t>(arguments.count) / arguments.regions.size();
    bool passed = sweep(arguments, {subject.type, subject.function}, "special", 1,
                        [&](uint64_t) { return special_pairs(subject.type, subject.function); });
    const std::vector<std::string> &names = region_names();
    for (const std::string &name : arguments.regions) {
        const size_t region = std::find(names.begin(), names.end(), name) - names.begin();
        passed &= sweep(arguments, subject, name, (each / kBatch) + 1, [&](uint64_t index) {
            const uint64_t seed = (arguments.seed << 40) + (index * names.size()) + region;
            auto pairs = sample_region(subject.type, subject.function, region, seed, kBatch);
            if (subject.scalar_exponent) {
                share_one_exponent(subject.type, subject.function, seed, pairs);
            }
            return pairs;
        });
    }
    return passed;
}

bool all_pairs(const Arguments &arguments) {
    const Subject subject = {FloatType(arguments.dtype), Function::kPow};
    return sweep(arguments, subject, "all pairs", (uint64_t{1} << 32) / kBatch, [](uint64_t index) {
        return consecutive_bases((index * kBatch) & 0xFFFF, (index * kBatch) >> 16, kBatch);
    });
}

bool all_bases(const Arguments &arguments) {
    const Subject subject = {FloatType(SYLVITE_F32), arguments.function, true};
    bool passed = true;
    for (const double exponent : arguments.exponents) {
        const uint64_t y = takes_integer(subject.function)
                               ? static_cast<uint32_t>(std::lround(exponent))
                               : subject.type.encode(exponent);
        passed &= sweep(
            arguments, subject, fmt::format("y = {:.8g}", exponent), (uint64_t{1} << 32) / kBatch,
            [y](uint64_t index) { return consecutive_bases(index * kBatch, y, kBatch); });
    }
    return passed;
}

template <class T> CLI::Validator one_of(const std::map<std::string, T> &choices) {
    return CLI::CheckedTransformer(choices);
}

int run(int argc, char **argv) {
    Arguments arguments;
    CLI::App app(
        "Measures the error of Sylvite's pow against MPFR. Exits with 1 if a bound fails.\n"
        "SYLVITE_ISA picks the variant and SYLVITE_NUM_THREADS the threads.");
    app.require_subcommand(1)->fallthrough();
    app.add_option("--compare", arguments.compare, "Also require the bits of this variant")
        ->transform(
            one_of<sylvite_isa>({{"baseline", SYLVITE_ISA_BASELINE}, {"avx2", SYLVITE_ISA_AVX2}}));

    app.add_flag("--vulkan", arguments.vulkan, "Run on the GPU, and also require the CPU's bits");
    app.add_option("--function", arguments.function, "Not for all-pairs")
        ->transform(one_of<Function>({{"pow", Function::kPow},
                                      {"powr", Function::kPowr},
                                      {"pown", Function::kPown},
                                      {"rootn", Function::kRootn}}));

    CLI::App *sampling = app.add_subcommand("sample", "Seeded pairs from the hard regions");
    sampling->add_option("type", arguments.dtype)
        ->required()
        ->transform(one_of<sylvite_dtype>({{"f16", SYLVITE_F16},
                                           {"bf16", SYLVITE_BF16},
                                           {"f32", SYLVITE_F32},
                                           {"f64", SYLVITE_F64}}));
    sampling->add_option("--count", arguments.count, "Pairs in all")->check(CLI::Range(1.0, 1e15));
    sampling->add_flag("--scalar", arguments.scalar, "Give each batch one exponent, as a scalar");
    sampling->add_option("--seed", arguments.seed);
    sampling->add_option("--region", arguments.regions)->check(CLI::IsMember(region_names()));

    CLI::App *pairs = app.add_subcommand("all-pairs", "All 2^32 pairs of a 16-bit type");
    pairs->add_option("type", arguments.dtype)
        ->required()
        ->transform(one_of<sylvite_dtype>({{"f16", SYLVITE_F16}, {"bf16", SYLVITE_BF16}}));

    CLI::App *bases = app.add_subcommand("all-bases", "All 2^32 f32 bases for each exponent");
    bases->add_option("exponents", arguments.exponents)->required();

    CLI::App *speed = app.add_subcommand("speed", "The time of f64 at high beside MPFR's");

    CLI11_PARSE(app, argc, argv);
    fmt::print("variant {}\n", sylvite_isa_name(get_isa()));
    if (*speed) {
        compare_speed_with_mpfr(one_thread_of(SYLVITE_ISA_BEST));
        return 0;
    }
    const bool passed = *sampling ? sample(arguments)
                        : *pairs  ? all_pairs(arguments)
                                  : all_bases(arguments);
    return passed ? 0 : 1;
}

}  // namespace
}  // namespace sylvite::accuracy

int main(int argc, char **argv) {
    try {
        return sylvite::accuracy::run(argc, argv);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "sylvite-accuracy: %s\n", error.what());
        return 2;
    }
}
