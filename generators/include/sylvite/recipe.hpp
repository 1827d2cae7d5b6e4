// Defines an operation once, as a signature and a recipe. The build turns it into kernels for every
// CPU variant and for Vulkan, checks, and a C function. docs/adding-an-operation.md is the manual.
//
//     const Operation scale_to_unit = along_axes("scale_to_unit")
//         .input("x").option("eps", 1e-12, not_negative).output("out")
//         .recipe([](Operands &in) { return in["x"] * (1 / sqrt(sum(square(in["x"])) + in["eps"]));
//         });
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace Halide {
struct Expr;
struct Target;
}  // namespace Halide

namespace sylvite::recipe {

namespace detail {
struct Node;
struct Signature;
}  // namespace detail

// ---- Values ----

// Element types, with the numbers of sylvite_dtype.
enum class Type : uint8_t {
    none = 0,  // An optional operand that was left out.
    i8 = 1,
    u8 = 2,
    i16 = 3,
    u16 = 4,
    i32 = 5,
    u32 = 6,
    i64 = 7,
    u64 = 8,
    f16 = 9,
    bf16 = 10,
    f32 = 11,
    f64 = 12,
    boolean = 15,
    e4m3fn = 16,
    e5m2 = 17
};
using Types = std::vector<Type>;

// Flags and choices by name, each with a value: 0 or 1, or the index of a choice.
using FixedOptions = std::map<std::string, int>;

// f16, bf16, f32 and f64.
Types floats();

enum class Kind : uint8_t {
    real,       // f64 if the leading input is, and f32 otherwise.
    condition,  // What comparisons give and select() takes.
    word        // 32 bits, for use in halide(). As a result, the stored bits of the element.
};

// A number in a recipe. Each step on it is rounded once, in the written order, on every back end.
// Steps on nothing but options and constants are done once a call, in f64.
class Value {
public:
    Value(double constant);
    explicit Value(const detail::Node *node) : node_(node) {}
    Value(int constant) : Value(static_cast<double>(constant)) {}

    [[nodiscard]] const detail::Node *node() const { return node_; }

private:
    const detail::Node *node_;
};

Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator-(Value a);
Value operator<(Value a, Value b);
Value operator<=(Value a, Value b);
Value operator>(Value a, Value b);
Value operator>=(Value a, Value b);
Value operator==(Value a, Value b);
Value operator!=(Value a, Value b);
Value operator&&(Value a, Value b);
Value operator||(Value a, Value b);
Value operator!(Value a);

Value select(Value condition, Value if_true, Value if_false);
Value min(Value a, Value b);  // A NaN wins.
Value max(Value a, Value b);  // A NaN wins.
Value abs(Value a);
Value floor(Value a);
Value square(Value a);
Value sqrt(Value a);
Value fma(Value a, Value b, Value c);
Value is_nan(Value a);

// Within a few ULP; pow() adds half a ULP for each unit of the exponent.
Value exp(Value a);
Value log(Value a);
Value tanh(Value a);
Value sigmoid(Value a);
Value pow(Value base, Value exponent);

// The nearest number of a float type.
Value round_to(Type type, Value a);

// Any arithmetic that Halide can express. `function` receives the arguments as f32 or f64, bool and
// uint32, and returns an Expr of `kind`. Only a file that calls this needs Halide.h.
using HalideFunction =
    std::function<Halide::Expr(const Halide::Target &, const std::vector<Halide::Expr> &)>;
Value halide(Kind kind, const std::vector<Value> &arguments, HalideFunction function);

// ---- Along axes: one value for each row, which is all the elements over the axes ----

Value sum(Value term);
Value mean(Value term);
Value maximum(Value term);  // A NaN wins.
Value minimum(Value term);  // A NaN wins.

// The other way: for each place in a row, the sum over all rows. Only as a whole result.
Value sum_over_rows(Value term);

// ---- Window: one value for each window, clipped to the tensor ----

Value window_sum(Value term);
// Over the elements whose own windows hold this one, as a gradient needs.
Value mirrored_window_sum(Value term);

// ---- Range ----

// `value`. The family also redoes the row or element with unbounded exponents if `watched`, which
// along axes is a row's value, is beyond 2^80 or nearer to zero than 2^-80 (2^640 in f64). Sums,
// and what follows from them for a whole row, are watched without this.
Value watching(Value watched, Value value);

// ---- Recipes ----

// What a recipe reads. It is called once for each combination of types that gets kernels.
class Operands {
public:
    Operands(const detail::Signature &signature, const Types &types, FixedOptions fixed = {})
        : signature_(signature), types_(types), fixed_(std::move(fixed)) {}

    // An input's element, or else an option. A flag is a condition.
    Value operator[](const std::string &name) const;
    [[nodiscard]] Value option(const std::string &name) const;
    // Whether a choice has this value.
    [[nodiscard]] Value is(const std::string &name, const std::string &choice) const;
    // Whether the caller gave an optional input.
    [[nodiscard]] Value is_given(const std::string &name) const;
    // The elements in a row, or in a window that is not clipped.
    [[nodiscard]] Value count() const;

    // The type that the kernel reads or writes.
    [[nodiscard]] Type type(const std::string &name) const;
    // As words: an input's stored bits; half of an integer option; and half of the element's
    // row-major index, plus the option that index_offset() declares.
    [[nodiscard]] Value bits(const std::string &name) const;
    [[nodiscard]] Value low_word(const std::string &name) const;
    [[nodiscard]] Value high_word(const std::string &name) const;
    [[nodiscard]] Value index_low_word() const;
    [[nodiscard]] Value index_high_word() const;

private:
    const detail::Signature &signature_;
    const Types &types_;
    FixedOptions fixed_;
};

// One for each output, in their order. Each is rounded to nearest in its output's type.
struct Results {
    Results(Value only) : values{only} {}
    Results(std::initializer_list<Value> all) : values(all) {}
    std::vector<Value> values;
};

// ---- Signatures ----

// What a real option may be.
enum Rule : uint8_t { any_number, finite, not_negative, positive };

// Keep it at namespace scope: the build finds it there.
struct Operation {};

// The C function takes a context, the inputs and the outputs in the order declared, and options.
class Declaration {
public:
    explicit Declaration(std::shared_ptr<detail::Signature> signature)
        : signature_(std::move(signature)) {}

    // The first input leads: it may have any of floats(), and the other inputs and the outputs have
    // its type and shape. In a map, inputs broadcast together instead.
    Declaration &input(const std::string &name);
    Declaration &output(const std::string &name);
    // An input of any float type with the shape of the axes that are summed over.
    Declaration &vector(const std::string &name);
    // An input of any float type and rank 1, along the axis that a new option names.
    Declaration &vector(const std::string &name, const std::string &axis_option, int default_axis);

    // These qualify the latest operand.
    Declaration &leading();
    Declaration &types(const Types &allowed);  // For an output, the caller chooses among them.
    Declaration &arithmetic_type();            // f64 if the leading input is, and f32 otherwise.
    Declaration &optional(double if_absent);
    Declaration &keyword_only();  // In Python; for an optional input.
    Declaration &same_shape();    // In a map: it does not broadcast.
    Declaration &per_row();       // Its extent is 1 along the axes.
    // With row_length(): a u8 holds two elements of 4 bits, the even one in its low half, so the
    // last extent is halved. The recipe reads them with bits(), or gives a word.
    Declaration &in_pairs();
    Declaration &like(const std::string &name);  // That vector's shape and type; absent with it.
    Declaration &in_options(const std::string &field);  // In C, a pointer in the options struct.

    Declaration &option(const std::string &name, double default_value, Rule rule = finite);
    Declaration &integer(const std::string &name, int64_t default_value, int64_t least = INT64_MIN,
                         int64_t most = INT64_MAX);
    Declaration &unsigned_integer(const std::string &name);  // Of 64 bits; 0 by default.
    Declaration &flag(const std::string &name, bool default_value = false);
    Declaration &choice(const std::string &name, const std::vector<std::string> &choices,
                        const std::string &default_choice);
    // The default of the option `axis`, which lists the axes of rows and of sliding windows.
    Declaration &axis(int default_axis);
    // Rows lie along the last axis and have this length, a multiple of 32, which kernels then know.
    Declaration &row_length(int length);
    // An integer option that is added to the element's index.
    Declaration &index_offset(const std::string &name);

    // These qualify the latest option.
    Declaration &required();      // Python and the tool do not use its default.
    Declaration &none_default();  // Python spells its default None.
    Declaration &added_later();   // Programs built before it pass a struct that ends before it.
    // Python and the tool insist on it when an earlier option has this choice.
    Declaration &needed_by(const std::string &option, const std::string &choice);
    // Python also takes the latest option by position. After an output whose type the caller
    // chooses, it requires `dtype`, by position.
    Declaration &positional();

    // Documents the latest operand or option, or before any, the operation.
    Declaration &doc(const std::string &text);

    // The combinations of types, one for each operand, that get kernels of their own. Other types
    // are converted to and from the type of arithmetic a tile at a time.
    // With `fixed`, they serve only calls with those options, which the recipe sees as constants.
    // Of two that serve a call equally well, the one listed first is taken.
    Declaration &kernels_for(const std::vector<Types> &combinations,
                             const FixedOptions &fixed = {});
    // Those of the latest kernels_for() are built only for the plainest CPU variant.
    Declaration &rarely_run();
    // The CPU computes in f64 when this condition on the options holds.
    Declaration &in_f64_when(std::function<Value(Operands &)> condition);

    // A hand-written header declares PREFIXname, PREFIXname_options and PREFIXname_defaults, in
    // place of a generated one. The struct's `reserved` fields must be zero.
    Declaration &declared_in(const std::string &header, const std::string &prefix,
                             const std::vector<std::string> &reserved = {});
    // It shares the options struct of this operation, which that header also declares.
    Declaration &options_of(const std::string &operation);
    // Outside C it has no name: `operation` runs it when given its further inputs, as keywords.
    Declaration &form_of(const std::string &operation);
    // It gets no Python function and no command by itself.
    Declaration &unlisted();
    // That header's PREFIXname_describe(inputs..., outputs..., options) gives the outputs' shapes.
    Declaration &described_by_hand();

    Operation recipe(std::function<Results(Operands &)> arithmetic);

    [[nodiscard]] const std::shared_ptr<detail::Signature> &signature() const { return signature_; }

private:
    std::shared_ptr<detail::Signature> signature_;
};

// Each element on its own.
Declaration map(const std::string &name);
// Rows: has the option `axis`, by default the last.
Declaration along_axes(const std::string &name);
// A window around each element: has the options `size`, `axis` (by default 1) and `lead`.
Declaration sliding_window(const std::string &name);
// Windows over the last axes: has the options `window`, `stride` and `lead`. Outputs have one
// element for each window, so results may read inputs only through window_sum().
Declaration strided_window(const std::string &name);

}  // namespace sylvite::recipe
