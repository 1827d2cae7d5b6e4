#include "generators/recipe/expression.h"

#include "generators/math/elementary.h"
#include "runtime/core/dtype.h"

namespace sylvite::recipe::detail {

using algorithms::Arithmetic;
using algorithms::Elementary;
using algorithms::Format;
using Halide::cast;
using Halide::Internal::make_const;

bool is_float(Type type) { return type >= Type::f16 && type != Type::boolean; }

Format format_of(Type type) {
    switch (type) {
    case Type::f16: return Format::kF16;
    case Type::bf16: return Format::kBf16;
    case Type::f32: return Format::kF32;
    case Type::f64: return Format::kF64;
    case Type::e4m3fn: return Format::kE4m3fn;
    case Type::e5m2: return Format::kE5m2;
    default: throw Mistake(std::string("a real cannot be rounded to ") + name_of(type));
    }
}

Halide::Type stored_type(Type type) {
    if (is_float(type)) {
        return algorithms::storage_type(format_of(type));
    }
    const int bits = 8 * internal::dtype_info(static_cast<sylvite_dtype>(type)).size;
    return name_of(type)[0] == 'i' ? Halide::Int(bits) : Halide::UInt(bits);
}

Halide::Type real_type(Type arithmetic) { return stored_type(arithmetic); }

const char *name_of(Type type) {
    return type == Type::none ? "none"
                              : internal::dtype_info(static_cast<sylvite_dtype>(type)).name;
}

Type holder_of(const Node *node, Type arithmetic) {
    switch (node->kind) {
    case Kind::real: return arithmetic;
    case Kind::condition: return Type::boolean;
    default: return Type::u32;
    }
}

Expr loaded(const Halide::Target &target, Type arithmetic, const Node *node, Type type,
            const Expr &stored) {
    switch (node->kind) {
    case Kind::condition: return stored != make_const(stored.type(), 0);
    case Kind::word: return cast<uint32_t>(reinterpret(Halide::UInt(stored.type().bits()), stored));
    default:
        return cast(real_type(arithmetic),
                    is_float(type) ? algorithms::widen(target, format_of(type), stored) : stored);
    }
}

Expr stored(const Halide::Target &target, Type type, const Expr &value) {
    const Halide::Type to = stored_type(type);
    if (value.type().is_bool()) {
        return is_float(type) ? stored(target, type, select(value, 1.0F, 0.0F)) : cast(to, value);
    }
    if (!value.type().is_float()) {
        return reinterpret(to, cast(Halide::UInt(to.bits()), value));
    }
    return to.is_float() ? cast(to, value) : algorithms::narrow(target, format_of(type), value);
}

Expr Expressions::operator()(const Node *node) {
    if (const auto found = known_.find(node); found != known_.end()) {
        return found->second;
    }
    Expr value = node->is(Step::kConstant) ? of_step(node, {}) : leaf_(node);
    if (!value.defined()) {
        std::vector<Expr> in;
        in.reserve(node->in.size());
        for (const Node *input : node->in) {
            in.push_back((*this)(input));
        }
        value = node->op == Op::kHalide ? node->function(target_, in) : of_step(node, in);
    }
    const Halide::Type expected = node->kind == Kind::real   ? real_
                                  : node->kind == Kind::word ? Halide::UInt(32)
                                                             : Halide::Bool();
    if (value.type() != expected) {
        std::ostringstream message;
        message << "a function given to halide() returns " << value.type() << ", but its kind "
                << "needs " << expected;
        throw Mistake(message.str());
    }
    return known_[node] = value;
}

Expr Expressions::of_step(const Node *node, const std::vector<Expr> &in) const {
    const Elementary math(target_, real_);
    switch (node->op == Op::kStep ? node->step : Step::kOption) {
    case Step::kConstant:
        return node->kind == Kind::real ? math.real(node->constant)
                                        : make_const(Halide::Bool(), node->constant != 0);
    case Step::kAdd: return in[0] + in[1];
    case Step::kSubtract: return in[0] - in[1];
    case Step::kMultiply: return in[0] * in[1];
    case Step::kDivide: return in[0] / in[1];
    case Step::kNegate: return math.negated(in[0]);
    case Step::kAbs: return math.abs(in[0]);
    case Step::kSqrt: return Halide::sqrt(in[0]);
    case Step::kFloor: return math.floor(in[0]);
    case Step::kLess: return math.ordered(in[0] < in[1], in[0], in[1]);
    case Step::kLessEqual: return math.ordered(in[0] <= in[1], in[0], in[1]);
    case Step::kEqual: return math.ordered(in[0] == in[1], in[0], in[1]);
    case Step::kAnd: return in[0] && in[1];
    case Step::kOr: return in[0] || in[1];
    case Step::kNot: return !in[0];
    case Step::kSelect: return Halide::select(in[0], in[1], in[2]);
    case Step::kIsNan: return math.is_nan(in[0]);
    case Step::kExponent: return math.exponent(in[0]);
    case Step::kScale: return math.scale(in[0], in[1]);
    case Step::kOutside: return math.is_outside(in[0], in[1], in[2]);
    default: throw std::logic_error("a back end left a leaf of the recipe without a value");
    }
}

Reduction::Reduction(const Halide::Target &target, Type arithmetic, const Node *node)
    : target_(target), real_(real_type(arithmetic)), is_maximum_(node->op == Op::kMaximum),
      has_no_sign_(node->in[0]->is(Step::kAbs)) {}

// Without a sign the bits are in order as they are. With one, a negative number's other bits are
// inverted, which undoes itself.
Expr Reduction::identity() const {
    const Halide::Type key = Halide::Int(real_.bits());
    if (!is_maximum_) {
        return make_const(real_, 0);
    }
    return has_no_sign_ ? make_const(key, 0) : of_term(Elementary(target_, real_).real(-INFINITY));
}

Expr Reduction::of_term(const Expr &term) const {
    if (!is_maximum_) {
        return term;
    }
    const Arithmetic in(target_, real_);
    const Expr bits = in.bits(term);
    const Expr key =
        Halide::select(Elementary(target_, real_).is_nan(term), in.word(in.quiet_nan()),
                       in.has_sign(term), bits ^ in.word(in.sign() - 1), bits);
    return reinterpret(Halide::Int(real_.bits()), has_no_sign_ ? bits : key);
}

Expr Reduction::joined(const Expr &a, const Expr &b) const {
    return is_maximum_ ? Halide::max(a, b) : a + b;
}

Expr Reduction::result(const Expr &gathered) const {
    if (!is_maximum_) {
        return gathered;
    }
    const Arithmetic in(target_, real_);
    const Expr bits = in.bits(gathered);
    return in.from_bits(
        has_no_sign_ ? bits
                     : Halide::select(in.has_sign(gathered), bits ^ in.word(in.sign() - 1), bits));
}

}  // namespace sylvite::recipe::detail
