// Cuts a graph wherever values change their shape: at each reduction, and between rows and
// elements.
#include <algorithm>
#include <map>
#include <set>

#include "generators/recipe/expression.h"
#include "generators/recipe/program.h"

namespace sylvite::recipe::detail {
namespace {

bool is_operand(const Node *node) { return node->op == Op::kOperand || node->op == Op::kBits; }

template <class List, class Test> List those(const List &all, const Test &test) {
    List kept;
    std::copy_if(all.begin(), all.end(), std::back_inserter(kept), test);
    return kept;
}

class Cutter {
public:
    Cutter(const Signature &signature, Program &program)
        : signature_(signature), program_(program), graph_(program.graph) {
        Nodes roots = graph_.results;
        if (graph_.doubt != nullptr) {
            roots.push_back(graph_.doubt);
        }
        nodes_ = in_order(roots);
        for (const Node *node : nodes_) {
            last_phase_ = std::max(last_phase_, node->op == Op::kSumOverRows ? 0 : node->phase);
        }
    }

    void cut_map() { add(SYLVITEK_ELEMENTS, outputs_shaped(SYLVITEK_WHOLE)); }

    void cut_along_axes() {
        for (const Node *check : graph_.vector_checks) {
            add(SYLVITEK_CHECK_VECTORS, new_planes({check}));
        }
        const std::set<const Node *> handed_on = row_values_that_elements_use();
        for (int phase = 0; phase <= last_phase_; ++phase) {
            const auto is_due = [&](const Node *node) {
                return node->phase == phase && !is_operand(node) && planes_.count(node) == 0;
            };
            const auto reduces = [](const Node *node) { return node->is_row_reduction(); };
            add(SYLVITEK_REDUCE, new_planes(those(those(nodes_, is_due), reduces)));
            const auto is_used = [&](const Node *node) { return handed_on.count(node) != 0; };
            std::vector<Port> outputs = new_planes(those(those(nodes_, is_due), is_used));
            if (phase == last_phase_) {
                append(outputs, outputs_shaped(SYLVITEK_PER_ROW));
                append(outputs, doubt_plane());
            }
            add(SYLVITEK_ROW_VALUES, outputs);
        }
        add(SYLVITEK_ELEMENTS, outputs_shaped(SYLVITEK_WHOLE));
        for (const Port &output : outputs_shaped(SYLVITEK_OVER_AXES)) {
            add(SYLVITEK_SUM_OVER_ROWS, {output});
        }
        if (!program_.is_wide && signature_.row_length == 0) {
            program_.whole_rows = whole_rows();
        }
    }

    void cut_window() {
        const bool strided = signature_.stride_option >= 0;
        std::vector<Port> outputs = outputs_shaped(strided ? SYLVITEK_PER_WINDOW : SYLVITEK_WHOLE);
        const Node *only = outputs[0].node;
        // Only a map converts what it writes.
        const bool sums_are_results = outputs.size() == 1 && only->op == Op::kWindowSum &&
                                      signature_.operands.back().has_arithmetic_type &&
                                      !signature_.f64_rule;
        for (int phase = 1; phase <= last_phase_; ++phase) {
            const Nodes sums = those(nodes_, [&](const Node *node) {
                return node->op == Op::kWindowSum && node->phase == phase;
            });
            Nodes terms;
            for (const Node *sum : sums) {
                if (!fuses(sum->in[0]) && std::count(terms.begin(), terms.end(), sum->in[0]) == 0) {
                    terms.push_back(sum->in[0]);
                }
            }
            add(SYLVITEK_ELEMENTS, new_planes(terms));
            for (const Node *sum : sums) {
                add(sum->index != 0 ? SYLVITEK_MIRRORED_WINDOW_SUM : SYLVITEK_WINDOW_SUM,
                    sums_are_results && sum == only ? outputs : new_planes({sum}));
                program_.stages.back().adds_as_it_is = planes_.count(sum->in[0]) != 0;
            }
        }
        if (!sums_are_results) {
            append(outputs, doubt_plane());
            add(SYLVITEK_ELEMENTS, outputs);
        }
    }

private:
    template <class List> static void append(List &list, const List &more) {
        list.insert(list.end(), more.begin(), more.end());
    }

    [[nodiscard]] std::optional<Stage> whole_rows() const {
        Stage whole;
        whole.outputs = outputs_shaped(SYLVITEK_WHOLE);
        std::set<const Node *> taken;
        for (const Stage &stage : program_.stages) {
            if (stage.kind == SYLVITEK_CHECK_VECTORS || stage.kind == SYLVITEK_SUM_OVER_ROWS) {
                continue;
            }
            whole.uses_index |= stage.uses_index;
            append(whole.inputs, those(stage.inputs, [&](const Port &port) {
                       return port.slot < SYLVITEK_FIRST_PLANE && taken.insert(port.node).second;
                   }));
            append(whole.scalars, those(stage.scalars, [&](const Node *node) {
                       return taken.insert(node).second;
                   }));
        }
        const auto is_per_row = [](const Operand &operand) {
            return operand.shape == SYLVITEK_PER_ROW;
        };
        if (whole.uses_index || whole.inputs.empty() || whole.outputs.empty() ||
            whole.inputs.size() + whole.outputs.size() >= SYLVITEK_MOST_PORTS ||
            std::any_of(signature_.operands.begin(), signature_.operands.end(), is_per_row)) {
            return std::nullopt;
        }
        return whole;
    }

    [[nodiscard]] bool is_leaf(const Node *node) const {
        return node->on_host || node->in.empty() || planes_.count(node) != 0;
    }

    [[nodiscard]] Nodes leaves_of(const Nodes &roots) const {
        const auto stops = [&](const Node *node) { return is_leaf(node); };
        return those(in_order(roots, stops), stops);
    }

    // Each window makes its terms anew, which pays only for cheap ones, such as a square.
    [[nodiscard]] bool fuses(const Node *term) const {
        constexpr size_t kMostSteps = 3;
        const Nodes all = those(in_order({term}), [](const Node *node) { return !node->on_host; });
        return planes_.count(term) != 0 ||
               (!program_.is_wide && term->phase == 0 && those(all, is_operand).size() == 1 &&
                all.size() <= 1 + kMostSteps);
    }

    [[nodiscard]] std::set<const Node *> row_values_that_elements_use() const {
        Nodes used;
        for (const Port &output : outputs_shaped(SYLVITEK_WHOLE)) {
            used.push_back(output.node);
        }
        for (const Node *node : nodes_) {
            if (node->level == Level::kElement) {
                used.insert(used.end(), node->in.begin(), node->in.end());
            }
        }
        used = those(used, [](const Node *node) { return node->level == Level::kRow; });
        return {used.begin(), used.end()};
    }

    [[nodiscard]] std::vector<Port> outputs_shaped(sylvitek_shape shape) const {
        std::vector<Port> ports;
        for (size_t result = 0; result < graph_.results.size(); ++result) {
            const int slot = signature_.first_output() + static_cast<int>(result);
            if (signature_.operands[slot].shape == shape) {
                ports.push_back(
                    {slot, program_.types[slot], SYLVITEK_ELEMENT, graph_.results[result]});
            }
        }
        return ports;
    }

    std::vector<Port> new_planes(const Nodes &nodes) {
        std::vector<Port> ports;
        for (const Node *node : nodes) {
            ports.push_back({SYLVITEK_FIRST_PLANE + program_.plane_count++,
                             holder_of(node, program_.arithmetic), SYLVITEK_ELEMENT, node});
        }
        return ports;
    }

    std::vector<Port> doubt_plane() {
        if (graph_.doubt == nullptr) {
            return {};
        }
        program_.doubt = SYLVITEK_FIRST_PLANE + program_.plane_count;
        return new_planes({graph_.doubt});
    }

    [[nodiscard]] static sylvitek_role role_in(sylvitek_stage_kind kind, const Node *leaf) {
        if (leaf->level == Level::kRow && kind != SYLVITEK_ROW_VALUES) {
            return kind == SYLVITEK_SUM_OVER_ROWS ? SYLVITEK_VECTOR : SYLVITEK_ROW;
        }
        return leaf->is_of_vectors() && kind < SYLVITEK_SUM_OVER_ROWS ? SYLVITEK_VECTOR
                                                                      : SYLVITEK_ELEMENT;
    }

    void add(sylvitek_stage_kind kind, const std::vector<Port> &outputs) {
        if (outputs.empty()) {
            return;
        }
        Stage stage;
        stage.kind = kind;
        stage.outputs = outputs;
        for (const Node *leaf : leaves_of(stage.roots())) {
            if (leaf->op == Op::kIndex) {
                if (!stage.is_map()) {
                    throw Mistake("the term of a sum or a maximum cannot read the element's index");
                }
                stage.uses_index = true;
            } else if (!leaf->on_host) {
                const bool in_plane = planes_.count(leaf) != 0;
                const int slot = in_plane ? planes_[leaf] : leaf->index;
                const Type type =
                    in_plane ? holder_of(leaf, program_.arithmetic) : program_.types[slot];
                stage.inputs.push_back({slot, type, role_in(kind, leaf), leaf});
            } else if (!leaf->is(Step::kConstant)) {
                stage.scalars.push_back(leaf);
            }
        }
        for (const Port &output : outputs) {
            if (output.slot >= SYLVITEK_FIRST_PLANE) {
                planes_[output.node] = output.slot;
            }
        }
        for (std::vector<Port> *side : {&stage.inputs, &stage.outputs}) {
            for (Port &port : *side) {
                port.in_pairs =
                    port.slot < SYLVITEK_FIRST_PLANE && signature_.operands[port.slot].in_pairs;
            }
        }
        if (stage.inputs.size() + outputs.size() > SYLVITEK_MOST_PORTS) {
            throw Mistake("the recipe needs more than " + std::to_string(SYLVITEK_MOST_PORTS) +
                          " tensors, sums and row values in one step");
        }
        program_.stages.push_back(stage);
    }

    const Signature &signature_;
    Program &program_;
    const Graph &graph_;
    Nodes nodes_;
    int last_phase_ = 0;
    std::map<const Node *, int> planes_;
};

}  // namespace

Nodes Stage::roots() const {
    Nodes nodes;
    for (const Port &output : outputs) {
        nodes.push_back(is_map() ? output.node : output.node->in[0]);
    }
    return nodes;
}

void cut_into_stages(const Signature &signature, Program &program) {
    Cutter cutter(signature, program);
    switch (signature.family) {
    case SYLVITEK_ALONG_AXES: cutter.cut_along_axes(); break;
    case SYLVITEK_WINDOW: cutter.cut_window(); break;
    default: cutter.cut_map();
    }
    Nodes used;
    for (const Stage &stage : program.stages) {
        used.insert(used.end(), stage.scalars.begin(), stage.scalars.end());
    }
    program.scalars = in_order(used);
    if (program.plane_count > SYLVITEK_MOST_PLANES) {
        throw Mistake("the recipe has too many sums: with their exponents, it needs more than " +
                      std::to_string(SYLVITEK_MOST_PLANES) + " values for each row or window");
    }
    if (program.scalars.size() > SYLVITEK_MOST_SCALARS) {
        throw Mistake("the recipe has more than " + std::to_string(SYLVITEK_MOST_SCALARS) +
                      " constants and steps on options");
    }
}

}  // namespace sylvite::recipe::detail
