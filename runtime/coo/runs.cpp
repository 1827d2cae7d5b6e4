#include "coo/runs.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace sylvite::internal::coo {
namespace {

// The end of the run that holds `entry`, searching no further than `limit`.
size_t end_of_run(const Modes &modes, size_t entry, size_t limit) {
    const auto in_run = [&](size_t other) { return compare(modes, entry, other) == 0; };
    size_t reach = 1;
    while (reach < limit - entry && in_run(entry + reach)) {
        reach *= 2;
    }
    return end_of_prefix({entry, std::min(reach, limit - entry)}, in_run);
}

size_t visit_runs_with_polls(const Modes &modes, Range range, size_t first_number,
                             RunVisitor visit) {
    constexpr size_t kEntriesPerPoll = 4096;
    size_t next_poll = range.begin + kEntriesPerPoll;
    return visit_runs(modes, range, first_number, [&](const RunBatch &batch) {
        if (batch.entries.begin >= next_poll) {
            stop_if_interrupted();
            next_poll = batch.entries.begin + kEntriesPerPoll;
        }
        visit(batch);
    });
}

}  // namespace

std::vector<Range> share_runs(const Modes &modes, size_t count, const Team &team) {
    std::vector<Range> shares(team.size());
    size_t begin = 0;
    for (size_t member = 0; member < team.size() && count > 0; ++member) {
        const size_t end = end_of_run(modes, team.share({0, count}, member).end() - 1, count);
        shares[member] = {begin, end - begin};
        begin = end;
    }
    return shares;
}

size_t visit_runs(const Modes &modes, Range range, size_t first_number, RunVisitor visit) {
    std::array<uint32_t, kBatch> starts;
    size_t number = first_number;
    for (size_t at = range.begin; at < range.end();) {
        const Range window = range.part(at, kBatch);
        const size_t runs = find_run_starts(modes, window, starts.data());
        const size_t end = end_of_run(modes, window.end() - 1, range.end());
        visit({{at, end - at}, starts.data(), {number, runs}});
        number += runs;
        at = end;
    }
    return number - first_number;
}

size_t visit_all_runs(const Modes &modes, size_t count, Call &call, RunVisitor visit) {
    const Team team = Team::for_scan(call, count);
    const std::vector<Range> shares = share_runs(modes, count, team);
    const size_t last = team.size() - 1;
    std::vector<size_t> first_numbers(team.size() + 1);
    team.run([&](size_t member) {
        if (member != last) {
            first_numbers[member + 1] =
                visit_runs_with_polls(modes, shares[member], 0, [](const RunBatch &) {});
        }
    });
    std::partial_sum(first_numbers.begin(), first_numbers.end(), first_numbers.begin());
    team.run([&](size_t member) {
        const size_t runs =
            visit_runs_with_polls(modes, shares[member], first_numbers[member], visit);
        if (member == last) {
            first_numbers.back() += runs;
        }
    });
    return first_numbers.back();
}

}  // namespace sylvite::internal::coo
