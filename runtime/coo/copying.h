// The operations that leave their inputs as they are. Each sorts a packed copy of the indices.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "coo/modes.h"
#include "coo/reducer.h"
#include "core/call.h"

namespace sylvite::internal::coo {

// Plane for plane: values, where their results go, and how they combine.
struct ValueCopy {
    Table from;
    Table to;
    std::vector<Reducer> reducers;
    bool stable = false;
};

void argsort(const Modes &modes, size_t count, const Plane &out, Call &call);

// These three return the number of distinct entries. `out` has a mode for each of `modes`.
size_t coalesce_into(const Modes &modes, size_t count, const Modes &out, const ValueCopy &values,
                     Call &call);

struct UniqueOutputs {
    std::optional<Modes> rows;
    std::optional<Plane> index;
    std::optional<Plane> inverse;
    std::optional<Plane> counts;
};

size_t unique(const Modes &modes, size_t count, const UniqueOutputs &out, Call &call);

struct CsrOutputs {
    std::array<int64_t, 2> shape;
    Plane columns;
    Plane pointers;
};

// Refuses an index outside the shape, before it writes anything.
size_t to_csr(const Modes &modes, size_t count, const CsrOutputs &out, const ValueCopy &values,
              Call &call);

}  // namespace sylvite::internal::coo
