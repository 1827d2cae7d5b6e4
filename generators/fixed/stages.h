// A recipe's graph as Halide stages over a known shape.
#pragma once

#include <deque>

#include "generators/fixed/request.h"
#include "generators/fixed/sums.h"

namespace sylvite::fixed {

// The outputs of one shape. Each such group is a pipeline of its own.
struct Stages {
    sylvitek_shape shape;
    std::vector<int> operands;       // Of the outputs.
    std::vector<Halide::Var> place;  // One for each dimension of `out`.
    std::vector<int> extents;
    // A value for each output and then, if `reports_doubt`, a byte that is set where the wide form
    // of these stages would give another.
    Halide::Func out{"out"};
    bool reports_doubt = false;

    // ---- Along axes ----
    std::vector<Halide::Func> row_values;  // Of (i, p).
    std::vector<algorithms::fixed::LongSum> long_sums;
    std::vector<Halide::Func> constants;  // Of a whole vector.
    std::vector<algorithms::fixed::LongSum> sums_over_rows;

    // ---- Windows ----
    struct Terms {
        Halide::Func padded;
        size_t dimension;  // That its windows run along.
        bool are_costly;
    };
    std::vector<Terms> terms;
};

struct Form {
    bool is_wide;        // It takes each result from the graph that is right for it.
    int longest_inline;  // Longer sums get stages of their own.
};

// `inputs` has an entry for each input, with a buffer if that is given.
Stages stages_of(const Halide::Target &target, const Request &request,
                 const std::vector<Halide::ImageParam> &inputs, sylvitek_shape shape, Form form);

// The extents of an operand's buffer, innermost first.
std::vector<int> extents_of(const Request &request, const recipe::detail::Operand &operand);

}  // namespace sylvite::fixed
