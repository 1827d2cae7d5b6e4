#include "schedules/cpu/sqsum.h"

#include "generators/register/cpu_generator.h"
#include "generators/sqsum.h"

namespace sylvite::generators {
namespace {

enum class Method : uint8_t { kShort, kColumns, kRows };

class WindowSum : public CpuGenerator<WindowSum> {
public:
    GeneratorParam<Method> method{
        "method",
        Method::kShort,
        {{"short", Method::kShort}, {"columns", Method::kColumns}, {"rows", Method::kRows}}};
    GeneratorParam<Format> format{"format", Format::kF32, algorithms::format_names()};
    GeneratorParam<bool> square{"square", true};
    Input<AnyBuffer<4>> x{"x"};
    Output<AnyBuffer<3>> out{"out"};

    void configure() {
        x.set_type(storage_type(format));
        out.set_type(method == Method::kShort ? arithmetic_type(format) : Float(64));
    }

    void generate() {
        const Halide::ImageParam input = x;
        const Expr count = x.dim(1).extent();
        const auto short_terms = algorithms::short_sum_terms(get_target(), format, square);
        const auto long_terms = algorithms::long_sum_terms(get_target(), format, square);
        if (method == Method::kShort) {
            algorithms::ShortSum sum = short_sum(short_terms, x, count);
            out = sum.out;
            schedules::schedule_short_sum(sum, input, Halide::Internal::const_true(),
                                          {{2, 3, 4, 5}, {{2, 2}, {3, 2}, {3, 3}, {4, 4}}}, knobs(),
                                          get_target());
            prefetch(out);
        } else if (method == Method::kColumns) {
            algorithms::ColumnSum sum = column_sum(long_terms, x, count);
            out = sum.out;
            schedules::schedule_column_sum(sum, input, knobs(), get_target());
        } else {
            algorithms::RowSum sum = row_sum(long_terms, x, count);
            out = sum.out;
            x.dim(1).set_stride(1);
            schedules::schedule_row_sum(sum);
        }
        allow_any_strides(x, out);
    }
};

void add_rows(compile::Table &table) {
    for (const std::string format : {"f16", "bf16", "f32", "f64"}) {
        for (const std::string method : {"short", "columns", "rows"}) {
            // Two NEON registers at a time keep an in-order core busy. Short sums stay at one,
            // because on two LLVM takes windows of 4 apart lane by lane.
            auto knobs = compile::with_prefetch();
            knobs.neon.vector_bytes = method == "columns" ? 32 : 0;
            const std::string name = "sum_" + method + "_" + format;
            for (const bool square : {true, false}) {
                table.kernels.push_back(compile::generator_kernel(
                    square ? "sq" + name : name, "window_sum",
                    {{"method", method}, {"format", format}, {"square", square ? "true" : "false"}},
                    knobs));
            }
        }
    }
    table.settings = {compile::default_grain("sqsum"), compile::default_tiles("sqsum")};
}

const compile::Rows rows(add_rows);

}  // namespace
}  // namespace sylvite::generators

HALIDE_REGISTER_GENERATOR(sylvite::generators::WindowSum, window_sum)
