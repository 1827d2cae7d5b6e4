// The program of a unit. cmake/SylviteKernels.cmake and the tuner run it.
//
//   write=records|shaders|OBJECT  what to write; variants.cpp lists the objects
//   unit=NAME out=FOLDER target=ARCH-BITS-OS [library=NAME] [vulkan=0] [emulate_fma=0]
//   profile=FILE...  variant=NAME...  The variants to build, if not all.
//   stage=WORD...    The command of the LLVM stage, if there is one.
//   only=ROW...      Leaves out the other kernels and shaders, and the free text.
//
// With listing=UNIT.json... in place of `write`, it only checks the profiles against those.
#include "generators/compile/command_line.h"
#include "generators/compile/outputs.h"
#include "generators/math/fma.h"

namespace sylvite::compile {
namespace {

template <class Row> void keep_only(std::vector<Row> &rows, const std::vector<std::string> &names) {
    const auto is_other = [&](const Row &row) {
        return std::find(names.begin(), names.end(), row.name) == names.end();
    };
    rows.erase(std::remove_if(rows.begin(), rows.end(), is_other), rows.end());
}

void run(const CommandLine &line) {
    const Profile profile(line.all("profile"));
    const std::string what = line.value("write");
    if (what.empty()) {
        return report_unknown_rows(profile, line.all("listing"));
    }
    Build build{{},
                Platform(Halide::Target(line.value("target")), line.all("variant")),
                profile,
                LlvmStage(line.all("stage")),
                line.value("out"), line.value("emulate_fma") != "0"};
    Table &table = build.table;
    table.unit = line.value("unit");
    table.library = line.value("library");
    table.vulkan = line.value("vulkan") != "0";
    algorithms::fma_emulation() = algorithms::FmaEmulation::kAsked;
    fill(table);
    if (const std::vector<std::string> only = line.all("only"); !only.empty()) {
        keep_only(table.kernels, only);
        keep_only(table.shaders, only);
        table.header = table.source = table.vulkan_source = "";
    }
    if (what == "records") {
        write_records(build);
        write_listing(build);
    } else if (what == "shaders") {
        write_shaders(build);
    } else {
        write_object(build, what);
    }
}

}  // namespace
}  // namespace sylvite::compile

int main(int argc, char **argv) {
    using namespace sylvite::compile;
    return exit_status_of([&] { run(CommandLine(argc, argv)); });
}
