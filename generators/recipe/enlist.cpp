// Turns the operations of a unit into rows of the table of kernels.
#include "generators/compile/table.h"
#include "generators/families/cpu.h"
#include "generators/recipe/emit.h"

namespace sylvite::recipe::detail {
namespace {

void add_operation(compile::Table &table, families::CpuKernels &cpu, const Signature &signature) {
    check_signature(signature);
    const std::vector<Program> programs = programs_of(signature);
    if (signature.family != SYLVITEK_SPECIAL) {
        cpu.add_settings(signature);
    }
    const KernelsOf kernels_of = [&](const Program &program, const Stage &stage) {
        return cpu.kernels_of(signature, program, stage);
    };
    table.source += c_definitions(signature, programs, kernels_of, "NULL");
    if (signature.header.empty()) {
        table.public_header += c_linkage(c_declarations(signature));
    }
}

void add_operations(compile::Table &table, const std::vector<std::shared_ptr<Signature>> &all) {
    const std::string standard_headers = "#include <math.h>\n#include <string.h>\n\n";
    table.source += standard_headers;
    table.public_header += standard_headers + "#include \"sylvite/core.h\"\n\n";
    families::CpuKernels cpu(table);
    for (const auto &signature : all) {
        try {
            add_operation(table, cpu, *signature);
        } catch (const Mistake &mistake) {
            throw Mistake("operation '" + signature->name + "': " + mistake.what());
        }
        table.operations.push_back(signature->name);
    }
}

}  // namespace

void enlist(const std::shared_ptr<Signature> &signature) {
    static std::vector<std::shared_ptr<Signature>> all;
    static const compile::Rows rows([](compile::Table &table) { add_operations(table, all); });
    all.push_back(signature);
}

}  // namespace sylvite::recipe::detail
