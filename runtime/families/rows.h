// Rows of any layout, in bands that stay in the cache, and their sums and maxima.
#pragma once

#include "families/stage.h"

namespace sylvite::internal {

// `parts` has the results of a reduction's output for `rows` rows, one part after another.
void join_parts_of_rows(const sylvitek_port &output, const char *parts, int64_t count, int64_t rows,
                        char *results);

class Rows {
public:
    // `elements` run through a row, in the order of sum_order.h; `rows` pick it. Both have been
    // merged, and are borrowed like `origins`. The strides of operand `lead` choose the kernels.
    Rows(const Call &call, const Origins &origins, const Loops &elements, const Loops &rows,
         int lead, int64_t element_bytes, bool may_be_columns = true);

    [[nodiscard]] int64_t count() const { return count_; }
    [[nodiscard]] int64_t length() const { return length_; }
    [[nodiscard]] bool is_cached() const { return is_cached_; }
    // Whether neighbouring rows lie side by side, so that vectors run across them.
    [[nodiscard]] bool are_columns() const { return are_columns_; }
    [[nodiscard]] Grid grid() const {
        return {origins_, are_columns_ ? rows_ : elements_, are_columns_ ? elements_ : rows_};
    }
    [[nodiscard]] Area area(IndexRange rows, IndexRange elements) const {
        return are_columns_ ? Area{rows, elements} : Area{elements, rows};
    }

    [[nodiscard]] int64_t bands() const { return bands_; }
    [[nodiscard]] int64_t band_rows() const { return band_rows_; }
    [[nodiscard]] bool has_lines() const { return has_lines_; }
    [[nodiscard]] int64_t band_cost() const {
        return band_rows_ * length_ * element_bytes_ * slowness_;
    }
    [[nodiscard]] IndexRange band(int64_t index) const;
    // How far ahead to fetch an input while a band, or else a single row, is being written.
    [[nodiscard]] int32_t bytes_ahead(int operand, bool row_by_row) const;

    [[nodiscard]] const sylvitek_kernel &kernel_of(const sylvitek_stage &stage) const {
        return are_columns_ ? *stage.columns : *stage.rows;
    }

    // Output n of the stage gets its dense results for these rows from `results[n]` on.
    void reduce(const Site &site, const sylvitek_stage &stage, IndexRange rows,
                char *const *results) const;

    // Runs a stage on the elements of these rows.
    void map(const Site &site, const sylvitek_stage &stage, IndexRange rows) const;

    // Reduces all rows into the stage's only output, which is an operand of any type and strides.
    void reduce_into_operand(const Site &site, const sylvitek_stage &stage) const;

private:
    // Calls visit(site, grid, row) with a grid of each row's own: its lines, by their elements.
    template <class Visit> void for_each_row(Site site, IndexRange rows, const Visit &visit) const;
    void find_maxima_by_lines(const Site &site, const sylvitek_stage &stage, IndexRange rows,
                              char *const *results) const;

    const Origins &origins_;
    const Loops &elements_, &rows_;
    int64_t length_, count_, element_bytes_;
    int64_t slowness_;  // About how many copies of its bytes a row takes, in the cache.
    bool are_columns_;
    bool is_cached_ = true;
    // A row is many dense lines with gaps between them, as a block of a matrix is. Taking one row
    // at a time then spares copying them together.
    bool has_lines_;
    int64_t run_;  // No band crosses a multiple of this.
    int64_t band_rows_, bands_in_run_, bands_;
};

}  // namespace sylvite::internal
