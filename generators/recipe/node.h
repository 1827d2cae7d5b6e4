// A recipe as a graph. Nodes are immutable and live for ever, and equal ones are the same node.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/families/scalar_steps.h"
#include "sylvite/recipe.hpp"

namespace sylvite::recipe::detail {

using internal::Step;

// A fault in a signature or a recipe. It ends the build with its message.
struct Mistake : std::invalid_argument {
    using std::invalid_argument::invalid_argument;
};

enum class Op : uint8_t {
    kStep,     // Node::step, which the runtime can also take.
    kHalide,   // Node::function.
    kPower,    // Gone after range.h.
    kWatch,    // (watched, value). Gone after range.h.
    kOperand,  // The element of operand `index`, as a real.
    kBits,     // The same, as stored.
    kIndex,    // Word `index` of the element's index.
    kSum,
    kMaximum,
    kSumOverRows,
    kWindowSum  // Mirrored if `index` is 1.
};

// What a value may differ between.
enum class Level : uint8_t { kCall, kRow, kElement };

struct Node;
using Nodes = std::vector<const Node *>;

struct Node {
    Op op = Op::kStep;
    Step step = Step::kConstant;
    Kind kind = Kind::real;
    Nodes in;
    double constant = 0;
    int index = 0;     // Of the operand or option.
    std::string name;  // Two functions of one name are the same function.
    HalideFunction function;

    // The rest follows from `in`, except in a leaf.
    Level level = Level::kCall;
    bool on_host = true;        // The runtime works it out from the options.
    bool reads_tensor = false;  // Unset at the element level if it reads only vectors.
    int phase = 0;              // The reductions that must end, one after another, before it.

    [[nodiscard]] bool is(Step which) const { return op == Op::kStep && step == which; }
    [[nodiscard]] bool is_row_reduction() const { return op == Op::kSum || op == Op::kMaximum; }
    [[nodiscard]] bool is_of_vectors() const { return level == Level::kElement && !reads_tensor; }
};

void require_kind(const Node *input, Kind kind);

// Checks the kinds of the inputs, fills in what follows from them and folds constants.
const Node *make(Node node);

Value step(Step which, const std::vector<Value> &in);
Value node_of(Op op, const std::vector<Value> &in, int index = 0);
Value function_of(const std::string &name, Kind kind, const std::vector<Value> &in,
                  HalideFunction function);
Value truth(bool value);
Value count();

// `node` on other inputs.
Value rebuilt(const Node *node, const std::vector<Value> &in);

// Every node under `roots`, each after its inputs. Nothing is visited below a node that `stops`.
Nodes in_order(const Nodes &roots, const std::function<bool(const Node *)> &stops = nullptr);

}  // namespace sylvite::recipe::detail
