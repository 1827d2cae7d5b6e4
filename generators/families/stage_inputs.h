// The arguments of a stage's kernel on the CPU, and the values that it makes of them.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "generators/recipe/expression.h"
#include "generators/recipe/program.h"

namespace sylvite::families {

using Halide::Expr;
using Halide::Func;
using Halide::Var;
using recipe::detail::Node;
using recipe::detail::Port;
using recipe::detail::Program;
using recipe::detail::Stage;
using Exprs = std::vector<Expr>;

// The values of a Func at one place, also if it has only one.
inline Exprs values_of(const Halide::FuncRef &call) {
    return call.size() == 1 ? Exprs{Expr(call)} : Halide::Tuple(call).as_vector();
}

// `load` where `exists`, and nothing read elsewhere. In a vector it becomes a masked load.
inline Expr load_if(const Expr &exists, const Expr &load) {
    using Halide::Internal::Call;
    return Call::make(load.type(), Call::if_then_else, {exists, load}, Call::PureIntrinsic);
}

class StageInputs {
public:
    StageInputs(const Halide::Target &for_target, const Program &program, const Stage &of_stage,
                int rank, const std::string &stem = "in")
        : target(for_target), arithmetic(program.arithmetic), stage(of_stage),
          takes_constants_(!program.is_wide) {
        using namespace recipe::detail;
        for (const Port &port : stage.inputs) {
            buffers.emplace_back(stored_type(port.type), rank,
                                 stem + std::to_string(buffers.size()));
            for (int axis = 0; axis < rank; ++axis) {
                buffers.back().dim(axis).set_min(0);
            }
        }
        for (const Stage &any : program.stages) {
            if (any.kind != SYLVITEK_ROW_VALUES && stage.kind != SYLVITEK_ROW_VALUES) {
                used_by_elements_.insert(any.scalars.begin(), any.scalars.end());
            }
        }
        for (const Node *node : stage.scalars) {
            scalars_.emplace_back(node->kind == recipe::Kind::condition
                                      ? Halide::Bool()
                                      : stored_type(holder_of(node, arithmetic)),
                                  "scalar" + std::to_string(scalars_.size()));
        }
    }

    // The stage's roots, where `element` gives each input as stored.
    [[nodiscard]] Exprs roots(const std::function<Expr(int port)> &element,
                              const Expr &index_low_word) const {
        return values(stage.roots(), element, index_low_word, {});
    }

    // The same of any nodes, which may also rest on `known` ones.
    [[nodiscard]] Exprs values(const recipe::detail::Nodes &nodes,
                               const std::function<Expr(int port)> &element,
                               const Expr &index_low_word,
                               const std::map<const Node *, Expr> &known) const {
        recipe::detail::Expressions expressions(target, arithmetic, [&](const Node *node) -> Expr {
            if (const auto found = known.find(node); found != known.end()) {
                return found->second;
            }
            for (size_t port = 0; port < buffers.size(); ++port) {
                if (stage.inputs[port].node == node) {
                    return loaded(target, arithmetic, node, stage.inputs[port].type, element(port));
                }
            }
            for (size_t scalar = 0; scalar < scalars_.size(); ++scalar) {
                if (stage.scalars[scalar] == node) {
                    return scalars_[scalar];
                }
            }
            if (node->op == recipe::detail::Op::kIndex) {
                return node->index == 0 ? index_low_word : index_high_;
            }
            return {};
        });
        Exprs all;
        for (const Node *node : nodes) {
            all.push_back(expressions(node));
        }
        return all;
    }

    // Of element (i, j) of a panel. Rows have one value along i where `rows_constant` holds.
    [[nodiscard]] Expr element(int port, const Expr &i, const Expr &j,
                               const Expr &rows_constant) const {
        if (stage.inputs[port].in_pairs) {
            const Expr pair = Halide::cast<uint16_t>(buffers[port](i / 2, j));
            return (pair >> Halide::cast<uint16_t>(i % 2 * 4)) & Expr(uint16_t{0xF});
        }
        const sylvitek_role role = stage.inputs[port].role;
        const Expr constant = role == SYLVITEK_ROW      ? rows_constant
                              : role == SYLVITEK_VECTOR ? if_taken(vectors_constant_)
                                                        : Halide::Internal::const_false();
        return buffers[port](Halide::Internal::simplify(select(constant, 0, i)), j);
    }

    [[nodiscard]] Expr index_at(const Expr &i, const Expr &j) const {
        return index_low_ + Halide::cast<uint32_t>(i) * index_step_ +
               Halide::cast<uint32_t>(j) * index_pitch_;
    }

    // Every buffer has the panel's extents, also where it holds only one value along an axis.
    [[nodiscard]] Expr extent(int axis) const { return buffers[0].dim(axis).extent(); }

    [[nodiscard]] Expr rows_constant() const { return if_taken(rows_constant_); }

    // The conditions that stay the same throughout a call and choose what the loop does.
    [[nodiscard]] Exprs flags(bool with_rows) const {
        Exprs all;
        if (has(SYLVITEK_VECTOR)) {
            all.emplace_back(vectors_constant_);
        }
        if (with_rows && has(SYLVITEK_ROW)) {
            all.emplace_back(rows_constant_);
        }
        for (size_t scalar = 0; scalar < scalars_.size(); ++scalar) {
            if (scalars_[scalar].type().is_bool() &&
                used_by_elements_.count(stage.scalars[scalar]) != 0) {
                all.emplace_back(scalars_[scalar]);
            }
        }
        return takes_constants_ ? all : Exprs{};
    }

    // In the order of runtime/families/kernel_arguments.h.
    [[nodiscard]] std::vector<Halide::Argument> arguments() const {
        std::vector<Halide::Argument> all(buffers.begin(), buffers.end());
        all.insert(all.end(), scalars_.begin(), scalars_.end());
        all.insert(all.end(), {vectors_constant_, rows_constant_, streams, ahead, index_low_,
                               index_high_, index_step_, index_pitch_});
        return all;
    }

    Halide::Target target;
    recipe::Type arithmetic;
    const Stage &stage;
    std::vector<Halide::ImageParam> buffers;
    Halide::Param<bool> streams{"streams"};
    Halide::Param<int32_t> ahead{"ahead"};

private:
    [[nodiscard]] bool has(sylvitek_role role) const {
        return std::any_of(stage.inputs.begin(), stage.inputs.end(),
                           [=](const Port &port) { return port.role == role; });
    }

    [[nodiscard]] Expr if_taken(const Expr &flag) const {
        return takes_constants_ ? flag : Halide::Internal::const_false();
    }

    bool takes_constants_;
    std::set<const Node *> used_by_elements_;  // Of the scalars.
    std::vector<Halide::Param<>> scalars_;
    Halide::Param<bool> vectors_constant_{"vectors_constant"}, rows_constant_{"rows_constant"};
    Halide::Param<uint32_t> index_low_{"index_low"}, index_high_{"index_high"};
    Halide::Param<uint32_t> index_step_{"index_step"}, index_pitch_{"index_pitch"};
};

}  // namespace sylvite::families
