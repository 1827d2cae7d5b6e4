#include "generators/fixed/stages.h"

#include <numeric>

#include "generators/recipe/expression.h"

namespace sylvite::fixed {
namespace {

using namespace recipe::detail;
using algorithms::u32;
using algorithms::fixed::Adder;
using algorithms::fixed::TermAt;
using Halide::Func;
using Halide::Var;
using Place = std::vector<Expr>;
using recipe::Type;

class Builder {
public:
    Builder(const Halide::Target &target, const Request &request,
            const std::vector<Halide::ImageParam> &inputs, Form form)
        : target_(target), request_(request), signature_(request.signature),
          program_(request.program), inputs_(inputs), form_(form),
          real_(real_type(program_.arithmetic)) {
        for (size_t d = 0; d < request.dimensions.size(); ++d) {
            vars_.emplace_back("d" + std::to_string(d));
        }
        here_.assign(vars_.begin(), vars_.end());
    }

    Stages build(sylvitek_shape shape) {
        stages_.shape = shape;
        std::vector<Expr> values;
        for (size_t n = 0; n < program_.graph.results.size(); ++n) {
            const int operand = signature_.first_output() + static_cast<int>(n);
            if (signature_.operands[operand].shape == shape &&
                request_.types[operand] != Type::none) {
                stages_.operands.push_back(operand);
                stages_.extents = extents_of(request_, signature_.operands[operand]);
                values.push_back(stored(target_, request_.types[operand], result(n)));
            }
        }
        if (values.empty()) {
            return stages_;
        }
        stages_.place = shape == SYLVITEK_OVER_AXES ? std::vector{vars_[1]}
                        : shape == SYLVITEK_PER_ROW ? std::vector{vars_[0], vars_[2]}
                                                    : vars_;
        stages_.reports_doubt = program_.wide && !form_.is_wide && shape != SYLVITEK_OVER_AXES;
        if (stages_.reports_doubt) {
            values.push_back(Halide::cast<uint8_t>(evaluate(program_.graph.doubt, here_)));
        }
        stages_.out(stages_.place) = Halide::Tuple(values);
        return stages_;
    }

private:
    [[nodiscard]] bool has_rows() const { return signature_.family == SYLVITEK_ALONG_AXES; }

    Expr result(size_t n) {
        const Node *ordinary = program_.graph.results[n];
        if (!form_.is_wide) {
            return evaluate(ordinary, here_);
        }
        Expr wide = evaluate(program_.wide->graph.results[n], here_);
        if (!has_rows() || ordinary->op == Op::kSumOverRows) {
            return wide;
        }
        return select(evaluate(program_.graph.doubt, here_), wide, evaluate(ordinary, here_));
    }

    // The branch that the options choose.
    [[nodiscard]] const Node *resolved(const Node *node) const {
        while (node->is(Step::kSelect) && node->in[0]->on_host && !node->on_host) {
            node = node->in[request_.value_of(node->in[0]) != 0 ? 1 : 2];
        }
        return node;
    }

    // NOLINTBEGIN(misc-no-recursion): as deep as the recipe.

    // `own` is a row's value that is being defined.
    Expr evaluate(const Node *root, const Place &place, const Node *own = nullptr) {
        Expressions expressions(target_, program_.arithmetic, [&](const Node *node) -> Expr {
            if (node->on_host) {
                return constant(node);
            }
            if (resolved(node) != node) {
                return expressions(resolved(node));
            }
            const bool has_stage =
                own == nullptr || funcs_.count(node) != 0 || node->is_row_reduction();
            if (node->level == Level::kRow && node != own && has_stage) {
                return row_value(node)(place[0], place[2]);
            }
            switch (node->op) {
            case Op::kOperand:
            case Op::kBits: return element(node, place);
            case Op::kIndex: return index_word(node->index, place);
            case Op::kWindowSum: return window_sum(node)(place);
            case Op::kSumOverRows: return sum_over_rows(node);
            case Op::kSum:
            case Op::kMaximum: return reduced(node);
            default: return {};
            }
        });
        return expressions(root);
    }

    [[nodiscard]] Expr constant(const Node *node) const {
        const double value = request_.value_of(node);
        return node->kind == recipe::Kind::real ? algorithms::Elementary(target_, real_).real(value)
               : node->kind == recipe::Kind::word ? u32(static_cast<uint32_t>(value))
                                                  : Halide::Internal::make_bool(value != 0);
    }

    Expr element(const Node *node, const Place &place) {
        const Operand &operand = signature_.operands[node->index];
        if (operand.is_output) {
            return evaluate(program_.graph.results[node->index - signature_.first_output()], place);
        }
        const Type type = request_.types[node->index];
        if (type == Type::none) {
            return algorithms::Elementary(target_, real_).real(operand.if_absent);
        }
        const Place at = operand.is_vector()
                             ? Place{request_.index_over(request_.axes_of(operand), place)}
                         : operand.shape == SYLVITEK_PER_ROW ? Place{place[0], place[2]}
                                                             : place;
        return loaded(target_, program_.arithmetic, node, type, inputs_[node->index](at));
    }

    [[nodiscard]] Expr index_word(int which, const Place &place) const {
        std::vector<int> all(request_.geometry.rank());
        std::iota(all.begin(), all.end(), 0);
        const Expr first = u32(static_cast<uint32_t>(request_.index_offset()));
        const Expr high = u32(static_cast<uint32_t>(request_.index_offset() >> 32));
        const Expr low = first + Halide::cast<uint32_t>(request_.index_over(all, place));
        return which == 0 ? low : select(low < first, high + 1, high);
    }

    Func row_value(const Node *node) {
        if (funcs_.count(node) == 0) {
            Func value("row_value");
            value(vars_[0], vars_[2]) = evaluate(node, here_, node);
            stages_.row_values.push_back(funcs_[node] = value);
        }
        return funcs_[node];
    }

    [[nodiscard]] Expr from_zero(const Node *sum, const Expr &value) const {
        const Node *term = resolved(sum->in[0]);
        const bool is_square = term->is(Step::kMultiply) && term->in[0] == term->in[1];
        return is_square || sum->op == Op::kMaximum ? value
                                                    : value + Halide::Internal::make_zero(real_);
    }

    Expr reduced(const Node *node) {
        const Reduction how(target_, program_.arithmetic, node);
        const Adder add = {how.identity(),
                           [=](const Expr &a, const Expr &b) { return how.joined(a, b); }};
        const Expr value = how.of_term(evaluate(node->in[0], here_));
        const auto varies = [&](int d) {
            return Halide::Internal::expr_uses_var(value, vars_[d].name());
        };
        if (node->op == Op::kMaximum && !varies(1)) {
            return how.result(add(add.zero, value));
        }
        Func term("term");
        term(vars_[1], vars_[0], vars_[2]) = value;
        const int count = request_.dimensions[1].extent;
        if (node->op == Op::kMaximum && !varies(0) && !varies(2)) {
            Func largest("of_vector");
            largest() = add.zero;
            largest() = add(largest(), term(Halide::RDom(0, count), 0, 0));
            stages_.constants.push_back(largest);
            return how.result(largest());
        }
        if (count <= form_.longest_inline) {
            const TermAt at = [&](int k) { return term(k, vars_[0], vars_[2]); };
            return from_zero(node, how.result(algorithms::fixed::tree_of(add, at, count)));
        }
        stages_.long_sums.push_back(algorithms::fixed::long_sum(target_, add, term, count));
        return from_zero(node, how.result(stages_.long_sums.back().out(vars_[0], vars_[2])));
    }

    Expr sum_over_rows(const Node *node) {
        const int inner = request_.dimensions[0].extent;
        const Var row("row");
        Func term("term");
        term(row, vars_[1], vars_[2]) = evaluate(node->in[0], {row % inner, vars_[1], row / inner});
        stages_.sums_over_rows.push_back(
            algorithms::fixed::long_sum(target_, {Halide::Internal::make_zero(real_)}, term,
                                        inner * request_.dimensions[2].extent));
        return from_zero(node, stages_.sums_over_rows.back().out(vars_[1], 0));
    }

    Func window_sum(const Node *node) {
        if (funcs_.count(node) != 0) {
            return funcs_[node];
        }
        const std::vector<Dimension> &dimensions = request_.dimensions;
        std::vector<size_t> passes;
        int64_t roundings = 1;
        for (size_t d = 0; d < dimensions.size(); ++d) {
            if (dimensions[d].is_windowed()) {
                passes.push_back(d);
                roundings += std::min<int64_t>(dimensions[d].window.size, dimensions[d].extent) - 1;
            }
        }
        const bool is_shallow = roundings <= internal::kDeepestChain;
        if (is_shallow) {
            std::reverse(passes.begin(), passes.end());
        }
        Func sums("terms");
        sums(vars_) = evaluate(node->in[0], here_);
        for (const size_t d : passes) {
            const bool is_costly = d == passes[0] && (node->phase > 1 || form_.is_wide);
            sums = pass_along(d, sums, node->index != 0, is_shallow,
                              is_costly || (!is_shallow && d != passes[0]));
        }
        Func total("window_sum");
        total(vars_) = from_zero(node, sums(vars_));
        return funcs_[node] = total;
    }

    // NOLINTEND(misc-no-recursion)

    Func pass_along(size_t d, const Func &terms, bool is_mirrored, bool is_shallow,
                    bool is_costly) {
        const Dimension &dimension = request_.dimensions[d];
        const auto size = static_cast<int>(dimension.window.size);
        const auto stride = static_cast<int>(dimension.window.stride);
        const auto lead = static_cast<int>(is_mirrored ? size - 1 - dimension.window.lead
                                                       : dimension.window.lead);
        const Expr zero = Halide::Internal::make_zero(real_);
        const bool is_tree = !is_shallow && !internal::climbs_ladder(size, stride);
        Halide::Region bounds(vars_.size());
        bounds[d] = {0, dimension.extent};
        const bool stays_inside =
            lead == 0 && ((dimension.outputs() - 1) * stride) + size <= dimension.extent;
        const Func padded =
            stays_inside ? terms
                         : Halide::BoundaryConditions::constant_exterior(terms, zero, bounds);
        stages_.terms.push_back({padded, d, is_costly});
        const Expr start = (vars_[d] * stride) - lead;
        // A tree numbers its terms from the first that is inside.
        const bool shifts = is_tree && lead != 0;
        const TermAt term = [&](int n) {
            Place place = here_;
            place[d] = shifts ? start + (n + max(-start, 0)) % size : start + n;
            return Expr(padded(place));
        };
        Func sums("pass");
        sums(vars_) = is_shallow ? algorithms::fixed::chain_of({zero}, term, size)
                      : is_tree  ? algorithms::fixed::tree_of({zero}, term, size)
                                 : algorithms::fixed::ladder_of({zero}, term, size);
        return sums;
    }

    const Halide::Target &target_;
    const Request &request_;
    const Signature &signature_;
    const Program &program_;
    const std::vector<Halide::ImageParam> &inputs_;
    Form form_;
    Halide::Type real_;
    std::vector<Var> vars_;
    Place here_;
    std::map<const Node *, Func> funcs_;
    Stages stages_;
};

}  // namespace

std::vector<int> extents_of(const Request &request, const Operand &operand) {
    if (operand.is_vector()) {
        int count = 1;
        for (const int axis : request.axes_of(operand)) {
            count *= request.geometry.extent(axis);
        }
        return {count};
    }
    std::vector<int> extents;
    extents.reserve(request.dimensions.size());
    for (const Dimension &dimension : request.dimensions) {
        extents.push_back(operand.shape == SYLVITEK_PER_WINDOW ? dimension.outputs()
                                                               : dimension.extent);
    }
    if (operand.shape == SYLVITEK_PER_ROW) {
        extents.erase(extents.begin() + 1);
    }
    return extents;
}

Stages stages_of(const Halide::Target &target, const Request &request,
                 const std::vector<Halide::ImageParam> &inputs, sylvitek_shape shape, Form form) {
    return Builder(target, request, inputs, form).build(shape);
}

}  // namespace sylvite::fixed
