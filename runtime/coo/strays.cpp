#include "coo/strays.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "coo/team.h"

namespace sylvite::internal::coo {
namespace {

// Beyond one stray in this many entries, a whole sort costs no more.
constexpr size_t kLeastEntriesPerStray = 8;

// Turns away input in no order before anything is allocated. Half of its neighbours fall.
bool seldom_falls(const Entries &entries) {
    constexpr size_t kPairs = 64;
    size_t falls = 0;
    for (size_t pair = 0; pair < kPairs && falls <= kPairs / 4; ++pair) {
        const size_t entry = (entries.count - 1) / kPairs * pair;
        falls += compare(entries.modes, entry, entry + 1) > 0 ? 1 : 0;
    }
    return falls <= kPairs / 4;
}

// Chooses strays so that the other entries, the kept ones, are in order. Reads the entries only.
class StraySearch {
public:
    StraySearch(const Entries &entries, size_t most)
        : entries_(entries), most_(most), widenings_left_(4 * most + 1) {
        strays_.reserve(most);
    }

    // Returns false if there are too many. Entry `fall` is the first below the one before it.
    bool run(size_t fall) {
        const Range all{0, entries_.count};
        for (size_t at = fall, next_poll = at + kScanChunk; at < all.end();) {
            if (at >= next_poll) {
                stop_if_interrupted();
                next_poll = at + kScanChunk;
            }
            const Cursor last = last_kept(at);
            if (last.kept == 0 || compare(entries_.modes, last.entry(), at) <= 0) {
                at = end_of_trend(entries_.modes, all.part(at, kScanChunk), kNeverFalls);
            } else if (!settle_fall(last, at)) {
                return false;
            }
        }
        return true;
    }

    // For each stray, in the input's order, the number of kept entries before it.
    std::vector<size_t> kept_before() && { return std::move(strays_); }

private:
    // The last of the first `kept` kept entries, which has `strays` strays before it.
    struct Cursor {
        size_t kept;
        size_t strays;

        [[nodiscard]] size_t entry() const { return kept - 1 + strays; }
    };

    [[nodiscard]] Cursor back_to(Cursor cursor, size_t kept) const {
        if (cursor.strays > 0 && strays_[cursor.strays - 1] >= kept) {
            cursor.strays =
                end_of_prefix({0, cursor.strays}, [&](size_t s) { return strays_[s] < kept; });
        }
        return {kept, cursor.strays};
    }

    [[nodiscard]] Cursor last_kept(size_t before) const {
        const size_t kept = before - strays_.size();
        return back_to({kept, strays_.size()}, kept);
    }

    // Either side of a fall may be at fault, or both. So this widens a gap evenly until the entries
    // at its edges are in order, and then drops only the kept entries that are above its far edge.
    // Those inside it that are below the last kept entry are strays too, and `at` moves past them.
    bool settle_fall(Cursor last, size_t &at) {
        const auto above = [&](Cursor kept, size_t entry) {
            return kept.kept > 0 && entry < entries_.count &&
                   compare(entries_.modes, kept.entry(), entry) > 0;
        };
        size_t reach = 1;
        for (Cursor edge = back_to(last, last.kept - 1); above(edge, at + reach); ++reach) {
            if (reach > most_ || --widenings_left_ == 0) {
                return false;
            }
            edge = back_to(edge, edge.kept - 1);
        }
        Cursor stays = last;
        while (above(stays, at + reach)) {
            stays = back_to(stays, stays.kept - 1);
        }
        while (above(stays, at)) {
            ++at;
        }
        if (at - stays.kept > most_) {
            return false;
        }
        strays_.resize(stays.strays);
        strays_.resize(at - stays.kept, stays.kept);
        return true;
    }

    const Entries &entries_;
    size_t most_;
    size_t widenings_left_;  // Keeps the search linear, however the falls lie.
    std::vector<size_t> strays_;
};

// As end_of_prefix over the entries before `end`, when the answer lies about `distance` before it.
// Even strides let the processor run ahead, where a binary search would wait for each load.
template <class Predicate> size_t search_back(size_t end, size_t distance, Predicate holds) {
    if (end == 0 || holds(end - 1)) {
        return end;
    }
    size_t stride = distance;
    do {
        stride = std::max<size_t>(stride / 10, 1);
        while (stride <= end && !holds(end - stride)) {
            end -= stride;
        }
    } while (stride > 1);
    return end;
}

// The strays in a table of their own, whose last plane is `kept_before`.
Entries stray_entries(const Entries &entries, std::vector<size_t> &kept_before,
                      const Workspace &memory) {
    Entries strays{dense_table(entries.table, kept_before.size(), memory.bytes()), entries.modes,
                   kept_before.size()};
    for (size_t m = 0; m < entries.modes.count; ++m) {
        Mode &mode = strays.modes.columns[m];
        const auto offset_in = [&](size_t p) {
            return mode.address(0) - entries.table[p].address(0);
        };
        size_t p = 0;
        while (offset_in(p) >= entries.table[p].width) {
            ++p;
        }
        mode.base = strays.table[p].base + offset_in(p);
        mode.stride = strays.table[p].stride;
    }
    strays.table.push_back(
        {reinterpret_cast<std::byte *>(kept_before.data()), sizeof(size_t), sizeof(size_t)});
    return strays;
}

// The entries have one gap, which is always as long as the strays that are held. So those can be
// put back whenever the work stops.
class StrayMerge {
public:
    StrayMerge(const Entries &entries, std::vector<size_t> kept_before)
        : entries_(entries), kept_before_(std::move(kept_before)),
          memory_(kept_before_.size() * entry_bytes(entries.table)),
          strays_(stray_entries(entries, kept_before_, memory_)),
          taken_(strays_.table.begin(), strays_.table.end() - 1),
          step_(entries_per_poll(entries.table)), gap_{kept_before_[0], 0} {}
    StrayMerge(const StrayMerge &) = delete;
    StrayMerge &operator=(const StrayMerge &) = delete;
    ~StrayMerge() { copy_entries(entries_.table, gap_.begin, taken_, {0, gap_.count}); }

    void run(Call &call, const SortSettings &settings) {
        while (gap_.count < kept_before_.size()) {
            const size_t kept = kept_before_[gap_.count];
            size_t end = gap_.count + 1;
            while (end < kept_before_.size() && kept_before_[end] == kept) {
                ++end;
            }
            move_gap(kept);
            copy_entries(taken_, gap_.count, entries_.table, {gap_.end(), end - gap_.count});
            gap_.count = end;
        }
        move_gap(entries_.count - gap_.count);
        sort(strays_, call, settings);

        const size_t usual_distance = gap_.begin / gap_.count + 1;
        const size_t ahead = std::clamp(4 * usual_distance, step_ / 64, step_ / 8);
        for (size_t prefetched = gap_.begin; gap_.count > 0; --gap_.count) {
            const size_t wanted = gap_.begin - std::min(ahead, gap_.begin);
            prefetch_entries(entries_.table, {wanted, std::min(prefetched, gap_.begin) - wanted});
            prefetched = wanted;
            move_gap(place_of(gap_.count - 1, usual_distance));
            copy_entries(entries_.table, gap_.end() - 1, taken_, {gap_.count - 1, 1});
        }
    }

private:
    void move_gap(size_t begin) {
        while (gap_.begin != begin) {
            if (moved_ >= step_) {
                moved_ = 0;
                stop_if_interrupted();
            }
            const bool onwards = begin > gap_.begin;
            const size_t count = std::min(onwards ? begin - gap_.begin : gap_.begin - begin, step_);
            if (onwards) {
                move_entries(entries_.table, gap_.begin, {gap_.end(), count});
                gap_.begin += count;
            } else {
                move_entries(entries_.table, gap_.end() - count, {gap_.begin - count, count});
                gap_.begin -= count;
            }
            moved_ += count;
        }
    }

    // How many of the kept entries before the gap go before this stray. The first mode alone, which
    // is quick to compare, comes close.
    [[nodiscard]] size_t place_of(size_t stray, size_t usual_distance) const {
        const Mode first = entries_.modes.columns[0];
        const int64_t ordinal = ordinal_at(strays_.modes.columns[0], stray);
        const size_t end = with_integer(first.width, [&](auto type) {
            return search_back(gap_.begin, usual_distance, [&](size_t kept) {
                return (load<decltype(type)>(first.at(kept)) ^ first.zero) <= ordinal;
            });
        });
        return search_back(end, usual_distance, [&](size_t kept) {
            const int order = compare(entries_.modes, kept, strays_.modes, stray);
            return order < 0 || (order == 0 && kept < kept_before_[stray]);
        });
    }

    const Entries &entries_;
    std::vector<size_t> kept_before_;
    Workspace memory_;
    Entries strays_;
    Table taken_;  // The planes of `strays_` that came from the entries.
    size_t step_;
    Range gap_;
    size_t moved_ = 0;  // Since the last look for an interruption.
};

}  // namespace

bool sort_if_few_strays(const Entries &entries, size_t sorted, Call &call,
                        const SortSettings &settings) {
    const Tuning &tuning = settings.tuning;
    if (entries.count < tuning.min_entries_for_strays || !seldom_falls(entries)) {
        return false;
    }
    const size_t bytes = entry_bytes(entries.table);
    const size_t budget = side_budget(tuning, entries.count, bytes);
    StraySearch search(entries, std::min(budget / (bytes + sizeof(size_t)),
                                         entries.count / kLeastEntriesPerStray));
    if (!search.run(sorted)) {
        return false;
    }
    StrayMerge(entries, std::move(search).kept_before())
        .run(call, {settings.sort_keys, settings.stable, side_tuning(tuning)});
    return true;
}

}  // namespace sylvite::internal::coo
