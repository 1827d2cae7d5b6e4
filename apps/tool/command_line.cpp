#include "command_line.h"

#include <CLI/CLI.hpp>

#include <iostream>
#include <map>
#include <memory>

#include "commands.h"
#include "convert/convert.h"
#include "dense/operations.h"
#include "io/file_error.h"
#include "parsing.h"
#include "sparse/sort.h"
#include "sylvite/vulkan.hpp"

namespace sylvite::tool {
namespace {

// ---- Kinds of option ----

// Python's spelling, and the same with hyphens.
std::string spellings(const std::string &name) {
    std::string hyphenated = name;
    std::replace(hyphenated.begin(), hyphenated.end(), '_', '-');
    return "--" + name + (hyphenated == name ? "" : ",--" + hyphenated);
}

// `store` throws std::invalid_argument with the rule that the text breaks.
CLI::Option *add_parsed(CLI::App &app, const std::string &name, const char *type, const char *help,
                        const std::function<void(const std::string &)> &store) {
    const auto parse = [name, store](const std::string &text) {
        try {
            store(text);
        } catch (const std::invalid_argument &rule) {
            throw CLI::ValidationError("--" + name + " is '" + text + "', but " + rule.what());
        }
    };
    return app.add_option_function<std::string>(spellings(name), parse, help)->type_name(type);
}

template <class T>
CLI::Option *add_integer(CLI::App &app, const char *name, T &to, const char *help,
                         int64_t least = kAnyInteger<T>) {
    return add_parsed(app, name, "INT", help, [&to, least](const std::string &text) {
        to = parse_integer(text, static_cast<T>(least));
    });
}

CLI::Option *add_choice(CLI::App &app, const char *name, int32_t &to,
                        const std::map<std::string, int32_t> &choices, const char *help) {
    std::string names;
    for (const auto &choice : choices) {
        names += (names.empty() ? "" : "|") + choice.first;
    }
    return add_parsed(app, name, names.c_str(), help, [=, &to](const std::string &text) {
        if (choices.count(text) == 0) {
            throw std::invalid_argument("must be one of " + names);
        }
        to = choices.at(text);
    });
}

void require_one_of(CLI::App &app, const CLI::Option *first, const CLI::Option *second) {
    app.parse_complete_callback([=] {
        if (first->empty() == second->empty()) {
            throw CLI::ValidationError("give exactly one of " + first->get_name() + " and " +
                                       second->get_name());
        }
    });
}

// ---- Commands ----

// The options that decide where a command runs.
struct Placement {
    ContextOptions cpu;
    std::optional<int32_t> vulkan_device;
};

Context make_context(const Placement &placement) {
    return placement.vulkan_device ? vulkan::create_context(*placement.vulkan_device)
                                   : Context(placement.cpu);
}

void add_device(CLI::App &app, Placement &placement) {
    add_parsed(app, "device", "cpu|vulkan[:N]", "Where to compute; `info` lists the Vulkan devices",
               [&placement](const std::string &text) {
                   const std::string numbered = "vulkan:";
                   if (text.compare(0, numbered.size(), numbered) == 0) {
                       placement.vulkan_device = parse_integer(text.substr(numbered.size()), 0);
                   } else if (text == "vulkan") {
                       placement.vulkan_device = 0;
                   } else if (text != "cpu") {
                       throw std::invalid_argument("must be cpu, vulkan or vulkan:N");
                   }
               });
}

// A command that reads IN and writes OUT, and the arguments that its own options fill in.
template <class Arguments> struct FileCommand {
    CLI::App &app;
    Arguments &arguments;
    Placement &placement;
};

template <class Arguments>
FileCommand<Arguments> add_file_command(CLI::App &tool, const char *name, const char *summary,
                                        void (*run)(const Job &, const Arguments &),
                                        Arguments arguments = {}) {
    struct State {
        Job job;
        Placement placement;
        Arguments arguments;
    };
    const auto state = std::make_shared<State>(State{{}, {}, std::move(arguments)});
    CLI::App &app = *tool.add_subcommand(name, summary);
    app.add_option("IN", state->job.input, "The file to read")->required();
    app.add_option("-o,--out", state->job.output, "The file to write, which may be IN")->required();
    add_integer(app, "threads", state->placement.cpu.num_threads, "The most threads to use", 1);
    if constexpr (!std::is_same_v<Arguments, SortArguments>) {
        add_device(app, state->placement);
    }
    app.callback([state, run] {
        const Context context = make_context(state->placement);
        state->job.context = context;
        state->job.on_device = state->placement.vulkan_device.has_value();
        try {
            run(state->job, state->arguments);
        } catch (const Error &error) {
            throw FileError(state->job.input, error.what());
        }
    });
    return {app, state->arguments, state->placement};
}

const CLI::Option *add_dense_option(CLI::App &app, const DenseOption &option) {
    const auto store_truth = [store = option.store](bool truth) { store(truth ? "1" : "0"); };
    switch (option.takes) {
    case DenseOption::Takes::kNothing:
        return app.add_flag_function(
            spellings(option.name), [store_truth](int64_t count) { store_truth(count > 0); },
            option.help);
    case DenseOption::Takes::kTruth:
        return app.add_option_function<bool>(spellings(option.name), store_truth, option.help)
            ->type_name(option.type);
    default:
        return add_parsed(app, option.name, option.type.c_str(), option.help.c_str(), option.store)
            ->required(option.required);
    }
}

void add_dense(CLI::App &tool, const sylvitek_operation &operation) {
    auto command = add_file_command(tool, operation.name, summary_of(operation).c_str(), run_dense,
                                    DenseArguments(operation));
    std::vector<const CLI::Option *> alternatives;
    for (const DenseOption &option : options_of(command.arguments)) {
        const CLI::Option *added = add_dense_option(command.app, option);
        if (option.is_alternative) {
            alternatives.push_back(added);
        }
    }
    if (!alternatives.empty()) {
        require_one_of(command.app, alternatives.at(0), alternatives.at(1));
    }
}

void add_convert(CLI::App &tool) {
    auto command = add_file_command(
        tool, "convert", "Convert the floats of a .npy, a .safetensors or a model's folder",
        run_convert);
    CLI::App &app = command.app;
    ConvertArguments &arguments = command.arguments;
    add_choice(app, "to", arguments.to,
               {{"bf16", SYLVITE_BF16},
                {"f16", SYLVITE_F16},
                {"f32", SYLVITE_F32},
                {"f64", SYLVITE_F64},
                {"e4m3fn", SYLVITE_F8_E4M3FN},
                {"e5m2", SYLVITE_F8_E5M2},
                {"fp8", kScaledFp8}},
               "The type; fp8 gives linear layers e4m3fn with a scale for each block")
        ->required();
    app.add_option("--keep", arguments.keep, "Copy the tensors whose names match; may be repeated")
        ->type_name("GLOB")
        ->allow_extra_args(false);
    app.add_flag("--saturate", arguments.saturate, "Clamp what is too large for the type");
    app.add_flag("--dequantize", arguments.dequantize, "Read back what --to fp8 writes");
    add_parsed(app, "block", "INT[,INT]", "The rows and columns that share a scale (default 128)",
               [&arguments](const std::string &text) {
                   const std::vector<int64_t> sides = parse_integers<int64_t>(text, 1, 2);
                   if (std::max(sides.front(), sides.back()) > kLargestBlockSide) {
                       throw std::invalid_argument("must be at most " +
                                                   std::to_string(kLargestBlockSide));
                   }
                   arguments.block = {sides.front(), sides.back()};
               });
    add_parsed(app, "report", "FILE", "Write what each tensor lost, as JSON",
               [&arguments](const std::string &path) { arguments.report = path; });
    add_choice(app, "rounding", arguments.rounding,
               {{"nearest", SYLVITE_ROUND_NEAREST},
                {"truncate", SYLVITE_ROUND_TRUNCATE},
                {"stochastic", SYLVITE_ROUND_STOCHASTIC}},
               "Default nearest; truncate is for bf16");
    add_parsed(app, "seed", "INT", "For stochastic rounding",
               [&arguments](const std::string &text) {
                   arguments.seed = parse_integer<uint64_t>(text, 0);
               });
    add_choice(app, "subnormals", arguments.subnormals,
               {{"keep", SYLVITE_SUBNORMALS_KEEP}, {"flush", SYLVITE_SUBNORMALS_FLUSH}},
               "To bf16 (default keep)");
    add_parsed(app, "add", "FILE", "A .npy to add in f32 before converting to bf16",
               [&arguments](const std::string &path) { arguments.add = path; });
}

void add_sort(CLI::App &tool) {
    auto command =
        add_file_command(tool, "sort", "Sort the entries of a .mtx or .tns, or its .gz", run_sort);
    CooOptions &options = command.arguments.options;
    add_parsed(command.app, "order", "INT,...", "The modes from 0, most significant first",
               [&options](const std::string &text) {
                   const std::vector<int32_t> modes =
                       parse_integers(text, kAnyInteger<int32_t>, SYLVITE_COO_MAX_RANK);
                   options.order_count = static_cast<int32_t>(modes.size());
                   std::copy(modes.begin(), modes.end(), options.order);
               });
    command.app.add_flag("--coalesce", command.arguments.coalesce,
                         "Sum entries with equal indices");
    add_choice(command.app, "reduce", options.reduce,
               {{"sum", SYLVITE_REDUCE_SUM},
                {"mean", SYLVITE_REDUCE_MEAN},
                {"min", SYLVITE_REDUCE_MIN},
                {"max", SYLVITE_REDUCE_MAX},
                {"first", SYLVITE_REDUCE_FIRST},
                {"last", SYLVITE_REDUCE_LAST}},
               "Coalesce in this way")
        ->each([&coalesce = command.arguments.coalesce](const std::string &) { coalesce = true; });
    command.app.add_flag("--stable", "Keep equal indices in the file's order (always done)");
}

}  // namespace

int run_command_line(int argc, char **argv) {
    CLI::App tool("Sylvite's tensor operations, on files.", "sylvite");
    tool.set_version_flag("--version", version());
    tool.require_subcommand(0, 1);
    tool.failure_message([](const CLI::App *, const CLI::Error &error) {
        return "sylvite: " + std::string(error.what()) + " (see --help)\n";
    });

    for (const sylvitek_operation *operation : dense_commands()) {
        add_dense(tool, *operation);
    }
    add_convert(tool);
    add_sort(tool);
    tool.add_subcommand("info",
                        "Print the version, the CPU variant, the threads and the Vulkan devices")
        ->callback(run_info);

    try {
        tool.parse(argc, argv);
    } catch (const CLI::ParseError &error) {
        return tool.exit(error) == 0 ? 0 : 2;
    }
    if (tool.get_subcommands().empty()) {
        std::cerr << tool.help();
        return 2;
    }
    return 0;
}

}  // namespace sylvite::tool
