#include "coo/wide.h"

#include "coo/cycles.h"
#include "coo/packed.h"

namespace sylvite::internal::coo {

bool sort_if_wide(const Entries &entries, Call &call, const SortSettings &settings) {
    const Tuning &tuning = settings.tuning;
    const size_t bytes = entry_bytes(entries.table);
    if (entries.count <= tuning.max_leaf_entries || uint64_t{entries.count} > UINT32_MAX ||
        bytes < tuning.min_wide_plane_bytes * entries.table.size()) {
        return false;
    }
    const auto fits = [&](size_t key_bytes) {
        return entries.count * (key_bytes + sizeof(uint32_t)) + kWalks * bytes <=
               side_budget(tuning, entries.count, bytes);
    };
    if (!fits(sizeof(uint32_t))) {
        return false;
    }
    const KeyLayout layout(entries.modes, find_bounds(entries.modes, entries.count, call));
    if (!fits(layout.words * layout.word_bytes)) {
        return false;
    }
    PackedEntries packed(entries.modes, entries.count, layout);
    auto *const sources = reinterpret_cast<uint32_t *>(packed.carry_positions().base);
    packed.pack(call);
    sort(packed.entries(), call, {settings.sort_keys, settings.stable, side_tuning(tuning)});

    const Workspace room(kWalks * bytes);
    const Table held = dense_table(entries.table, kWalks, room.bytes());
    permute_along_cycles({entries.table.data(), held.data(), held.size()}, sources, entries.count,
                         entries_per_poll(entries.table));
    return true;
}

}  // namespace sylvite::internal::coo
