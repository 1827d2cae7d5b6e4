#include "coo/entries.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace sylvite::testing {
namespace {

constexpr int64_t kExtent = 1'000'000;

// `most` is the greatest index of the type.
int64_t draw_index(const std::string &name, int64_t entry, int64_t count, int mode, int rank,
                   int64_t most, Random &random) {
    const bool last = mode + 1 == rank;
    const auto any = [&] { return static_cast<int64_t>(random()) >> (__builtin_clzll(most) - 1); };
    if (name == "power_law") {
        return static_cast<int64_t>(std::exp(random_real(random, 0, 14)));
    }
    if (name == "negative") {
        return random_int(random, -kExtent, 3);
    }
    if (name == "full_range") {
        return any();
    }
    if (name == "extremes") {
        return random_choice<int64_t>(random, {-most - 1, -most, -1, 0, 1, most - 1, most});
    }
    if (name == "outliers") {
        return random() % 300 == 0 ? any() : random_int(random, 0, 40);
    }
    if (name == "any_magnitude") {
        return any() >> (random() % 64);
    }
    if (name == "dense") {
        return random_int(random, 0, 2);
    }
    if (name == "all_equal") {
        return 7;
    }
    if (name == "nearly_all_equal") {
        return random() % 1000 == 0 ? random_int(random, 0, 14) : 7;
    }
    if (name == "shared_prefix") {
        return last ? any() : most - mode;
    }
    if (name == "organ_pipe") {
        return std::min(entry, count - entry);
    }
    if (name == "sawtooth") {
        return entry % 97;
    }
    return random_int(random, 0, kExtent - 1);
}

int unused_bits(sylvite_dtype dtype) {
    return 64 - 8 * static_cast<int>(sylvite_dtype_size(dtype));
}

int64_t sign_extended(uint64_t bits, sylvite_dtype dtype) {
    return static_cast<int64_t>(bits << unused_bits(dtype)) >> unused_bits(dtype);
}

uint64_t offset_of(sylvite_dtype dtype) {
    const bool is_unsigned = sylvite_dtype_name(dtype)[0] == 'u';
    return is_unsigned ? uint64_t{1} << (63 - unused_bits(dtype)) : 0;
}

// Sorts the rows, and then overwrites the last few or some short stretches anywhere.
void scatter_strays(Rows &rows, bool at_end, Random &random) {
    const Rows drawn = rows;
    std::sort(rows.begin(), rows.end());
    const size_t strays = rows.empty() ? 0 : 1 + random() % (rows.size() / 20 + 1);
    for (size_t i = 0, at = 0; i < strays; ++i) {
        at = at_end ? rows.size() - 1 - i : (random() % 2 == 0 ? at + 1 : random()) % rows.size();
        rows[at] = drawn[i];
    }
}

}  // namespace

sylvite_dtype random_index_type(Random &random) {
    return static_cast<sylvite_dtype>(random_int(random, SYLVITE_I8, SYLVITE_U64));
}

const std::vector<std::string> &distribution_names() {
    static const std::vector<std::string> names = {"uniform",
                                                   "power_law",
                                                   "negative",
                                                   "full_range",
                                                   "extremes",
                                                   "outliers",
                                                   "any_magnitude",
                                                   "dense",
                                                   "all_equal",
                                                   "nearly_all_equal",
                                                   "shared_prefix",
                                                   "organ_pipe",
                                                   "sawtooth",
                                                   "sorted",
                                                   "reversed",
                                                   "reversed_with_ties",
                                                   "nearly_sorted",
                                                   "last_out_of_place",
                                                   "two_distinct",
                                                   "few_distinct",
                                                   "appended",
                                                   "displaced",
                                                   "displaced_with_ties"};
    return names;
}

Rows draw_rows(const std::string &distribution, int64_t count, int rank, sylvite_dtype dtype,
               Random &random) {
    const int64_t most = INT64_MAX >> unused_bits(dtype);
    const size_t distinct = distribution == "two_distinct" ? 2 : 16;
    const bool repeats = distribution == "two_distinct" || distribution == "few_distinct" ||
                         distribution == "reversed_with_ties" ||
                         distribution == "displaced_with_ties";
    const std::string base = repeats ? "full_range" : distribution;
    Rows rows(count, Row(rank));
    for (size_t entry = 0; entry < rows.size(); ++entry) {
        if (repeats && entry >= distinct) {
            rows[entry] = rows[random() % distinct];
            continue;
        }
        for (int mode = 0; mode < rank; ++mode) {
            rows[entry][mode] = sign_extended(
                draw_index(base, static_cast<int64_t>(entry), count, mode, rank, most, random),
                dtype);
        }
    }
    if (distribution == "reversed" || distribution == "reversed_with_ties") {
        std::sort(rows.begin(), rows.end());
        std::reverse(rows.begin(), rows.end());
    } else if (distribution == "sorted" || distribution == "nearly_sorted" ||
               distribution == "last_out_of_place") {
        std::sort(rows.begin(), rows.end());
    }
    for (int64_t swap = 0; distribution == "nearly_sorted" && swap < count / 50; ++swap) {
        const size_t first = random() % rows.size();
        std::swap(rows[first], rows[random() % rows.size()]);
    }
    if (distribution == "appended" || distribution.rfind("displaced", 0) == 0) {
        scatter_strays(rows, distribution == "appended", random);
    }
    if (distribution == "last_out_of_place" && count > 0) {
        rows.back() = rows.front();
    }
    return rows;
}

TestTensor make_tensor(sylvite_dtype dtype, const Dims &shape, Layout layout, Random &random) {
    if (layout == Layout::kRandom) {
        return TestTensor::with_random_layout(random, dtype, shape, /*may_broadcast=*/false);
    }
    std::vector<int> axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    if (layout == Layout::kColumns) {
        std::reverse(axes.begin(), axes.end());
    }
    return {dtype, shape, dense_strides(shape, axes),
            random() % 2 == 0 ? Guard::kAfter : Guard::kBefore};
}

TestTensor index_tensor(const Rows &rows, int rank, sylvite_dtype dtype, Layout layout) {
    Random random(rows.size());
    TestTensor indices =
        make_tensor(dtype, {static_cast<int64_t>(rows.size()), rank}, layout, random);
    int64_t position = 0;
    for (const Row &row : rows) {
        for (const int64_t index : row) {
            indices.set_bits(position++, index + offset_of(dtype));
        }
    }
    return indices;
}

Rows read_rows(const TestTensor &indices) {
    Rows rows(indices.shape()[0], Row(indices.shape()[1]));
    int64_t position = 0;
    for (Row &row : rows) {
        for (int64_t &index : row) {
            index = sign_extended(indices.bits(position++) - offset_of(indices.dtype()),
                                  indices.dtype());
        }
    }
    return rows;
}

CooOptions order_options(const std::vector<int> &order) {
    CooOptions options;
    options.order_count = static_cast<int32_t>(order.size());
    std::copy(order.begin(), order.end(), options.order);
    return options;
}

SortCheck::SortCheck(const TestTensor &indices, const TestTensor *values, std::vector<int> order)
    : indices_(indices), values_(values), order_(std::move(order)) {
    if (order_.empty()) {
        order_.resize(indices.shape()[1]);
        std::iota(order_.begin(), order_.end(), 0);
    }
    before_ = entries();
}

Rows SortCheck::entries() const {
    Rows rows = read_rows(indices_);
    const size_t width = values_ == nullptr || rows.empty() ? 0 : values_->count() / rows.size();
    Row entry(order_.size() + width);
    int64_t position = 0;
    for (Row &row : rows) {
        for (size_t i = 0; i < entry.size(); ++i) {
            entry[i] = i < order_.size() ? row[order_[i]]
                                         : static_cast<int64_t>(values_->bits(position++));
        }
        row = entry;
    }
    return rows;
}

::testing::AssertionResult SortCheck::sorted(bool stable) const {
    const auto rank = static_cast<ptrdiff_t>(order_.size());
    const auto by_indices = [rank](const Row &a, const Row &b) {
        return std::lexicographical_compare(a.begin(), a.begin() + rank, b.begin(),
                                            b.begin() + rank);
    };
    Rows expected = before_;
    Rows actual = entries();
    const auto disorder = std::is_sorted_until(actual.begin(), actual.end(), by_indices);
    if (disorder != actual.end()) {
        return ::testing::AssertionFailure()
               << "entry " << disorder - actual.begin() << " is out of order";
    }
    if (stable) {
        std::stable_sort(expected.begin(), expected.end(), by_indices);
    } else {
        std::sort(expected.begin(), expected.end());
        std::sort(actual.begin(), actual.end());
    }
    const auto wrong = std::mismatch(actual.begin(), actual.end(), expected.begin()).first;
    if (wrong != actual.end()) {
        return ::testing::AssertionFailure() << "entry " << wrong - actual.begin() << " is wrong";
    }
    if (!indices_.gaps_untouched() || (values_ != nullptr && !values_->gaps_untouched())) {
        return ::testing::AssertionFailure() << "memory outside the views was written";
    }
    return ::testing::AssertionSuccess();
}

}  // namespace sylvite::testing
