// The threads that work on one COO call.
#pragma once

#include <algorithm>
#include <cstddef>

#include "coo/table.h"
#include "core/call.h"
#include "core/interruption.h"

namespace sylvite::internal::coo {

// A pass over this many entries is worth waking a thread.
inline constexpr size_t kScanChunk = 32768;

class Team {
public:
    // The calling thread alone.
    Team() = default;
    Team(Call &call, int size) : call_(&call), size_(size) {}

    // The threads worth waking for one pass over this many entries.
    static Team for_scan(Call &call, size_t entries) {
        const size_t chunks = entries / kScanChunk;
        return chunks < 2 ? Team()
                          : Team(call, static_cast<int>(std::min<size_t>(chunks, call.threads())));
    }

    size_t size() const { return static_cast<size_t>(size_); }

    // Calls task(member) for each member, perhaps one after another. A team of one may do so inside
    // another team's task.
    template <class Task> void run(const Task &task) const {
        if (size_ == 1) {
            task(0);
        } else {
            call_->parallel_for(size_, [&](int member) { task(static_cast<size_t>(member)); });
        }
    }

    // A member's even share of the range.
    Range share(Range range, size_t member) const {
        const size_t each = range.count / size();
        const size_t extra = range.count % size();
        return {range.begin + member * each + std::min(member, extra),
                each + (member < extra ? 1 : 0)};
    }

    // Covers the range with steps of up to `step` entries, between which it can be interrupted.
    template <class Work> void run_in_steps(Range range, size_t step, const Work &work) const {
        run([&](size_t member) {
            const Range own = share(range, member);
            for (size_t at = own.begin; at < own.end(); at += step) {
                stop_if_interrupted();
                work(own.part(at, step), member);
            }
        });
    }

private:
    Call *call_ = nullptr;
    int size_ = 1;
};

}  // namespace sylvite::internal::coo
