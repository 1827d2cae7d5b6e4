#include "coo/cycles.h"

#include <array>
#include <utility>

#include "core/interruption.h"

namespace sylvite::internal::coo {
namespace {

// A walk starts by putting an entry aside, and then keeps filling its hole from the hole's source.
// It ends at a source that some walk has put aside. So there are as many holes as held entries.
// A place that has been a hole is its own source from then on.
class Walks {
public:
    Walks(const CyclePlanes &planes, uint32_t *sources, size_t count)
        : planes_(planes), sources_(sources), count_(count) {}

    void run(size_t entries_per_poll) {
        while (active_ < kWalks && start(walks_[active_], active_)) {
            ++active_;
        }
        for (size_t moved = 0; active_ > 0; moved += active_) {
            if (moved >= entries_per_poll) {
                moved = 0;
                put_back_if_interrupted();
            }
            for (size_t w = active_; w-- > 0;) {
                advance(walks_[w]);
            }
        }
    }

private:
    struct Walk {
        uint32_t hole;
        uint32_t source;
    };

    void move(const Plane *to, size_t to_entry, const Plane *from, size_t from_entry) const {
        for (size_t p = 0; p < planes_.count; ++p) {
            std::memcpy(to[p].at(to_entry), from[p].at(from_entry), to[p].width);
        }
    }

    void step_to(Walk &walk, uint32_t hole) {
        constexpr size_t kMostPrefetched = 1024;
        walk = {hole, std::exchange(sources_[hole], hole)};
        __builtin_prefetch(sources_ + walk.source);
        for (const Plane *plane = planes_.entries; plane < planes_.entries + planes_.count;
             ++plane) {
            prefetch_bytes(plane->address(walk.source), std::min(plane->width, kMostPrefetched));
        }
    }

    bool start(Walk &walk, size_t slot) {
        while (next_start_ < count_ && sources_[next_start_] == next_start_) {
            ++next_start_;
        }
        if (next_start_ == count_) {
            return false;
        }
        origins_[slot] = static_cast<uint32_t>(next_start_);
        move(planes_.held, slot, planes_.entries, next_start_);
        step_to(walk, origins_[slot]);
        return true;
    }

    void advance(Walk &walk) {
        if (sources_[walk.source] != walk.source) {
            move(planes_.entries, walk.hole, planes_.entries, walk.source);
            step_to(walk, walk.source);
            return;
        }
        size_t slot = 0;
        while (origins_[slot] != walk.source) {
            ++slot;
        }
        move(planes_.entries, walk.hole, planes_.held, slot);
        if (!start(walk, slot)) {
            walk = walks_[--active_];
        }
    }

    // Once a walk has found nowhere to start, each of the others has one step left.
    void put_back_if_interrupted() const {
        if (active_ == kWalks && is_interrupted()) {
            for (size_t w = 0; w < kWalks; ++w) {
                move(planes_.entries, walks_[w].hole, planes_.held, w);
            }
            stop_if_interrupted();
        }
    }

    CyclePlanes planes_;
    uint32_t *sources_;
    size_t count_;
    size_t next_start_ = 0;
    size_t active_ = 0;
    std::array<Walk, kWalks> walks_{};
    std::array<uint32_t, kWalks> origins_{};  // Of the held entries.
};

}  // namespace

void permute_along_cycles(const CyclePlanes &planes, uint32_t *sources, size_t count,
                          size_t entries_per_poll) {
    Walks(planes, sources, count).run(entries_per_poll);
}

}  // namespace sylvite::internal::coo
