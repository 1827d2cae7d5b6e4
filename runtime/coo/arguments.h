// Checks the tensors and options of a COO call, and describes them as planes and modes.
#pragma once

#include <array>
#include <initializer_list>
#include <vector>

#include "coo/job.h"
#include "core/call.h"
#include "sylvite/coo.h"

namespace sylvite::internal::coo {

sylvite_coo_options checked_options(const sylvite_coo_options *given);

// One argument: tensors on the host that each have a row for every entry.
class Columns {
public:
    Columns(Call &call, const char *name, const sylvite_coo_columns *given);
    // None, if `view` is null.
    Columns(Call &call, const char *name, const sylvite_tensor *view);
    Columns(const Columns &) = delete;
    Columns &operator=(const Columns &) = delete;

    [[nodiscard]] const char *name() const { return name_; }
    [[nodiscard]] size_t size() const { return tensors_.size(); }
    [[nodiscard]] const Tensor &operator[](size_t i) const { return tensors_[i]; }
    [[nodiscard]] auto begin() const { return tensors_.begin(); }
    [[nodiscard]] auto end() const { return tensors_.end(); }

    void require_rows(size_t count) const;

private:
    void add(Call &call, const char *name, const sylvite_tensor *view);

    const char *name_;
    std::vector<std::array<char, 32>> names_;
    std::vector<Tensor> tensors_;
};

// The modes of integer tensors of shape (nnz) or (nnz, modes), in the order that the options ask.
Modes ordered_modes(const Columns &columns, const sylvite_coo_options &options, sylvite_isa isa);

struct Indices {
    Indices(Call &call, const sylvite_coo_columns *given, const sylvite_coo_options &options);

    Columns columns;
    Modes modes;
    size_t count = 0;
};

// Refuses outputs that share memory with one another, or with an input.
void require_separate(std::initializer_list<const Columns *> outputs,
                      std::initializer_list<const Columns *> inputs = {});

// Refuses anything but one vector of `length` i64, or of i32 if `largest` is given and fits that.
Plane checked_vector(const Columns &out, uint64_t length, uint64_t largest = UINT64_MAX);

// Appends the fewest planes that cover each row of `from`, and to `to_planes` the same bytes of
// `to`, a tensor of the same type and shape whose elements are distinct.
void append_row_planes(const Tensor &from, const Tensor &to, Table &from_planes, Table *to_planes);

// For an operation that reorders its arguments. The planes of the values come last.
Entries checked_entries(const Indices &indices, const Columns &values);

}  // namespace sylvite::internal::coo
