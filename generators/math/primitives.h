// Single instructions that Halide cannot emit, written in LLVM IR. The LLVM stage
// (generators/compile/llvm_stage.h) inlines them. Each has a twin in plain Halide with the same
// bits, which serves where has_llvm_stage() is false.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace sylvite::algorithms {

template <class... Parts> std::string joined(const Parts &...parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

struct Primitive {
    int lanes;
    // The statements of a function whose parameters are %a, %b... and which ends with `ret`.
    std::string body;
    // If not 0, the arguments after the first are the same in every lane. They become the vector
    // %b, in which they repeat up to this many lanes.
    int table_lanes = 0;
    // If not 0, there is one such argument: a load, which stands for this many from its address on.
    int row_entries = 0;
};

// What pipelines have asked of the stage so far.
struct StageRequests {
    bool enabled = false;  // Only Sylvite's own driver sets it.
    std::vector<std::vector<Primitive>> forms;
    std::map<std::string, std::string> functions;  // In LLVM IR, by name.

    static constexpr const char *kMarker = "sylvite_primitive_";

    static StageRequests &all() {
        static StageRequests requests;
        return requests;
    }
};

inline bool has_llvm_stage(const Halide::Target &target) {
    return StageRequests::all().enabled && target.bits == 64 && !target.has_gpu_feature();
}

inline std::string llvm_type(Halide::Type type) {
    const std::string scalar = !type.is_float()    ? "i" + std::to_string(type.bits())
                               : type.bits() == 32 ? "float"
                                                   : "double";
    return type.is_scalar() ? scalar : "<" + std::to_string(type.lanes()) + " x " + scalar + ">";
}

// A pure function of each lane, for algorithms. `forms` compute the same at different widths,
// narrowest first; a loop of any width is cut or padded to fit one.
inline Halide::Expr primitive(Halide::Type result, const std::vector<Halide::Expr> &arguments,
                              const std::vector<Primitive> &forms) {
    auto &known = StageRequests::all().forms;
    const auto same = std::find_if(known.begin(), known.end(), [&](const auto &other) {
        return other.back().body == forms.back().body &&
               other.back().row_entries == forms.back().row_entries;
    });
    const std::string name = StageRequests::kMarker + std::to_string(same - known.begin());
    if (same == known.end()) {
        known.push_back(forms);
    }
    return Halide::Internal::Call::make(result, name, arguments,
                                        Halide::Internal::Call::PureExtern);
}

// Runs `body` on whole vectors, for lowering passes. Halide would call an unknown function once a
// lane, so values travel through stack slots, which inlining removes.
inline Halide::Expr llvm_call(Halide::Type result, const std::vector<Halide::Expr> &arguments,
                              const std::string &body) {
    using namespace Halide::Internal;
    const auto slot = [](const Halide::Expr &value) {
        return Call::make(Halide::Handle(), Call::make_struct, {value}, Call::Intrinsic);
    };
    const std::string out = unique_name("result");
    std::vector<Halide::Expr> slots = {Variable::make(Halide::Handle(), out)};
    std::string pointers;
    std::string loads;
    std::string values;
    for (const Halide::Expr &argument : arguments) {
        const std::string name = {'%', static_cast<char>('a' + slots.size() - 1)};
        const std::string type = llvm_type(argument.type());
        pointers += joined(", ptr ", name, ".slot");
        loads += joined(name, " = load ", type, ", ptr ", name, ".slot, align 1\n");
        values += joined(values.empty() ? "" : ", ", type, " ", name);
        slots.push_back(slot(argument));
    }
    const std::string type = llvm_type(result);
    const std::string name =
        "sylvite_llvm_" + std::to_string(std::hash<std::string>()(type + values + body));
    StageRequests::all().functions[name] =
        joined("define internal ", type, " @", name, ".body(", values, ") alwaysinline {\n", body,
               "\n}\n", "define internal i32 @", name, "(ptr %out", pointers, ") alwaysinline {\n",
               loads, "%result = call ", type, " @", name, ".body(", values, ")\n",  //
               "store ", type, " %result, ptr %out, align 1\nret i32 0\n}\n");

    const Halide::Expr index =
        result.is_scalar() ? Halide::Expr(0) : Ramp::make(0, 1, result.lanes());
    const Halide::Expr value =
        Load::make(result, out, index, {}, {}, const_true(result.lanes()), {});
    const Halide::Expr call = Call::make(Halide::Int(32), name, slots, Call::Extern);
    return Let::make(out, slot(make_zero(result)),
                     Call::make(result, Call::return_second, {call, value}, Call::Intrinsic));
}

}  // namespace sylvite::algorithms
