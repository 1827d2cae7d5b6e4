// A program along axes from a row's elements to its results, as one Halide algorithm.
#pragma once

#include <algorithm>
#include <iterator>
#include <map>

#include "generators/families/sums.h"

namespace sylvite::families {

// Of a row of one or two parts. Two parts join by a plain addition, as what that loses rounds away
// again.
struct TwoPartSum {
    RowSum whole_part, last_part;
    Halide::RDom is_long, once;
    Func total{"total"};  // Update 0 takes a whole first part if there is one, and 1 the last.
    Exprs results;
};

inline TwoPartSum two_part_sum(const Reductions &gather, const Terms &terms, const Expr &count,
                               const Var &row) {
    using internal::kPartTerms;
    const Var part("part");
    const Expr whole_parts = select(count > kPartTerms, 1, 0);
    const auto from = [&](const Expr &first) -> Terms {
        return [=](const Expr &k, const Expr &exists) { return terms(first + k, exists); };
    };
    TwoPartSum s;
    s.whole_part = row_sum(gather, from(0), kPartTerms, {part, row});
    s.last_part = row_sum(gather, from(whole_parts * kPartTerms), count - whole_parts * kPartTerms,
                          {part, row});
    s.is_long = Halide::RDom(0, whole_parts, "is_long");
    s.once = Halide::RDom(0, 1, "once");
    const auto add = [&](const RowSum &sum, const Expr &which) {
        const Terms results = [&](const Expr &, const Expr &) {
            Exprs values;
            for (const Expr &result : sum.results) {
                values.push_back(Halide::Internal::substitute(part.name(), which, result));
            }
            return values;
        };
        s.total(row) = gather.joined(read(s.total, {}, {row}), gather.of(results, 0));
    };
    s.total(row) = gather.identity();
    add(s.whole_part, s.is_long);
    add(s.last_part, s.once);
    s.results = gather.result(read(s.total, {}, {row})).as_vector();
    return s;
}

struct WholeRows {
    std::vector<TwoPartSum> sums;
    // The last holds all that the elements need of their row, and then its doubt, as a byte.
    std::vector<Func> row_values;
    Exprs results;  // Of element (i, row), before they are stored.
    Expr doubt;
};

// `inputs` are those of the program's whole_rows. Every vector is taken to be in range.
inline WholeRows whole_rows(const Program &program, const StageInputs &inputs, const Var &i,
                            const Var &row) {
    using namespace recipe::detail;
    WholeRows s;
    std::map<const Node *, Expr> known;
    const auto values_at = [&](const Stage &stage, const Expr &k, const Expr &exists) {
        const auto element = [&](int port) {
            const Expr load = inputs.element(port, k, row, Halide::Internal::const_true());
            return exists.defined() ? load_if(exists, load) : load;
        };
        return inputs.values(stage.roots(), element, {}, known);
    };
    const auto hold = [&](const std::vector<Port> &ports) {
        Exprs values;
        for (const Port &port : ports) {
            values.push_back(stored(inputs.target, port.type, known.at(port.node)));
        }
        const Func &held = s.row_values.emplace_back("row_values");
        held(row) = Halide::Tuple(values);
        values = values_of(held(row));
        for (size_t n = 0; n < ports.size(); ++n) {
            known[ports[n].node] =
                loaded(inputs.target, program.arithmetic, ports[n].node, ports[n].type, values[n]);
        }
        return values;
    };
    const auto row_values_among = [](const std::vector<Port> &ports) {
        std::vector<Port> kept;
        std::copy_if(ports.begin(), ports.end(), std::back_inserter(kept),
                     [](const Port &port) { return port.role == SYLVITEK_ROW; });
        return kept;
    };
    for (const Stage &stage : program.stages) {
        std::vector<Port> needed = row_values_among(stage.inputs);
        Exprs values;
        if (stage.kind == SYLVITEK_CHECK_VECTORS) {
            values = {Halide::Internal::make_zero(real_type(program.arithmetic))};
        } else if (stage.kind == SYLVITEK_REDUCE) {
            if (!needed.empty()) {
                hold(needed);
            }
            const Terms terms = [&](const Expr &k, const Expr &exists) {
                return values_at(stage, k, exists);
            };
            s.sums.push_back(
                two_part_sum(reductions_of(inputs, stage), terms, inputs.extent(0), row));
            values = s.sums.back().results;
        } else if (stage.kind == SYLVITEK_ROW_VALUES) {
            values = values_at(stage, 0, {});
        } else if (stage.kind == SYLVITEK_ELEMENTS) {
            needed.push_back(
                {program.doubt, recipe::Type::boolean, SYLVITEK_ROW, program.graph.doubt});
            s.doubt = hold(needed).back();
            s.results = values_at(stage, i, {});
        }
        for (size_t port = 0; port < values.size(); ++port) {
            known[stage.outputs[port].node] = values[port];
        }
    }
    return s;
}

}  // namespace sylvite::families
