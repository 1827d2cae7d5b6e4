// The wide graph of range.h.
#include <map>

#include "generators/math/elementary.h"
#include "generators/recipe/expression.h"
#include "generators/recipe/range.h"

namespace sylvite::recipe::detail {
namespace {

// mantissa * 2^exponent. Only products and quotients leave a mantissa outside [1, 2), and those by
// little. Zero has an exponent below all others. A condition or a word is its `mantissa` alone.
struct Wide {
    Value mantissa = 0;
    Value exponent = 0;
};

Value scaled(Value value, Value exponent) { return step(Step::kScale, {value, exponent}); }
Value collapsed(const Wide &a) { return scaled(a.mantissa, a.exponent); }

Wide taken_apart(Value value) {
    const Value exponent = step(Step::kExponent, {value});
    return {scaled(value, -exponent), exponent};
}

Wide normalised(Value mantissa, Value exponent) {
    const Wide parts = taken_apart(mantissa);
    return {parts.mantissa, select(mantissa == 0, parts.exponent, parts.exponent + exponent)};
}

// Takes a step of two operands on their mantissas, at the larger of their exponents.
Wide aligned(Step which, const Wide &a, const Wide &b) {
    const Value exponent = select(a.exponent < b.exponent, b.exponent, a.exponent);
    return {step(which, {scaled(a.mantissa, a.exponent - exponent),
                         scaled(b.mantissa, b.exponent - exponent)}),
            exponent};
}

Wide added(const Wide &a, const Wide &b, Step which = Step::kAdd) {
    const Wide result = aligned(which, a, b);
    return normalised(result.mantissa, result.exponent);
}

Wide multiplied(const Wide &a, const Wide &b) {
    return {a.mantissa * b.mantissa, a.exponent + b.exponent};
}

Wide root_of(const Wide &a) {
    const Value half = floor(a.exponent * 0.5);
    return {sqrt(scaled(a.mantissa, a.exponent - (half + half))), half};
}

Wide row_sum(const Wide &term) {
    const Value largest = maximum(term.exponent);
    return normalised(sum(scaled(term.mantissa, term.exponent - largest)), largest);
}

// Windows that overlap cannot each scale a term by their own largest, so terms are sorted into
// three bands that together hold any square, and each band has a plain sum.
Wide banded_window_sum(const Wide &term, int mirrored, Type arithmetic) {
    const double width = arithmetic == Type::f64 ? 1600 : 200;
    const Value band =
        select(term.exponent < -width / 2, -width, select(term.exponent > width / 2, width, 0));
    const auto sum_of = [&](double which) {
        const Value kept = select(band == which, scaled(term.mantissa, term.exponent - band), 0);
        return normalised(node_of(Op::kWindowSum, {kept}, mirrored), which);
    };
    return added(added(sum_of(-width), sum_of(0)), sum_of(width));
}

Wide power_of(const Wide &any_base, Value exponent, Type arithmetic) {
    const Wide base = normalised(any_base.mantissa, any_base.exponent);
    const auto part = [&](const char *name, Expr algorithms::Scaled::*field) {
        return function_of(
            name, Kind::real,
            {base.mantissa, base.exponent, exponent, lost_from(exponent, arithmetic)},
            [=](const Halide::Target &target, const std::vector<Expr> &in) {
                const algorithms::Elementary math(target, in[0].type());
                return math.power({in[0], in[1]}, in[2], in[3]).*field;
            });
    };
    return normalised(part("mantissa of pow", &algorithms::Scaled::mantissa),
                      part("exponent of pow", &algorithms::Scaled::exponent));
}

class Widener {
public:
    explicit Widener(Type arithmetic) : arithmetic_(arithmetic) {}

    // The node's value in the type of arithmetic.
    Value plain(const Node *node) {
        if (node->on_host || node->in.empty()) {
            return Value(node);
        }
        if (node->op == Op::kWatch) {
            return plain(node->in[1]);
        }
        if (!has_own_rule(node)) {
            std::vector<Value> in;
            for (const Node *input : node->in) {
                in.push_back(plain(input));
            }
            return rebuilt(node, in);
        }
        return node->kind == Kind::real ? collapsed(wide(node)) : wide(node).mantissa;
    }

private:
    static bool has_own_rule(const Node *node) {
        if (node->op == Op::kStep) {
            return node->in.back()->kind == Kind::real && node->step != Step::kFloor;
        }
        return node->op == Op::kHalide ? node->name == "fma"
                                       : node->op != Op::kMaximum && node->op != Op::kSumOverRows;
    }

    const Wide &wide(const Node *node) {
        if (known_.count(node) == 0) {
            const bool as_it_is = node->on_host || node->in.empty() || !has_own_rule(node);
            const Wide value = as_it_is ? taken_apart(plain(node)) : by_rule(node);
            known_[node] = value;
        }
        return known_[node];
    }

    Wide by_rule(const Node *node) {
        const auto in = [&](int i) { return wide(node->in[i]); };
        switch (node->op) {
        case Op::kHalide: return added(multiplied(in(0), in(1)), in(2));
        case Op::kPower: return power_of(in(0), plain(node->in[1]), arithmetic_);
        case Op::kWatch: return in(1);
        case Op::kSum: return row_sum(in(0));
        case Op::kWindowSum: return banded_window_sum(in(0), node->index, arithmetic_);
        default: break;
        }
        switch (node->step) {
        case Step::kAdd:
        case Step::kSubtract: return added(in(0), in(1), node->step);
        case Step::kMultiply: return multiplied(in(0), in(1));
        case Step::kDivide:
            return {in(0).mantissa / in(1).mantissa, in(0).exponent - in(1).exponent};
        case Step::kSqrt: return root_of(in(0));
        case Step::kSelect: {
            const Value condition = plain(node->in[0]);
            return {select(condition, in(1).mantissa, in(2).mantissa),
                    select(condition, in(1).exponent, in(2).exponent)};
        }
        case Step::kLess:
        case Step::kLessEqual:
        case Step::kEqual: return aligned(node->step, in(0), in(1));
        default: return {step(node->step, {in(0).mantissa}), in(0).exponent};
        }
    }

    Type arithmetic_;
    std::map<const Node *, Wide> known_;
};

Value element_of_output(int operand) {
    Node node;
    node.op = Op::kOperand;
    node.index = operand;
    node.level = Level::kElement;
    node.on_host = false;
    node.reads_tensor = true;
    return Value(make(node));
}

}  // namespace

Graph wide_graph(const Signature &signature, Type arithmetic, const Nodes &results) {
    Widener widener(arithmetic);
    Graph graph;
    int operand = signature.first_output();
    for (const Node *result : results) {
        Value value = widener.plain(result);
        if (signature.family == SYLVITEK_WINDOW) {
            const Value ordinary = element_of_output(operand++);
            value = select(is_nan(ordinary), value, ordinary);
        }
        graph.results.push_back(value.node());
    }
    return graph;
}

}  // namespace sylvite::recipe::detail
