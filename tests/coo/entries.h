// Named distributions of COO indices, and a check of a sort against std::stable_sort.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/test_tensor.h"

namespace sylvite::testing {

using Row = std::vector<int64_t>;
using Rows = std::vector<Row>;

const std::vector<std::string> &distribution_names();

sylvite_dtype random_index_type(Random &random);

// Every index fits the signed type of `dtype`'s size. Tensors of an unsigned type hold those
// indices moved up by half of its range, so they sort alike.
Rows draw_rows(const std::string &distribution, int64_t count, int rank, sylvite_dtype dtype,
               Random &random);

enum class Layout : uint8_t { kRows, kColumns, kRandom };

TestTensor make_tensor(sylvite_dtype dtype, const Dims &shape, Layout layout, Random &random);
TestTensor index_tensor(const Rows &rows, int rank, sylvite_dtype dtype = SYLVITE_I64,
                        Layout layout = Layout::kRows);
Rows read_rows(const TestTensor &indices);

CooOptions order_options(const std::vector<int> &order);

// Remembers the entries of two tensors, in order to judge what a sort has made of them.
class SortCheck {
public:
    // `values` may be null. `order` may be empty.
    SortCheck(const TestTensor &indices, const TestTensor *values, std::vector<int> order = {});

    // Whether the indices are in order, each entry has kept its value, and no other byte changed.
    [[nodiscard]] ::testing::AssertionResult sorted(bool stable) const;

private:
    // A row for each entry: its modes in `order_`, then the bits of its values.
    [[nodiscard]] Rows entries() const;

    const TestTensor &indices_;
    const TestTensor *values_;
    std::vector<int> order_;
    Rows before_;
};

}  // namespace sylvite::testing
