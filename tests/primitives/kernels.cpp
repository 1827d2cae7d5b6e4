// One kernel for each primitive of the LLVM stage.
#include "generators/compile/table.h"
#include "generators/math/float_formats.h"
#include "generators/math/look_up.h"
#include "schedules/cpu/prefetch.h"
#include "schedules/cpu/streaming.h"

namespace {

using namespace Halide;
using namespace sylvite;

using Formula = std::function<Expr(const Target &, const ImageParam &x, const Var &i)>;

// (x, stream, out). Its vectors are not all of a register's width, and its tail is scalar.
void add(compile::Table &table, const std::string &name, Type type, int lanes,
         const Formula &formula, compile::Extension extension = compile::Extension::kNone) {
    const auto build = [=](const Target &target, const compile::CpuKnobs &) {
        const ImageParam x(type, 1, "x");
        const Param<bool> stream("stream");
        const Var i("i");
        Func out("out");
        out(i) = formula(target, x, i);
        out.vectorize(i, lanes, TailStrategy::GuardWithIf);
        const Pipeline pipeline(out);
        if (name == "copy") {
            schedules::prefetch_ahead(pipeline, {{out.name(), 512}});
            schedules::stream_stores(pipeline, out, stream, target);
        }
        return compile::CpuPipeline{pipeline, {x, stream}};
    };
    table.kernels.push_back({name, {}, build});
    table.kernels.back().extension = extension;
}

void add_look_up(compile::Table &table, int bits, int entries, int lanes) {
    std::vector<double> thirds(entries);
    for (int entry = 0; entry < entries; ++entry) {
        thirds[entry] = entry / 3.0;
    }
    add(table, algorithms::joined("look_up_f", bits, "_", entries), UInt(bits), lanes,
        [=](const Target &target, const ImageParam &x, const Var &i) {
            return algorithms::look_up(target, thirds, Float(bits), x(i));
        });
}

// The table is the start of x.
void add_permute(compile::Table &table, int bits, int entries) {
    const auto formula = [=](const Target &target, const ImageParam &x, const Var &i) {
        const auto row = [&](const Expr &entry) { return Expr(x(entry)); };
        return algorithms::permute(target, row, entries, x(i));
    };
    add(table, algorithms::joined("permute_u", bits, "_", entries), UInt(bits), 512 / bits, formula,
        bits == 8 ? compile::Extension::kVbmi : compile::Extension::kNone);
}

const compile::Rows rows([](compile::Table &table) {
    add_look_up(table, 32, 4, 32);
    add_look_up(table, 32, 8, 4);
    add_look_up(table, 32, 32, 16);
    add_look_up(table, 64, 16, 24);
    add_look_up(table, 64, 8, 8);
    add_permute(table, 8, 16);
    add_permute(table, 8, 128);
    add_permute(table, 16, 32);
    for (const int lanes : {16, 64}) {
        const auto formula = [](const Target &target, const ImageParam &x, const Var &i) {
            return algorithms::f32_to_bf16(target, x(i));
        };
        add(table, algorithms::joined("round_", lanes), Float(32), lanes, formula,
            compile::Extension::kBf16);
    }
    add(table, "widen", UInt(16), 24, [](const Target &target, const ImageParam &x, const Var &i) {
        return algorithms::widen(target, algorithms::Format::kBf16, x(i));
    });
    add(table, "copy", UInt(32), 32,
        [](const Target &, const ImageParam &x, const Var &i) { return Expr(x(i)); });
});

}  // namespace
