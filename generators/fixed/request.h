// An operation with its types, shape and options fixed, read from a generator's parameters.
#pragma once

#include <map>
#include <optional>

#include "generators/fixed/geometry.h"
#include "generators/recipe/program.h"
#include "runtime/families/sum_order.h"

namespace sylvite::fixed {

using Parameters = std::map<std::string, std::string>;

// One or more of the tensor's axes, which are neighbours in memory.
struct Dimension {
    int extent = 1;
    internal::Window window = {1, 1, 0};

    [[nodiscard]] bool is_windowed() const { return window.size != 1 || window.stride != 1; }
    [[nodiscard]] int outputs() const {
        return static_cast<int>(((extent - 1) / window.stride) + 1);
    }
};

class Request {
public:
    // Throws a Mistake that names the parameter at fault.
    Request(const recipe::detail::Signature &called, Parameters parameters);

    // Of a node that the runtime would work out.
    [[nodiscard]] double value_of(const recipe::detail::Node *node) const;
    [[nodiscard]] uint64_t index_offset() const;

    // The coordinate along a logical axis, given one for each dimension.
    [[nodiscard]] Halide::Expr coordinate(int axis, const std::vector<Halide::Expr> &place) const;
    // The row-major index over some axes.
    [[nodiscard]] Halide::Expr index_over(const std::vector<int> &over,
                                          const std::vector<Halide::Expr> &place) const;
    // The axes that a vector runs along.
    [[nodiscard]] std::vector<int> axes_of(const recipe::detail::Operand &vector) const;

    const recipe::detail::Signature &signature;
    algorithms::fixed::Geometry geometry;
    recipe::Types types;  // Of the operands as they are stored; none if one is left out.
    recipe::detail::Program program;
    std::vector<int> axes;  // Of rows or windows, ascending.
    // Innermost first. Along axes they are three: inside a row's axes, the row, and outside them.
    std::vector<Dimension> dimensions;

private:
    std::optional<std::string> take(const std::string &name);
    void read_types();
    void read_option(int index);
    void fold_rows();
    void fold_windows();
    void trace();

    Parameters unread_;
    std::vector<double> numbers_;  // By option.
    std::vector<uint64_t> words_;
    std::vector<std::vector<int>> lists_;
    double count_ = 1;
};

}  // namespace sylvite::fixed
