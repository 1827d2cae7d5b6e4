// Window sums of terms that are already worked out: every pass after the first.
#include "generators/families/cpu.h"
#include "generators/families/vulkan.h"
#include "generators/recipe/expression.h"

namespace sylvite::recipe {
namespace {

using namespace detail;

// A device adds windows of any size and rank with these two, and joins the parts of long rows.
void add_shaders(compile::Table &table) {
    const Types reals = {Type::f32, Type::f64};
    Signature four = *map("add_four")
                          .input("a")
                          .types(reals)
                          .input("b")
                          .input("c")
                          .input("d")
                          .output("out")
                          .signature();
    four.recipe = [](Operands &in) { return in["a"] + in["b"] + in["c"] + in["d"] + 0; };
    Signature row =
        *along_axes("add_row").input("x").types(reals).output("out").per_row().signature();
    row.recipe = [](Operands &in) { return sum(in["x"]); };
    for (const Signature &signature : {four, row}) {
        families::add_shaders(table, signature, programs_of(signature), true);
        table.header += "#include \"vulkan/shader_record.h\"\n" +
                        c_linkage("extern const " + families::c_shaders_of(signature) + ";\n");
    }
    for (const Type type : reals) {
        families::add_join_shader(table, type);
    }
}

void add_rows(compile::Table &table) {
    if (table.vulkan) {
        add_shaders(table);
    }
    Signature signature =
        *strided_window("plain_sum").input("x").output("out").arithmetic_type().signature();
    signature.operands[0].types = {Type::f32, Type::f64};
    signature.recipe = [](Operands &in) { return window_sum(in["x"]); };
    families::CpuKernels cpu(table);
    for (const Program &program : programs_of(signature)) {
        const std::string name = std::string("of_") + name_of(program.arithmetic);
        table.source +=
            c_only_stage(name, program, cpu.kernels_of(signature, program, program.stages[0]));
    }
    const std::string function = "const struct sylvitek_stage *sylvitek_plain_sum(int type)";
    table.header += c_linkage(function + ";\n");
    table.source += function + " { return type == SYLVITE_F32 ? &of_f32 : &of_f64; }\n";
}

const compile::Rows rows(add_rows);

}  // namespace
}  // namespace sylvite::recipe
