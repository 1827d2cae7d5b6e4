// Window sums of terms that are already worked out: every pass after the first.
#include "generators/families/cpu.h"
#include "generators/recipe/expression.h"

namespace sylvite::recipe {
namespace {

using namespace detail;

void add_rows(compile::Table &table) {
    Signature signature =
        *strided_window("plain_sum").input("x").output("out").arithmetic_type().signature();
    signature.operands[0].types = {Type::f32, Type::f64};
    signature.recipe = [](Operands &in) { return window_sum(in["x"]); };
    families::CpuKernels cpu(table);
    for (const Program &program : programs_of(signature)) {
        const std::string name = std::string("of_") + name_of(program.arithmetic);
        const Stage &stage = program.stages[0];
        const std::string fields =
            c_stage(table.source, name, program, stage, cpu.kernels_of(signature, program, stage));
        table.source += "static const struct sylvitek_stage " + name + " = " + fields + ";\n";
    }
    const std::string function = "const struct sylvitek_stage *sylvitek_plain_sum(int type)";
    table.header += c_linkage(function + ";\n");
    table.source += function + " { return type == SYLVITE_F32 ? &of_f32 : &of_f64; }\n";
}

const compile::Rows rows(add_rows);

}  // namespace
}  // namespace sylvite::recipe
