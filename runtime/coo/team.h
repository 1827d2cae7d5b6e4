// The threads that work on one COO call.
#pragma once

#include <algorithm>
#include <cstddef>

#include "coo/table.h"
#include "core/call.h"

namespace sylvite::internal::coo {

class Team {
public:
    // The calling thread alone.
    Team() = default;
    Team(Call &call, int size) : call_(&call), size_(size) {}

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

private:
    Call *call_ = nullptr;
    int size_ = 1;
};

}  // namespace sylvite::internal::coo
