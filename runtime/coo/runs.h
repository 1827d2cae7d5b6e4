// The runs of equal entries in a sorted tensor.
#pragma once

#include <vector>

#include "coo/mode_loops.h"
#include "coo/team.h"
#include "core/function_ref.h"

namespace sylvite::internal::coo {

// Whole runs, all of which start within kBatch entries.
struct RunBatch {
    Range entries;
    const uint32_t *starts;  // As offsets from entries.begin.
    Range numbers;           // Of the runs, which is where each goes in a result.

    [[nodiscard]] bool has_duplicates() const { return numbers.count < entries.count; }
    [[nodiscard]] Range run(size_t r) const {
        const size_t end = r + 1 < numbers.count ? starts[r + 1] : entries.count;
        return {entries.begin + starts[r], end - starts[r]};
    }
};

using RunVisitor = FunctionRef<void(const RunBatch &)>;

// A range of whole runs for each member of the team.
std::vector<Range> share_runs(const Modes &modes, size_t count, const Team &team);

// Numbers the runs of `range` from `first_number` on, and returns how many there are. The visitor
// may overwrite the entries that it has been shown.
size_t visit_runs(const Modes &modes, Range range, size_t first_number, RunVisitor visit);

// The same for all the runs, numbered from 0, on several threads. It can be interrupted.
size_t visit_all_runs(const Modes &modes, size_t count, Call &call, RunVisitor visit);

}  // namespace sylvite::internal::coo
