#include "coo/leaf.h"

#include <algorithm>
#include <cstring>

#include "coo/cycles.h"
#include "coo/key_codec.h"

namespace sylvite::internal::coo {
namespace {

// Up to here, comparing entries costs less than making their keys.
constexpr size_t kMaxInsertionSort = 6;
// From here on, moving a cell once is worth the walk along the permutation's cycles.
constexpr size_t kMinCycledWidth = 128;

// The workspace holds, in order: the stack of runs, the sources, and the three key arrays, whose
// room is used again for the entries on their way to their places.
class LeafSorter {
public:
    LeafSorter(const Job &job, Range leaf, const Workspace &workspace)
        : job_(job), leaf_(leaf), runs_(reinterpret_cast<Run *>(workspace.bytes())),
          sources_(reinterpret_cast<uint32_t *>(workspace.bytes() + list_bytes(leaf.count))),
          room_(workspace.bytes() + 2 * list_bytes(leaf.count)),
          room_bytes_(workspace.size() - 2 * list_bytes(leaf.count)) {}

    // Pending runs are disjoint and hold two entries or more, so they too need four bytes an entry.
    static size_t list_bytes(size_t entries) { return (entries + 15) / 16 * 16 * sizeof(uint32_t); }

    void sort() {
        sort_run(leaf_);
        while (run_count_ > 0) {
            const Run run = runs_[--run_count_];
            sort_run({leaf_.begin + run.offset, run.count});
        }
    }

private:
    struct Run {
        uint32_t offset;
        uint32_t count;
    };

    void sort_run(Range run) {
        const bool moved =
            run.count <= kMaxInsertionSort ? order_by_insertion(run) : order_by_keys(run);
        if (moved) {
            permute(run);
        }
    }

    // These two fill sources_, or return false if the run is in order as it stands.
    bool order_by_insertion(Range run) {
        bool moved = false;
        for (uint32_t next = 0; next < run.count; ++next) {
            size_t hole = next;
            while (hole > 0 &&
                   compare(job_.modes, run.begin + sources_[hole - 1], run.begin + next) > 0) {
                sources_[hole] = sources_[hole - 1];
                --hole;
                moved = true;
            }
            sources_[hole] = next;
        }
        return moved;
    }

    bool order_by_keys(Range run) {
        const int position_bits = bit_width(run.count - 1);
        const KeyCodec codec = KeyCodec::for_range(job_.modes, run, kKeyBits - position_bits);
        if (codec.constant()) {
            return false;
        }
        const KeyArrays keys = key_arrays(room_, run.count);
        codec.encode_tagged(job_.modes, run, position_bits, kKeyMarker, keys.input);
        job_.sort_keys(keys, run.count);
        const uint32_t position_mask = (uint32_t{1} << position_bits) - 1;
        uint32_t *const sources = sources_;
        for (size_t i = 0; i < run.count; ++i) {
            sources[i] = static_cast<uint32_t>(keys.sorted[i]) & position_mask;
        }
        if (!codec.exact()) {
            push_ties(run, keys.sorted, position_mask);
        }
        return true;
    }

    // The least and the greatest entry never tie, so each run pushed is shorter than `run`. It also
    // agrees on over 40 more bits, which bounds the rounds by about twice the number of modes.
    void push_ties(Range run, const uint64_t *sorted, uint64_t position_mask) {
        const auto ties_with_previous = [&](size_t i) {
            return (sorted[i - 1] ^ sorted[i]) <= position_mask;
        };
        for (size_t i = 1; i < run.count; ++i) {
            if (!ties_with_previous(i)) {
                continue;
            }
            const size_t first = i - 1;
            while (i < run.count && ties_with_previous(i)) {
                ++i;
            }
            runs_[run_count_++] = {static_cast<uint32_t>(run.begin - leaf_.begin + first),
                                   static_cast<uint32_t>(i - first)};
        }
    }

    void permute(Range run) {
        for (const Plane &plane : job_.table) {
            const bool fits = plane.width * run.count <= room_bytes_;
            if (!fits && plane.width >= kMinCycledWidth) {
                permute_wide(plane.from(run.begin), run.count);
                continue;
            }
            // A plane too wide for the room moves in slices.
            const size_t slice_width = fits ? plane.width : room_bytes_ / run.count / 8 * 8;
            for (size_t offset = 0; offset < plane.width; offset += slice_width) {
                const size_t width = std::min(slice_width, plane.width - offset);
                const Plane slice{plane.at(run.begin) + offset, plane.stride, width};
                const Plane held{room_, static_cast<ptrdiff_t>(width), width};
                // In this order the caller's memory, which may not be cached yet, is read as a
                // stream.
                copy(held, slice, run.count);
                gather(slice, held, sources_, run.count);
            }
        }
    }

    // The room holds a copy of the sources, and then the cells put aside, or slices of them.
    void permute_wide(const Plane &plane, size_t count) {
        auto *const sources = reinterpret_cast<uint32_t *>(room_);
        const size_t slice_width = (room_bytes_ - list_bytes(count)) / kWalks;
        for (size_t offset = 0; offset < plane.width; offset += slice_width) {
            const size_t width = std::min(slice_width, plane.width - offset);
            const Plane slice{plane.base + offset, plane.stride, width};
            const Plane held{room_ + list_bytes(count), static_cast<ptrdiff_t>(width), width};
            std::copy_n(sources_, count, sources);
            permute_along_cycles({&slice, &held, 1}, sources, count);
        }
    }

    const Job &job_;
    Range leaf_;
    Run *runs_;
    size_t run_count_ = 0;
    uint32_t *sources_;
    std::byte *room_;
    size_t room_bytes_;
};

}  // namespace

size_t leaf_workspace_bytes(size_t entries) {
    return 2 * LeafSorter::list_bytes(entries) + 3 * key_array_bytes(entries);
}

void sort_leaf(const Job &job, Range range, const Workspace &workspace) {
    LeafSorter(job, range, workspace).sort();
}

}  // namespace sylvite::internal::coo
