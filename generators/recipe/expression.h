// From the nodes of a recipe to Halide's expressions. Every back end goes through here, which is
// why they agree.
#pragma once

#include <Halide.h>

#include <functional>
#include <map>

#include "generators/math/float_formats.h"
#include "generators/recipe/node.h"

namespace sylvite::recipe::detail {

using Halide::Expr;

bool is_float(Type type);
algorithms::Format format_of(Type type);
Halide::Type stored_type(Type type);
// f32 or f64.
Halide::Type real_type(Type arithmetic);
const char *name_of(Type type);

// The type in which a plane or a scalar holds `node`.
Type holder_of(const Node *node, Type arithmetic);

// The value of `node`, an operand or what a plane holds, given the element of `type` as stored.
Expr loaded(const Halide::Target &target, Type arithmetic, const Node *node, Type type,
            const Expr &stored);

// `value` as a stored element of `type`. A real is rounded once; a word has the bits.
Expr stored(const Halide::Target &target, Type type, const Expr &value);

// Gives each node its expression, once.
class Expressions {
public:
    // `leaf` returns an undefined Expr for a node that is to be worked out from its inputs. It must
    // answer for operands, indices, reductions, and the nodes on the host that are not constants.
    Expressions(const Halide::Target &target, Type arithmetic,
                std::function<Expr(const Node *)> leaf)
        : target_(target), real_(real_type(arithmetic)), leaf_(std::move(leaf)) {}

    Expr operator()(const Node *node);

private:
    [[nodiscard]] Expr of_step(const Node *node, const std::vector<Expr> &in) const;

    Halide::Target target_;
    Halide::Type real_;
    std::function<Expr(const Node *)> leaf_;
    std::map<const Node *, Expr> known_;
};

// How a sum or a maximum gathers its terms. A maximum is taken on integers whose order is that of
// the reals with NaN on top, so it does not depend on the order of the terms.
class Reduction {
public:
    Reduction(const Halide::Target &target, Type arithmetic, const Node *node);

    [[nodiscard]] Expr identity() const;
    [[nodiscard]] Expr of_term(const Expr &term) const;
    [[nodiscard]] Expr joined(const Expr &a, const Expr &b) const;
    [[nodiscard]] Expr result(const Expr &gathered) const;

private:
    Halide::Target target_;
    Halide::Type real_;
    bool is_maximum_;
    bool has_no_sign_;
};

}  // namespace sylvite::recipe::detail
