#include "command_line.h"

#include <CLI/CLI.hpp>

#include <memory>

#include "commands.h"

namespace sylvite::tool {
namespace {

// The options that decide where a command runs.
struct Placement {
    ContextOptions cpu;
};

Context make_context(const Placement &placement) { return Context(placement.cpu); }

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
    app.add_option("--threads", state->placement.cpu.num_threads, "The most threads to use")
        ->check(CLI::Range(1, SYLVITE_MAX_THREADS));
    app.callback([state, run] {
        const Context context = make_context(state->placement);
        state->job.context = context;
        run(state->job, state->arguments);
    });
    return {app, state->arguments, state->placement};
}

}  // namespace

int run_command_line(int argc, char **argv) {
    CLI::App tool("Sylvite's tensor operations, on files.", "sylvite");
    tool.set_version_flag("--version", version());
    tool.require_subcommand(1);

    tool.add_subcommand("info", "Print the version, the CPU variant and the thread count")
        ->callback(run_info);

    try {
        tool.parse(argc, argv);
    } catch (const CLI::ParseError &error) {
        return tool.exit(error) == 0 ? 0 : 2;
    }
    return 0;
}

}  // namespace sylvite::tool
