// Turns the operations of a unit into rows of the table of kernels.
#include "generators/compile/table.h"
#include "generators/families/cpu.h"
#include "generators/families/vulkan.h"
#include "generators/recipe/emit.h"

namespace sylvite::recipe::detail {
namespace {

// Returns the operation's sylvitek_shader_source. Sylvite's own give only their names, so that a
// program that opens no device links no shader.
std::string add_shaders(compile::Table &table, const Signature &signature,
                        const std::vector<Program> &programs, std::string &list) {
    if (!table.vulkan || programs.empty()) {
        return "{NULL, NULL}";
    }
    families::add_shaders(table, signature, programs);
    const std::string name = '"' + signature.name + '"';
    const std::string array = "sylvitek_shaders_of_" + signature.name;
    if (table.library.empty()) {
        list += "{" + name + ", " + array + "}, ";
        return "{" + name + ", NULL}";
    }
    table.source += "#include \"vulkan/shader_record.h\"\nextern const " +
                    families::c_shaders_of(signature) + ";\n";
    return "{NULL, " + array + "}";
}

void add_operation(compile::Table &table, families::CpuKernels &cpu, const Signature &signature,
                   std::string &shader_list) {
    check_signature(signature);
    const std::vector<Program> programs = programs_of(signature);
    if (signature.family != SYLVITEK_SPECIAL) {
        cpu.add_settings(signature);
    }
    const KernelsOf kernels_of = [&](const Program &program, const Stage &stage) {
        return cpu.kernels_of(signature, program, stage);
    };
    const std::string shaders = add_shaders(table, signature, programs, shader_list);
    table.source += c_definitions(signature, programs, kernels_of, shaders);
    if (signature.header.empty()) {
        table.public_header += c_linkage(c_declarations(signature));
    }
}

void add_operations(compile::Table &table, const std::vector<std::shared_ptr<Signature>> &all) {
    const std::string standard_headers = "#include <math.h>\n#include <string.h>\n\n";
    table.source += standard_headers;
    table.public_header += standard_headers + "#include \"sylvite/core.h\"\n\n";
    families::CpuKernels cpu(table);
    std::string shader_list;
    for (const auto &signature : all) {
        try {
            add_operation(table, cpu, *signature, shader_list);
        } catch (const Mistake &mistake) {
            throw Mistake("operation '" + signature->name + "': " + mistake.what());
        }
        table.operations.push_back(signature->name);
    }
    table.listed_shaders = shader_list;
}

std::vector<std::shared_ptr<Signature>> &roll() {
    static std::vector<std::shared_ptr<Signature>> all;
    return all;
}

}  // namespace

const std::vector<std::shared_ptr<Signature>> &enlisted() { return roll(); }

void enlist(const std::shared_ptr<Signature> &signature) {
    static const compile::Rows rows([](compile::Table &table) { add_operations(table, roll()); });
    roll().push_back(signature);
}

}  // namespace sylvite::recipe::detail
