#include "coo/wide.h"

#include "coo/cycles.h"
#include "coo/packed.h"

namespace sylvite::internal::coo {
namespace {

// Fills `packed` with sorted keys and returns their positions, if those and `more_bytes` for each
// entry fit the memory allowed. Otherwise returns null.
uint32_t *sort_keys_aside(const Entries &entries, size_t more_bytes, Call &call,
                          const SortSettings &settings, std::optional<PackedEntries> &packed) {
    const Tuning &tuning = settings.tuning;
    const size_t bytes = entry_bytes(entries.table);
    const auto fits = [&](size_t key_bytes) {
        return entries.count * (key_bytes + sizeof(uint32_t) + more_bytes) + kWalks * bytes <=
               side_budget(tuning, entries.count, bytes);
    };
    if (uint64_t{entries.count} > UINT32_MAX ||
        bytes < tuning.min_wide_plane_bytes * entries.table.size() || !fits(sizeof(uint32_t))) {
        return nullptr;
    }
    const KeyLayout layout(entries.modes, find_bounds(entries.modes, entries.count, call));
    if (!fits(layout.words * layout.word_bytes)) {
        return nullptr;
    }
    packed.emplace(entries.modes, entries.count, layout);
    auto *const positions = reinterpret_cast<uint32_t *>(packed->carry_positions().base);
    packed->pack(call);
    sort(packed->entries(), call, {settings.sort_keys, settings.stable, side_tuning(tuning)});
    return positions;
}

// Reduces each run from wherever its values lie to its place at the front. Values that are still
// needed and lie in that place move to one that the run has just left.
class Gathering {
public:
    Gathering(const Entries &entries, const std::vector<Reducer> &reducers, uint32_t *positions)
        : reducers_(reducers), values_(entries.table.end() - reducers.size(), entries.table.end()),
          positions_(positions), occupants_(entries.count), result_(entry_bytes(values_)) {
        for (size_t entry = 0; entry < entries.count; ++entry) {
            occupants_[positions[entry]] = static_cast<uint32_t>(entry);
        }
    }

    void reduce(Range run, size_t place) {
        constexpr size_t kPlacesAhead = 8;
        const Mode positions = unsigned_mode({reinterpret_cast<std::byte *>(positions_), 4, 4});
        const uint32_t freed = positions_[run.begin];
        const uint32_t occupant = occupants_[place];
        const bool evicts = occupant >= run.end();
        for (size_t p = 0; p < values_.size(); ++p) {
            const Plane &cells = values_[p];
            const Terms terms{cells, &positions, occupants_.size()};
            prefetch_bytes(cells.address(place + kPlacesAhead), std::min<size_t>(cells.width, 512));
            if (run.count > 1) {
                reducers_[p](terms, run, result_.bytes());
            } else {
                std::memcpy(result_.bytes(), terms.fetch(run.begin), cells.width);
            }
            if (evicts) {
                std::memcpy(cells.at(freed), cells.at(place), cells.width);
            }
            std::memcpy(cells.at(place), result_.bytes(), cells.width);
        }
        if (evicts) {
            positions_[occupant] = freed;
            occupants_[freed] = occupant;
        }
    }

private:
    const std::vector<Reducer> &reducers_;
    Table values_;
    uint32_t *positions_;              // For each entry in sorted order, the place of its values.
    std::vector<uint32_t> occupants_;  // The inverse.
    Workspace result_;
};

}  // namespace

bool sort_if_wide(const Entries &entries, Call &call, const SortSettings &settings) {
    std::optional<PackedEntries> packed;
    uint32_t *const sources = entries.count > settings.tuning.max_leaf_entries
                                  ? sort_keys_aside(entries, 0, call, settings, packed)
                                  : nullptr;
    if (sources == nullptr) {
        return false;
    }
    const Workspace room(kWalks * entry_bytes(entries.table));
    const Table held = dense_table(entries.table, kWalks, room.bytes());
    permute_along_cycles({entries.table.data(), held.data(), held.size()}, sources, entries.count,
                         entries_per_poll(entries.table));
    return true;
}

std::optional<size_t> coalesce_if_wide(const Entries &entries, const std::vector<Reducer> &reducers,
                                       Call &call, const SortSettings &settings) {
    const Range all{0, entries.count};
    if (reducers.empty() || follows_in_parallel(entries.modes, all, kNeverFalls, call) ||
        static_cast<int>(Team::for_scan(call, all.count).size()) >
            settings.tuning.max_threads_for_wide) {
        return std::nullopt;
    }
    std::optional<PackedEntries> packed;
    uint32_t *const positions = sort_keys_aside(entries, sizeof(uint32_t), call, settings, packed);
    if (positions == nullptr) {
        return std::nullopt;
    }
    Gathering gathering(entries, reducers, positions);
    return visit_runs(packed->entries().modes, all, 0, [&](const RunBatch &batch) {
        for (size_t m = 0; m < entries.modes.count; ++m) {
            packed->unpack(m, batch, entries.modes.columns[m].from(batch.numbers.begin));
        }
        for (size_t r = 0; r < batch.numbers.count; ++r) {
            gathering.reduce(batch.run(r), batch.numbers.begin + r);
        }
    });
}

}  // namespace sylvite::internal::coo
