#include "command_line.h"

#include <CLI/CLI.hpp>

#include <charconv>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <sstream>

#include "commands.h"
#include "dense/convert.h"
#include "dense/operations.h"
#include "io/file_error.h"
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

// CLI11 reads 010 as octal and clamps what overflows.
template <class T> T parse_integer(const std::string &text, T least) {
    T value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc::result_out_of_range) {
        throw std::invalid_argument("must fit " + std::to_string(8 * sizeof(T)) + " bits");
    }
    if (error != std::errc() || end != text.data() + text.size()) {
        throw std::invalid_argument("must be an integer");
    }
    if (value < least) {
        throw std::invalid_argument("must be at least " + std::to_string(least));
    }
    return value;
}

// The most negative values mean "not given" to the library.
template <class T> constexpr T kAnyInteger = -std::numeric_limits<T>::max();

template <class T>
std::vector<T> parse_integers(const std::string &text, T least, size_t most = SYLVITE_MAX_RANK) {
    std::vector<T> values;
    std::istringstream entries(text);
    for (std::string entry; std::getline(entries, entry, ',');) {
        values.push_back(parse_integer(CLI::detail::trim(entry), least));
    }
    if (values.empty() || values.size() > most) {
        throw std::invalid_argument("must have 1 to " + std::to_string(most) + " entries");
    }
    return values;
}

Operand parse_operand(const std::string &text) {
    char *end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    return !text.empty() && *end == '\0' ? Operand(number) : Operand(text);
}

template <class T>
CLI::Option *add_integer(CLI::App &app, const char *name, T &to, const char *help,
                         int64_t least = kAnyInteger<T>) {
    return add_parsed(app, name, "INT", help, [&to, least](const std::string &text) {
        to = parse_integer(text, static_cast<T>(least));
    });
}

CLI::Option *add_integers(CLI::App &app, const char *name, std::vector<int64_t> &to,
                          const char *help, int64_t least = kAnyInteger<int64_t>) {
    return add_parsed(app, name, "INT,...", help,
                      [&to, least](const std::string &text) { to = parse_integers(text, least); });
}

template <class Options> CLI::Option *add_axes(CLI::App &app, Options &options, const char *help) {
    return add_parsed(app, "axis", "INT,...", help, [&options](const std::string &text) {
        const std::vector<int32_t> axes = parse_integers(text, kAnyInteger<int32_t>);
        options.axis_count = static_cast<int32_t>(axes.size());
        std::copy(axes.begin(), axes.end(), options.axes);
    });
}

template <class T>
CLI::Option *add_number(CLI::App &app, const char *name, T &to, const char *help) {
    return add_parsed(app, name, "NUMBER", help, [&to](const std::string &text) {
        const Operand operand = parse_operand(text);
        if (!std::holds_alternative<double>(operand)) {
            throw std::invalid_argument("must be a number");
        }
        to = std::get<double>(operand);
    });
}

CLI::Option *add_operand(CLI::App &app, const char *name, std::optional<Operand> &to,
                         const char *help) {
    return add_parsed(app, name, "NUMBER|FILE", help,
                      [&to](const std::string &text) { to = parse_operand(text); });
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
                                        void (*run)(const Job &, const Arguments &)) {
    struct State {
        Job job;
        Placement placement;
        Arguments arguments;
    };
    const auto state = std::make_shared<State>();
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
        try {
            run(state->job, state->arguments);
        } catch (const Error &error) {
            throw FileError(state->job.input, error.what());
        }
    });
    return {app, state->arguments, state->placement};
}

void add_shuffle(CLI::App &tool) {
    auto command = add_file_command(tool, "shuffle", "Shuffle the channels of a .npy", run_shuffle);
    CLI::App &app = command.app;
    ShuffleOptions &options = command.arguments;
    add_integer(app, "axis", options.axis, "The channel axis (default 1)");
    const auto *groups = add_integer(app, "groups", options.groups, "As in PyTorch and ncnn", 1);
    const auto *size = add_integer(app, "group_size", options.group_size, "As in oneDNN", 1);
    require_one_of(app, groups, size);
    app.add_flag_function(
        "--backward", [&options](int64_t count) { options.backward = count > 0; },
        "Apply the inverse permutation");
    add_integer(app, "block_axis", options.block_axis,
                "The inner channel axis of a blocked layout");
    add_integer(app, "channels", options.channels, "The channels, if the last block is padded", 1);
}

void add_sqsum(CLI::App &tool) {
    auto command = add_file_command(tool, "sqsum", "Sum squares over windows of a .npy", run_sqsum);
    CLI::App &app = command.app;
    SqsumArguments &arguments = command.arguments;
    add_integers(app, "window", arguments.window, "Its extents along the last axes", 1)->required();
    add_integers(app, "stride", arguments.stride, "The steps (default: the window)", 1);
    add_integers(app, "lead", arguments.lead, "How far each window starts early (default 0)");
    app.add_option("--square", arguments.square, "False only adds (default True)")
        ->type_name("True|False");
}

void add_normalize(CLI::App &tool) {
    auto command =
        add_file_command(tool, "normalize", "Scale a .npy to unit L2 norms", run_normalize);
    CLI::App &app = command.app;
    NormalizeOptions &options = command.arguments.options;
    add_axes(app, options, "The axes of each norm")->required();
    add_number(app, "eps", options.eps, "Guards against small norms (default 1e-12)");
    add_choice(app, "eps_mode", options.eps_mode,
               {{"add", SYLVITE_EPS_ADD},
                {"max_norm", SYLVITE_EPS_MAX_NORM},
                {"max_sum", SYLVITE_EPS_MAX_SUM}},
               "How eps applies (default max_norm)");
    add_operand(app, "scale", command.arguments.scale,
                "A further factor, or a .npy vector of them");
    add_integer(app, "scale_axis", options.scale_axis, "The axis of that vector (default 1)");
}

void add_lrn(CLI::App &tool) {
    auto command = add_file_command(tool, "lrn", "Local response normalisation of a .npy", run_lrn);
    CLI::App &app = command.app;
    LrnOptions &options = command.arguments.options;
    add_integer(app, "size", options.size, "The window's extent along each axis")->required();
    add_axes(app, options, "The window's axes (default 1)");
    add_number(app, "alpha", options.alpha, "Scales the mean square (default 1e-4)");
    add_number(app, "beta", options.beta, "The exponent (default 0.75)");
    add_number(app, "k", options.k, "Added before the power (default 1)");
    add_integer(app, "lead", options.lead, "How far it starts early (default (size - 1) / 2)");
}

void add_pow(CLI::App &tool) {
    auto command = add_file_command(tool, "pow", "Raise a .npy to a power", run_pow);
    CLI::App &app = command.app;
    PowArguments &arguments = command.arguments;
    const auto *exponent =
        add_operand(app, "exponent", arguments.exponent, "A number, or a .npy that broadcasts");
    const auto *base =
        add_number(app, "base", arguments.base, "Raise this to each element instead");
    require_one_of(app, exponent, base);
    add_choice(app, "accuracy", arguments.options.accuracy,
               {{"default", SYLVITE_ACCURACY_DEFAULT},
                {"fast", SYLVITE_ACCURACY_FAST},
                {"high", SYLVITE_ACCURACY_HIGH}},
               "The error bound");
}

void add_convert(CLI::App &tool) {
    auto command = add_file_command(tool, "convert", "Convert the floats of a .npy or .safetensors",
                                    run_convert);
    CLI::App &app = command.app;
    ConvertArguments &arguments = command.arguments;
    add_choice(app, "to", arguments.to, {{"bf16", SYLVITE_BF16}, {"f32", SYLVITE_F32}},
               "The type to convert to")
        ->required();
    add_choice(app, "rounding", arguments.options.rounding,
               {{"nearest", SYLVITE_ROUND_NEAREST}, {"truncate", SYLVITE_ROUND_TRUNCATE}},
               "To bf16 (default nearest)");
    add_choice(app, "subnormals", arguments.options.subnormals,
               {{"keep", SYLVITE_SUBNORMALS_KEEP}, {"flush", SYLVITE_SUBNORMALS_FLUSH}},
               "To bf16 (default keep)");
    add_parsed(app, "add", "FILE", "An f32 .npy to add before converting to bf16",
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

    add_shuffle(tool);
    add_sqsum(tool);
    add_normalize(tool);
    add_lrn(tool);
    add_pow(tool);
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
