// The ordinary graph of range.h. Limits are exponents of two in f32, and eight times that in f64.
#include <algorithm>
#include <cmath>
#include <map>

#include "generators/math/elementary.h"
#include "generators/recipe/expression.h"
#include "generators/recipe/range.h"

namespace sylvite::recipe::detail {
namespace {

using algorithms::Elementary;
using Exprs = std::vector<Expr>;

// Terms that underflow cannot matter to a sum of this size.
constexpr int kRowLimit = 100;
// Of what multiplies elements, so that a sum that underflowed cannot be made to matter either.
constexpr int kFactorLimit = 60;
// A row's value times a vector's is normal, which leaves one rounding to the element.
constexpr int kRowFactorLimit = 42;
constexpr int kVectorLimit = 84;
constexpr int kWatchLimit = 80;

// Of its first two inputs.
bool is_product(const Node *node) {
    return node->is(Step::kMultiply) || node->is(Step::kDivide) || node->name == "fma";
}
bool is_option(const Node *node) { return node->on_host && !node->is(Step::kConstant); }

bool has(const Nodes &roots, Op op) {
    const Nodes all = in_order(roots);
    return std::any_of(all.begin(), all.end(), [=](const Node *node) { return node->op == op; });
}

class Guards {
public:
    explicit Guards(Type arithmetic)
        : arithmetic_(arithmetic), stretch_(arithmetic == Type::f64 ? 8 : 1) {}

    Graph of_map(const Nodes &results) {
        return {rewritten(results, [&](const Node *node, auto &in) { return plain(node, in); }),
                nullptr,
                {}};
    }

    Graph along_axes(const Nodes &written) {
        Graph graph = of_map(written);
        if (!has(graph.results, Op::kSum)) {
            return graph;
        }
        for (const Node *node : in_order(graph.results)) {
            if (node->level == Level::kRow) {
                guard_row_value(node);
            } else if (node->level == Level::kElement) {
                guard_what_elements_use(node, graph);
            }
        }
        for (const Node *result : graph.results) {
            if (result->level == Level::kRow && result->kind == Kind::real &&
                has({result}, Op::kSum)) {
                doubt_if(Value(result) == 0);
            }
        }
        const Value doubt = all_doubts();
        if (doubt.node()->level == Level::kElement) {
            throw Mistake("along axes, watching() can only watch a value of the whole row");
        }
        graph.doubt = doubt.node();
        return graph;
    }

    // A value in doubt becomes a NaN, which finds its own way to every result that depends on it.
    Graph of_window(const Nodes &written) {
        const auto is_real = [](const Node *node) { return node->kind == Kind::real; };
        if (!std::all_of(written.begin(), written.end(), is_real)) {
            return of_map(written);
        }
        Graph graph;
        graph.results =
            rewritten(written, [&](const Node *node, auto &in) { return poisoned(node, in); });
        if (graph.results != of_map(written).results) {
            Value any_nan = truth(false);
            for (const Node *result : graph.results) {
                any_nan = any_nan || is_nan(Value(result));
            }
            graph.doubt = any_nan.node();
        }
        return graph;
    }

private:
    template <class Rule> static Nodes rewritten(const Nodes &roots, const Rule &rule) {
        std::map<const Node *, const Node *> done;
        for (const Node *node : in_order(roots)) {
            std::vector<Value> in;
            for (const Node *input : node->in) {
                in.emplace_back(done.at(input));
            }
            done[node] = rule(node, in).node();
        }
        Nodes results;
        for (const Node *root : roots) {
            results.push_back(done.at(root));
        }
        return results;
    }

    [[nodiscard]] Value outside(Value value, int below, int above) const {
        return step(Step::kOutside,
                    {value, std::ldexp(1.0, -below * stretch_), std::ldexp(1.0, above * stretch_)});
    }

    void doubt_if(Value condition) {
        if (std::count(conditions_.begin(), conditions_.end(), condition.node()) == 0) {
            conditions_.push_back(condition.node());
        }
    }

    // A value is tested once, against the narrowest of its limits.
    void keep_within(Value value, int below, int above) {
        const auto is_same = [&](const Limits &limits) { return limits.node == value.node(); };
        const auto found = std::find_if(limits_.begin(), limits_.end(), is_same);
        if (found == limits_.end()) {
            limits_.push_back({value.node(), below, above});
        } else {
            *found = {value.node(), std::min(found->below, below), std::min(found->above, above)};
        }
    }

    Value all_doubts() {
        for (const Limits &limits : limits_) {
            doubt_if(outside(Value(limits.node), limits.below, limits.above));
        }
        std::stable_partition(conditions_.begin(), conditions_.end(),
                              [](const Node *node) { return node->on_host; });
        Value any = truth(false);
        for (const Node *condition : conditions_) {
            any = any || Value(condition);
        }
        return any;
    }

    Value plain(const Node *node, const std::vector<Value> &in) {
        if (node->op == Op::kWatch) {
            keep_within(in[0], kWatchLimit, kWatchLimit);
            return in[1];
        }
        if (node->op != Op::kPower) {
            return rebuilt(node, in);
        }
        return function_of("pow", Kind::real, {in[0], in[1], lost_from(in[1], arithmetic_)},
                           [](const Halide::Target &target, const Exprs &of) {
                               const Elementary math(target, of[0].type());
                               const auto parts = math.power(math.taken_apart(of[0]), of[1], of[2]);
                               return math.scale(parts.mantissa, parts.exponent);
                           });
    }

    void guard_row_value(const Node *node) {
        const Value value(node);
        if (node->op == Op::kSum || is_product(node)) {
            keep_within(value, kRowLimit, kRowLimit);
        }
        if (!is_product(node)) {
            return;
        }
        const Value a(node->in[0]);
        const Value b(node->in[1]);
        if (node->op == Op::kStep) {
            doubt_if(value == 0 && a != 0 && b != 0);
        }
        for (const Node *input : node->in) {
            if (is_option(input)) {
                keep_within(Value(input), kRowLimit, kRowLimit);
            }
        }
    }

    void guard_what_elements_use(const Node *node, Graph &graph) {
        for (size_t i = 0; i < node->in.size(); ++i) {
            const Node *input = node->in[i];
            const Value value(input);
            if (input->kind != Kind::real) {
                continue;
            }
            if (is_option(input) && (is_product(node) || node->is_of_vectors())) {
                keep_within(value, kFactorLimit, kFactorLimit);
            }
            if (input->level != Level::kRow) {
                continue;
            }
            keep_within(value, kRowLimit, kFactorLimit);
            if (node->is(Step::kDivide) && i == 1) {
                doubt_if(value == 0);
                keep_within(value, kFactorLimit, kFactorLimit);
            }
            if (is_product(node) && i < 2 && node->in[1 - i]->is_of_vectors()) {
                keep_within(value, kRowFactorLimit, kRowFactorLimit);
                check_vectors_under(node->in[1 - i], graph);
            }
        }
    }

    void check_vectors_under(const Node *root, Graph &graph) {
        for (const Node *node : in_order({root})) {
            if (node->op != Op::kOperand) {
                continue;
            }
            const Value check =
                maximum(abs(select(outside(Value(node), kVectorLimit, kVectorLimit), 1, 0)));
            if (std::count(graph.vector_checks.begin(), graph.vector_checks.end(), check.node()) ==
                0) {
                graph.vector_checks.push_back(check.node());
                doubt_if(check > 0);
            }
        }
    }

    Value poisoned(const Node *node, std::vector<Value> &in) {
        if (node->level != Level::kElement) {
            return plain(node, in);
        }
        if (node->op == Op::kWatch) {
            return select(outside(in[0], kWatchLimit, kWatchLimit), NAN, in[1]);
        }
        const auto follows_sum = [&](int i) { return in[i].node()->phase > 0; };
        if (node->op == Op::kPower && follows_sum(0)) {
            return ordinary_power(in[0], in[1]);
        }
        const int last = static_cast<int>(in.size()) - 1;
        if ((node->is(Step::kSqrt) || node->is(Step::kDivide)) && follows_sum(last)) {
            in[last] =
                select(in[last] == 0 || outside(in[last], kFactorLimit, kRowLimit), NAN, in[last]);
        }
        for (int i = 0; is_product(node) && i < 2; ++i) {
            if (is_option(in[i].node()) && follows_sum(1 - i)) {
                in[i] = select(outside(in[i], kFactorLimit, kFactorLimit), NAN, in[i]);
            }
        }
        return plain(node, in);
    }

    [[nodiscard]] Value ordinary_power(Value base, Value exponent) const {
        Value power = function_of(
            "ordinary pow", Kind::real, {base, exponent, lost_from(exponent, arithmetic_)},
            [](const Halide::Target &target, const Exprs &of) {
                return Elementary(target, of[0].type()).ordinary_power(of[0], of[1], of[2]);
            });
        if (arithmetic_ == Type::f32 && exponent.node()->on_host) {
            const Value shortcut = function_of(
                "pow -0.75", Kind::real, {base}, [](const Halide::Target &target, const Exprs &of) {
                    return Elementary(target, of[0].type()).inverse_three_quarters_power(of[0]);
                });
            power = select(exponent == -0.75, shortcut, power);
        }
        const Value in_range = function_of(
            "base in range", Kind::condition, {base},
            [](const Halide::Target &target, const Exprs &of) {
                const int stretch = of[0].type().bits() == 64 ? 8 : 1;
                return Elementary(target, of[0].type())
                    .is_between_powers(of[0], -kFactorLimit * stretch, kRowLimit * stretch);
            });
        return select(in_range, power, NAN);
    }

    Type arithmetic_;
    int stretch_;
    struct Limits {
        const Node *node;
        int below, above;
    };
    std::vector<Limits> limits_;
    Nodes conditions_;
};

}  // namespace

Value lost_from(Value exponent, Type arithmetic) {
    return arithmetic == Type::f32 && exponent.node()->on_host ? step(Step::kLostInF32, {exponent})
                                                               : 0;
}

Graph ordinary_graph(const Signature &signature, Type arithmetic, const Nodes &results) {
    Guards guards(arithmetic);
    switch (signature.family) {
    case SYLVITEK_ALONG_AXES: return guards.along_axes(results);
    case SYLVITEK_WINDOW: return guards.of_window(results);
    default: return guards.of_map(results);
    }
}

}  // namespace sylvite::recipe::detail
