#include "coo/coalesce.h"

#include <array>
#include <cstring>

#include "coo/wide.h"

namespace sylvite::internal::coo {
namespace {

// Calls reduce(r) for each run of two entries or more. They are listed first, without a branch,
// because which ones they are is unpredictable.
template <class Reduce> void for_each_long_run(const RunBatch &batch, Reduce reduce) {
    std::array<uint32_t, kBatch> listed;
    size_t count = 0;
    for (size_t r = 0; r < batch.numbers.count; ++r) {
        listed[count] = static_cast<uint32_t>(r);
        count += batch.run(r).count > 1 ? 1 : 0;
    }
    for (size_t i = 0; i < count; ++i) {
        reduce(listed[i]);
    }
}

// The runs' numbers are their places, which lie at or before their entries.
void merge_batch(const Table &table, const std::vector<Reducer> &reducers, const RunBatch &batch) {
    if (!batch.has_duplicates()) {
        move_entries(table, batch.numbers.begin, batch.entries);
        return;
    }
    const Plane *values = table.data() + (table.size() - reducers.size());
    for (const Reducer &reducer : reducers) {
        const Terms terms{*values++};
        for_each_long_run(batch, [&](size_t r) {
            const Range run = batch.run(r);
            reducer(terms, run, terms.cells.at(run.begin));
        });
    }
    for (const Plane &plane : table) {
        gather(plane.from(batch.numbers.begin), plane.from(batch.entries.begin), batch.starts,
               batch.numbers.count);
    }
}

size_t merge_duplicates(const Entries &entries, const std::vector<Reducer> &reducers, Call &call) {
    const Team team = Team::for_scan(call, entries.count);
    std::vector<Range> parts = share_runs(entries.modes, entries.count, team);
    team.run([&](size_t member) {
        Range &part = parts[member];
        part.count = visit_runs(entries.modes, part, part.begin, [&](const RunBatch &batch) {
            merge_batch(entries.table, reducers, batch);
        });
    });
    size_t kept = 0;
    for (const Range &part : parts) {
        move_entries(entries.table, kept, part);
        kept += part.count;
    }
    return kept;
}

}  // namespace

size_t coalesce(const Entries &entries, const std::vector<Reducer> &reducers, Call &call,
                const SortSettings &settings) {
    if (const std::optional<size_t> kept = coalesce_if_wide(entries, reducers, call, settings)) {
        return *kept;
    }
    sort(entries, call, settings);
    return merge_duplicates(entries, reducers, call);
}

void write_reduced(const RunBatch &batch, const Terms &terms, const Reducer &reducer,
                   const Plane &out) {
    const Plane to = out.from(batch.numbers.begin);
    if (terms.positions != nullptr) {
        for (size_t r = 0; r < batch.numbers.count; ++r) {
            const Range run = batch.run(r);
            if (run.count == 1) {
                std::memcpy(to.at(r), terms.fetch(run.begin), to.width);
            } else {
                reducer(terms, run, to.at(r));
            }
        }
    } else if (batch.has_duplicates()) {
        gather(to, terms.cells.from(batch.entries.begin), batch.starts, batch.numbers.count);
        for_each_long_run(batch, [&](size_t r) { reducer(terms, batch.run(r), to.at(r)); });
    } else {
        copy(to, terms.cells.from(batch.entries.begin), batch.numbers.count);
    }
}

}  // namespace sylvite::internal::coo
