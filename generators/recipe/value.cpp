// What a recipe may do with its values.
#include "generators/math/elementary.h"
#include "generators/recipe/expression.h"

namespace sylvite::recipe {
namespace {

using namespace detail;
using algorithms::Elementary;
using Exprs = std::vector<Expr>;

// Whether it is what widen() makes of some bf16.
bool is_widened_bf16(const Halide::Target &target, const Expr &value) {
    using namespace Halide::Internal;
    Expr inner = value;
    while (inner.defined() && inner.type() != Halide::UInt(16)) {
        const auto *call = inner.as<Call>();
        inner = call != nullptr && !call->args.empty() ? call->args[0]
                : inner.as<Reinterpret>() != nullptr   ? inner.as<Reinterpret>()->value
                : inner.as<Cast>() != nullptr          ? inner.as<Cast>()->value
                                                       : Expr();
    }
    return inner.defined() &&
           graph_equal(value, algorithms::widen(target, algorithms::Format::kBf16, inner));
}

// An f32 rounded to bf16, as an f32. The instruction would pack the lanes, only for them to be
// spread again. On a CPU, a NaN that is the sum of two bf16 is quiet and has no low bits.
Expr rounded_as_bf16(const Halide::Target &target, const Expr &value) {
    using namespace algorithms;
    const auto *sum = value.as<Halide::Internal::Add>();
    const bool keeps_nans = sum != nullptr && !target.has_gpu_feature() &&
                            is_widened_bf16(target, sum->a) && is_widened_bf16(target, sum->b);
    const Expr top = keeps_nans ? nearest_in_top_half(f32_bits(value))
                                : bf16_in_top_half(target, value, Halide::Internal::const_false());
    return f32_from_bits(top & u32(0xFFFF0000));
}

Value real(Value a) {
    require_kind(a.node(), Kind::real);
    return a;
}

Value elementary(const std::string &name, Expr (Elementary::*function)(const Expr &) const,
                 Value a) {
    return function_of(name, Kind::real, {real(a)},
                       [=](const Halide::Target &target, const Exprs &in) {
                           return (Elementary(target, in[0].type()).*function)(in[0]);
                       });
}

}  // namespace

Value::Value(double constant) {
    Node node;
    node.constant = constant;
    node_ = make(node);
}

Value operator+(Value a, Value b) { return step(Step::kAdd, {a, b}); }
Value operator-(Value a, Value b) { return step(Step::kSubtract, {a, b}); }
Value operator*(Value a, Value b) { return step(Step::kMultiply, {a, b}); }
Value operator/(Value a, Value b) { return step(Step::kDivide, {a, b}); }
Value operator-(Value a) { return step(Step::kNegate, {a}); }
Value operator<(Value a, Value b) { return step(Step::kLess, {a, b}); }
Value operator<=(Value a, Value b) { return step(Step::kLessEqual, {a, b}); }
Value operator>(Value a, Value b) { return b < a; }
Value operator>=(Value a, Value b) { return b <= a; }
Value operator==(Value a, Value b) { return step(Step::kEqual, {a, b}); }
Value operator!=(Value a, Value b) { return !(a == b); }
Value operator&&(Value a, Value b) { return step(Step::kAnd, {a, b}); }
Value operator||(Value a, Value b) { return step(Step::kOr, {a, b}); }
Value operator!(Value a) { return step(Step::kNot, {a}); }

Value select(Value condition, Value if_true, Value if_false) {
    return step(Step::kSelect, {condition, if_true, if_false});
}

Value min(Value a, Value b) { return select(b < a || is_nan(b), b, a); }
Value max(Value a, Value b) { return select(a < b || is_nan(b), b, a); }
Value abs(Value a) { return step(Step::kAbs, {a}); }
Value floor(Value a) { return step(Step::kFloor, {a}); }
Value square(Value a) { return a * a; }
Value sqrt(Value a) { return step(Step::kSqrt, {a}); }
Value is_nan(Value a) { return step(Step::kIsNan, {a}); }

Value fma(Value a, Value b, Value c) {
    return function_of("fma", Kind::real, {real(a), real(b), real(c)},
                       [](const Halide::Target &target, const Exprs &in) {
                           return algorithms::fma(target, in[0], in[1], in[2]);
                       });
}

Value exp(Value a) { return elementary("exp", &Elementary::exp, a); }
Value log(Value a) { return elementary("log", &Elementary::log, a); }
Value tanh(Value a) { return elementary("tanh", &Elementary::tanh, a); }
Value sigmoid(Value a) { return elementary("sigmoid", &Elementary::sigmoid, a); }
Value pow(Value base, Value exponent) { return node_of(Op::kPower, {base, exponent}); }

Value round_to(Type type, Value a) {
    const algorithms::Format format = format_of(type);
    if (type == Type::f64) {
        return a;
    }
    return function_of(std::string("round_to_") + name_of(type), Kind::real, {real(a)},
                       [=](const Halide::Target &target, const Exprs &in) {
                           if (type == Type::bf16 && in[0].type().bits() == 32) {
                               return rounded_as_bf16(target, in[0]);
                           }
                           return cast(
                               in[0].type(),
                               algorithms::widen(target, format, stored(target, type, in[0])));
                       });
}

Value halide(Kind kind, const std::vector<Value> &arguments, HalideFunction function) {
    static int functions = 0;
    return function_of("halide " + std::to_string(functions++), kind, arguments,
                       std::move(function));
}

Value sum(Value term) { return node_of(Op::kSum, {term}); }
Value mean(Value term) { return sum(term) / count(); }
Value maximum(Value term) { return node_of(Op::kMaximum, {term}); }
Value minimum(Value term) { return -maximum(-term); }
Value sum_over_rows(Value term) { return node_of(Op::kSumOverRows, {term}); }
Value window_sum(Value term) { return node_of(Op::kWindowSum, {term}); }
Value mirrored_window_sum(Value term) { return node_of(Op::kWindowSum, {term}, 1); }
Value watching(Value watched, Value value) { return node_of(Op::kWatch, {watched, value}); }

}  // namespace sylvite::recipe
