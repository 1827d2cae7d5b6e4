#include "core/overlap.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "core/arithmetic.h"
#include "core/error.h"

namespace sylvite::internal {
namespace {

// Stands for any multiple of `step` from 0 to step * most.
struct Term {
    int64_t step;
    int64_t most;
};
using Terms = FixedVector<Term, (2 * SYLVITE_MAX_RANK) + 1>;

void append_axes(const Tensor &tensor, Terms &terms) {
    for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
        if (tensor.extent(axis) > 1) {
            terms.push_back({std::abs(tensor.byte_stride(axis)), tensor.extent(axis) - 1});
        }
    }
}

void sort_by_step(Terms &terms) {
    terms.sort([](const Term &a, const Term &b) { return a.step < b.step; });
}

// Decides whether terms can add up to a target. That is NP-complete, so the search has a budget,
// and answers yes once it is spent; slices of one array take a few steps an axis.
class SumSearch {
public:
    explicit SumSearch(Terms terms) {
        sort_by_step(terms);
        for (const Term &term : terms) {
            if (!terms_.empty() && terms_.back().step == term.step) {
                terms_.back().most += term.most;
            } else if (term.step != 0) {
                terms_.push_back(term);
            }
        }
        reach_.push_back(0);
        divisor_.push_back(0);
        for (const Term &term : terms_) {
            reach_.push_back(reach_.back() + (term.step * term.most));
            divisor_.push_back(std::gcd(divisor_.back(), term.step));
        }
    }

    [[gnu::cold]] bool may_reach(int64_t target) { return may_reach(target, terms_.size()); }

private:
    // Using only the `count` smallest terms.
    [[gnu::cold]] bool may_reach(int64_t target, int count) {
        if (count == 0) {
            return target == 0;
        }
        if (--budget_ < 0) {
            return true;
        }
        if (target % divisor_[count] != 0) {
            return false;
        }
        const Term &term = terms_[count - 1];
        const int64_t fewest =
            ceil_div(std::max<int64_t>(target - reach_[count - 1], 0), term.step);
        for (int64_t n = std::min(term.most, target / term.step); n >= fewest; --n) {
            if (may_reach(target - (n * term.step), count - 1)) {
                return true;
            }
        }
        return false;
    }

    Terms terms_;
    FixedVector<int64_t, (2 * SYLVITE_MAX_RANK) + 2> reach_;
    FixedVector<int64_t, (2 * SYLVITE_MAX_RANK) + 2> divisor_;
    int budget_ = 1 << 16;
};

uint64_t origin(const Tensor &tensor) {
    return reinterpret_cast<uintptr_t>(tensor.view().data) + tensor.view().byte_offset;
}

bool may_overlap(const Tensor &a, const Tensor &b) {
    if (a.empty() || b.empty() || a.view().buffer != b.view().buffer) {
        return false;
    }
    const uint64_t a_first = origin(a) + a.lowest_offset();
    const uint64_t b_last = origin(b) + b.end_offset() - 1;
    if (a_first > b_last || origin(b) + b.lowest_offset() >= origin(a) + a.end_offset()) {
        return false;
    }
    // A byte counted up from a's first equals one counted down from b's last.
    Terms terms{{1, a.element_size() + b.element_size() - 2}};
    append_axes(a, terms);
    append_axes(b, terms);
    return SumSearch(terms).may_reach(static_cast<int64_t>(b_last - a_first));
}

}  // namespace

void require_distinct_elements(const Tensor &out) {
    if (out.empty() || out.is_row_major()) {
        return;
    }
    Terms terms;
    append_axes(out, terms);
    sort_by_step(terms);
    // Two elements coincide if a positive multiple of some step cancels against the smaller ones.
    int64_t reach = 0;
    for (int i = 0; i < terms.size(); ++i) {
        const Term &term = terms[i];
        if (term.step <= reach) {
            Terms differences{{term.step, term.most - 1}};
            for (int smaller = 0; smaller < i; ++smaller) {
                differences.push_back({terms[smaller].step, 2 * terms[smaller].most});
            }
            if (SumSearch(differences).may_reach(reach - term.step)) {
                refuse("%s has shape %s and strides %s, but its elements must not overlap",
                       out.name(), out.shape_text().c_str(),
                       ShapeText(out.view().strides, out.rank()).c_str());
            }
        }
        reach += term.step * term.most;
    }
}

void require_disjoint(const Tensor &out, const Tensor &input) {
    if (may_overlap(out, input)) {
        refuse("%s overlaps %s, but they must not share memory%s", out.name(), input.name(),
               is_same_view(out, input) ? ": this operation does not work in place" : "");
    }
}

bool is_same_view(const Tensor &a, const Tensor &b) {
    if (origin(a) != origin(b) || a.view().buffer != b.view().buffer || a.count() != b.count() ||
        a.element_size() != b.element_size()) {
        return false;
    }
    // Axes pair from the last, as in broadcasting; with equal counts any others have extent 1.
    for (int i = a.rank() - 1, j = b.rank() - 1; i >= 0 && j >= 0; --i, --j) {
        if (a.extent(i) != b.extent(j) || a.stride(i) != b.stride(j)) {
            return false;
        }
    }
    return true;
}

}  // namespace sylvite::internal
