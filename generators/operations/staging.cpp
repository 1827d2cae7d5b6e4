// The conversions through which a kernel serves operands of other types.
#include "generators/families/cpu.h"
#include "generators/recipe/expression.h"

namespace sylvite::recipe {
namespace {

using namespace detail;

void add_rows(compile::Table &table) {
    Signature signature = *map("convert_tile").input("x").output("out").signature();
    const Types narrow = {Type::f16, Type::bf16, Type::e4m3fn, Type::e5m2};
    const Types integers = {Type::boolean, Type::i8,  Type::u8,  Type::i16, Type::u16,
                            Type::i32,     Type::u32, Type::i64, Type::u64};
    families::CpuKernels cpu(table);
    std::string cases;
    const auto add = [&](Type from, Type to, bool is_rare) {
        Program program;
        program.arithmetic = from == Type::f64 || to == Type::f64 ? Type::f64 : Type::f32;
        program.types = {from, to};
        Operands in(signature, program.types);
        program.graph.results = {in["x"].node()};
        cut_into_stages(signature, program);
        const std::string name = std::string("from_") + name_of(from) + "_to_" + name_of(to);
        const Stage &stage = program.stages[0];
        const std::string fields =
            c_stage(table.source, name, program, stage, cpu.kernels_of(signature, program, stage));
        table.kernels.back().cold = is_rare;
        table.kernels.back().knobs = {};
        table.source += "static const struct sylvitek_stage " + name + " = " + fields + ";\n";
        cases += "    case " +
                 std::to_string((static_cast<int>(from) * 32) + static_cast<int>(to)) +
                 ": return &" + name + ";\n";
    };
    for (const Type real : {Type::f32, Type::f64}) {
        add(real, real == Type::f32 ? Type::f64 : Type::f32, false);
        for (const Type type : narrow) {
            const bool is_rare = real == Type::f64;
            add(type, real, is_rare);
            add(real, type, is_rare);
        }
        for (const Type type : integers) {
            add(type, real, true);
        }
    }
    const std::string function =
        "const struct sylvitek_stage *sylvitek_conversion(int from, int to)";
    table.header += c_linkage(function + ";\n");
    table.source += function + " {\n    switch (from * 32 + to) {\n" + cases +
                    "    default: return NULL;\n    }\n}\n";
}

const compile::Rows rows(add_rows);

}  // namespace
}  // namespace sylvite::recipe
