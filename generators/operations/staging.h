// The conversions through which a kernel serves operands of other types.
#pragma once

#include "generators/families/cpu.h"
#include "generators/recipe/expression.h"

namespace sylvite::recipe::detail {

struct Conversion {
    Type from;
    Type to;
    bool is_rare;
};

// Each way between `types` and both types of arithmetic.
inline std::vector<Conversion> to_and_from_arithmetic(const Types &types) {
    std::vector<Conversion> conversions;
    for (const Type real : {Type::f32, Type::f64}) {
        for (const Type type : types) {
            conversions.push_back({type, real, real == Type::f64});
            conversions.push_back({real, type, real == Type::f64});
        }
    }
    return conversions;
}

// Defines `function`, a sylvitek_conversions, which gives `otherwise` for any other pair.
inline void add_conversions(compile::Table &table, const std::vector<Conversion> &conversions,
                            const std::string &function, const std::string &otherwise) {
    const Signature signature = *map("convert_tile").input("x").output("out").signature();
    families::CpuKernels cpu(table);
    std::string cases;
    for (const auto &[from, to, is_rare] : conversions) {
        Program program;
        program.arithmetic = from == Type::f64 || to == Type::f64 ? Type::f64 : Type::f32;
        program.types = {from, to};
        Operands in(signature, program.types);
        program.graph.results = {in["x"].node()};
        cut_into_stages(signature, program);
        const std::string name = std::string("from_") + name_of(from) + "_to_" + name_of(to);
        table.source +=
            c_only_stage(name, program, cpu.kernels_of(signature, program, program.stages[0]));
        table.kernels.back().cold = is_rare;
        table.kernels.back().knobs = {};
        cases += "    case " +
                 std::to_string((static_cast<int>(from) * 32) + static_cast<int>(to)) +
                 ": return &" + name + ";\n";
    }
    table.source += "const struct sylvitek_stage *" + function +
                    "(int from, int to) {\n    switch (from * 32 + to) {\n" + cases +
                    "    default: return " + otherwise + ";\n    }\n}\n";
}

}  // namespace sylvite::recipe::detail
