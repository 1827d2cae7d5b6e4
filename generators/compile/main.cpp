// The program of a unit. cmake/SylviteKernels.cmake and the tuner run it.
//
//   write=records|shaders|OBJECT...  what to write; variants.cpp lists the objects
//   unit=NAME out=FOLDER target=ARCH-BITS-OS [library=NAME] [vulkan=0] [emulate_fma=0]
//   profile=FILE...  variant=NAME...  The variants to build, if not all.
//   stage=WORD...    The command of the LLVM stage, if there is one.
//   only=SYMBOL      Leaves out the other rows, and the free text.
//
// With listing=UNIT.json... in place of `write`, it only checks the profiles against those,
// and with print=1 prints what they say of those rows.
#include "generators/compile/command_line.h"
#include "generators/compile/outputs.h"
#include "generators/math/fma.h"

namespace sylvite::compile {
namespace {

void keep_only(Build &build, const std::string &symbol) {
    const auto keep = [&](auto &rows, const char *suffix) {
        const auto is_other = [&](const auto &row) {
            return build.symbol(row.name + suffix) != symbol;
        };
        rows.erase(std::remove_if(rows.begin(), rows.end(), is_other), rows.end());
    };
    Table &table = build.table;
    keep(table.kernels, "");
    keep(table.settings, "");
    keep(table.shaders, "_vulkan");
    table.header = table.source = table.vulkan_source = table.listed_shaders = "";
}

void run(const CommandLine &line) {
    const Profile profile(line.all("profile"));
    if (line.value("write").empty()) {
        report_unknown_rows(profile, line.all("listing"));
        if (line.value("print") == "1") {
            print_tuned_knobs(profile, line.all("listing"));
        }
        return;
    }
    Build build{{},
                Platform(Halide::Target(line.value("target")), line.all("variant")),
                profile,
                LlvmStage(line.all("stage")),
                line.value("out"),
                line.value("emulate_fma") != "0"};
    Table &table = build.table;
    table.unit = line.value("unit");
    table.library = line.value("library");
    table.vulkan = line.value("vulkan") != "0";
    algorithms::fma_emulation() = algorithms::FmaEmulation::kAsked;
    fill(table);
    if (const std::string symbol = line.value("only"); !symbol.empty()) {
        keep_only(build, symbol);
    }
    for (const std::string &what : line.all("write")) {
        if (what == "records") {
            write_records(build);
            write_listing(build);
        } else if (what == "shaders") {
            write_shaders(build);
        } else {
            write_object(build, what);
        }
    }
}

}  // namespace
}  // namespace sylvite::compile

int main(int argc, char **argv) {
    using namespace sylvite::compile;
    return exit_status_of([&] { run(CommandLine(argc, argv)); });
}
