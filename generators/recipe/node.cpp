#include "generators/recipe/node.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <set>
#include <tuple>

namespace sylvite::recipe::detail {
namespace {

const char *name_of(Kind kind) {
    constexpr std::array kNames = {"a real number", "a condition", "a word"};
    return kNames[static_cast<int>(kind)];
}

// Checks the inputs of a step that has some, and returns its own kind.
Kind kind_of_step(const Node &node) {
    if (node.step == Step::kSelect) {
        require_kind(node.in[0], Kind::condition);
        require_kind(node.in[2], node.in[1]->kind);
        return node.in[1]->kind;
    }
    const bool logical = node.step >= Step::kAnd && node.step <= Step::kNot;
    for (const Node *input : node.in) {
        require_kind(input, logical ? Kind::condition : Kind::real);
    }
    const bool tests = (node.step >= Step::kLess && node.step <= Step::kEqual) ||
                       node.step == Step::kIsNan || node.step == Step::kOutside;
    return logical || tests ? Kind::condition : Kind::real;
}

void derive(Node &node) {
    node.level = Level::kCall;
    node.on_host = node.op == Op::kStep;
    node.reads_tensor = false;
    node.phase = 0;
    for (const Node *input : node.in) {
        node.level = std::max(node.level, input->level);
        node.on_host &= input->on_host;
        node.reads_tensor |= input->reads_tensor || input->level == Level::kRow;
        node.phase = std::max(node.phase, input->phase);
        if (input->op == Op::kSumOverRows) {
            throw Mistake("sum_over_rows() must be a whole result: nothing may use its value");
        }
        if (node.op != Op::kStep && node.op != Op::kHalide) {
            require_kind(input, Kind::real);
        }
    }
    if (node.op == Op::kStep) {
        node.kind = kind_of_step(node);
    } else if (node.op >= Op::kSum) {
        if (node.level != Level::kElement) {
            throw Mistake("the term of a sum or a maximum must depend on an input's elements");
        }
        node.level = node.is_row_reduction() ? Level::kRow : Level::kElement;
        node.reads_tensor = true;
        ++node.phase;
    }
}

bool is_constant(const Node *node) { return node->is(Step::kConstant); }

// What a step comes to without being taken, or null.
const Node *folded(const Node &node) {
    if (std::all_of(node.in.begin(), node.in.end(), is_constant)) {
        std::array<double, 3> values{};
        std::transform(node.in.begin(), node.in.end(), values.begin(),
                       [](const Node *input) { return input->constant; });
        Node constant;
        constant.kind = node.kind;
        constant.constant = take_step(node.step, values[0], values[1], values[2]);
        return make(constant);
    }
    if (node.step == Step::kSelect && (is_constant(node.in[0]) || node.in[1] == node.in[2])) {
        return node.in[node.in[0]->constant != 0 ? 1 : 2];
    }
    if (node.step == Step::kOr || node.step == Step::kAnd) {
        const double decisive = node.step == Step::kOr ? 1 : 0;
        for (int side = 0; side < 2; ++side) {
            if (is_constant(node.in[side])) {
                return node.in[node.in[side]->constant == decisive ? side : 1 - side];
            }
        }
    }
    return nullptr;
}

Node with_inputs(Node node, const std::vector<Value> &in) {
    node.in.clear();
    for (const Value value : in) {
        node.in.push_back(value.node());
    }
    return node;
}

}  // namespace

void require_kind(const Node *input, Kind kind) {
    if (input->kind != kind) {
        throw Mistake(std::string("the recipe uses ") + name_of(input->kind) + " where it needs " +
                      name_of(kind) + "; select() turns a condition into a number");
    }
}

const Node *make(Node node) {
    if (!node.in.empty()) {
        derive(node);
        if (const Node *simpler = node.op == Op::kStep ? folded(node) : nullptr) {
            return simpler;
        }
    }
    using Key = std::tuple<Op, Step, Kind, Nodes, uint64_t, int, std::string, Level, bool>;
    static std::map<Key, Node> all;
    uint64_t bits = 0;
    std::memcpy(&bits, &node.constant, sizeof bits);
    const Key key = {node.op,    node.step, node.kind,  node.in,          bits,
                     node.index, node.name, node.level, node.reads_tensor};
    return &all.emplace(key, std::move(node)).first->second;
}

Value step(Step which, const std::vector<Value> &in) {
    Node node;
    node.step = which;
    return Value(make(with_inputs(node, in)));
}

Value node_of(Op op, const std::vector<Value> &in, int index) {
    Node node;
    node.op = op;
    node.index = index;
    return Value(make(with_inputs(node, in)));
}

Value function_of(const std::string &name, Kind kind, const std::vector<Value> &in,
                  HalideFunction function) {
    Node node;
    node.op = Op::kHalide;
    node.kind = kind;
    node.name = name;
    node.function = std::move(function);
    node.on_host = false;
    return Value(make(with_inputs(node, in)));
}

Value truth(bool value) {
    Node node;
    node.kind = Kind::condition;
    node.constant = value ? 1 : 0;
    return Value(make(node));
}

Value count() { return step(Step::kCount, {}); }

Value rebuilt(const Node *node, const std::vector<Value> &in) {
    return Value(in.empty() ? node : make(with_inputs(*node, in)));
}

Nodes in_order(const Nodes &roots, const std::function<bool(const Node *)> &stops) {
    Nodes order;
    std::set<const Node *> seen;
    const std::function<void(const Node *)> visit = [&](const Node *node) {
        if (!seen.insert(node).second) {
            return;
        }
        if (!stops || !stops(node)) {
            std::for_each(node->in.begin(), node->in.end(), visit);
        }
        order.push_back(node);
    };
    std::for_each(roots.begin(), roots.end(), visit);
    return order;
}

}  // namespace sylvite::recipe::detail
