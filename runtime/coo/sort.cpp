#include "coo/sort.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "coo/leaf.h"
#include "coo/partition.h"
#include "coo/strays.h"
#include "coo/team.h"
#include "coo/wide.h"
#include "core/interruption.h"

namespace sylvite::internal::coo {
namespace {

struct Task {
    Range range;
    size_t levels_left;
};

void heap_sort(const Job &job, Range range) {
    std::vector<size_t> positions(job.stable ? range.count : 0);
    std::iota(positions.begin(), positions.end(), 0);
    const auto less = [&](size_t a, size_t b) {
        const int order = compare(job.modes, range.begin + a, range.begin + b);
        return order < 0 || (order == 0 && job.stable && positions[a] < positions[b]);
    };
    const auto swap = [&](size_t a, size_t b) {
        swap_mirrored(job.table, range.begin + a, range.begin + b, 1);
        if (job.stable) {
            std::swap(positions[a], positions[b]);
        }
    };
    const auto sift_down = [&](size_t parent, size_t count) {
        stop_if_interrupted();
        for (size_t child = 2 * parent + 1; child < count; child = 2 * parent + 1) {
            if (child + 1 < count && less(child, child + 1)) {
                ++child;
            }
            if (!less(parent, child)) {
                return;
            }
            swap(parent, child);
            parent = child;
        }
    };
    for (size_t root = range.count / 2; root-- > 0;) {
        sift_down(root, range.count);
    }
    for (size_t last = range.count - 1; last > 0; --last) {
        swap(0, last);
        sift_down(0, last);
    }
}

// Pushes in reverse, so that a stack yields the buckets in the order of memory.
void push_buckets(const std::vector<Range> &buckets, size_t levels_left, std::vector<Task> &tasks) {
    for (auto bucket = buckets.rbegin(); bucket != buckets.rend(); ++bucket) {
        if (bucket->count > 1) {
            tasks.push_back({*bucket, levels_left});
        }
    }
}

// Works through `stack` on the calling thread.
void sort_alone(const Job &job, std::vector<Task> &stack, const Workspace &workspace) {
    while (!stack.empty()) {
        stop_if_interrupted();
        const Task task = stack.back();
        stack.pop_back();
        // This is also what finishes a bucket of equal entries.
        if (follows(job.modes, task.range, kNeverFalls)) {
            continue;
        }
        if (task.range.count <= job.plan.leaf_entries()) {
            sort_leaf(job, task.range, workspace);
        } else if (task.levels_left == 0) {
            heap_sort(job, task.range);
        } else {
            push_buckets(partition(job, task.range, Team(), &workspace), task.levels_left - 1,
                         stack);
        }
    }
}

// The threads partition together every range so large that one thread would be left working on it
// after the others had finished. Returns the smaller ranges that result, largest first.
std::vector<Task> partition_together(const Job &job, size_t count, Call &call,
                                     const std::vector<Workspace> &workspaces) {
    const size_t fair_share = count / workspaces.size() / 2;
    std::vector<Task> small;
    std::vector<Task> stack{{{0, count}, job.plan.max_levels()}};
    while (!stack.empty()) {
        const Task task = stack.back();
        stack.pop_back();
        const Team team(call, job.plan.threads_for(task.range.count));
        if (task.range.count <= std::max(fair_share, job.plan.leaf_entries()) || team.size() == 1 ||
            task.levels_left == 0) {
            small.push_back(task);
        } else if (!follows_in_parallel(job.modes, task.range, kNeverFalls, call)) {
            push_buckets(partition(job, task.range, team, workspaces.data()), task.levels_left - 1,
                         stack);
        }
    }
    std::sort(small.begin(), small.end(),
              [](const Task &a, const Task &b) { return a.range.count > b.range.count; });
    return small;
}

void reverse(const Entries &entries, Call &call) {
    Team::for_scan(call, entries.count)
        .run_in_steps({0, entries.count / 2}, entries_per_poll(entries.table),
                      [&](Range front, size_t /*member*/) {
                          swap_mirrored(entries.table, front.begin, entries.count - 1 - front.begin,
                                        front.count);
                      });
}

void quicksort(const Entries &entries, const Plan &plan, Call &call, const SortSettings &settings) {
    const Job job{entries.table, entries.modes, plan, settings.sort_keys, settings.stable};
    const Team team(call, plan.threads());
    std::vector<Workspace> workspaces;
    workspaces.reserve(team.size());
    while (workspaces.size() < team.size()) {
        workspaces.emplace_back(plan.workspace_bytes());
    }

    const std::vector<Task> tasks = partition_together(job, entries.count, call, workspaces);
    std::atomic<size_t> next_task{0};
    team.run([&](size_t member) {
        std::vector<Task> stack;
        for (size_t task = next_task++; task < tasks.size(); task = next_task++) {
            stack.push_back(tasks[task]);
            sort_alone(job, stack, workspaces[member]);
        }
    });
}

}  // namespace

KeySort choose_key_sort(Call &call) {
#if defined(__x86_64__)
    if (call.isa() == SYLVITE_ISA_AVX512) {
        call.report_kernel("coo_quicksort_avx512");
        return sort_keys_avx512;
    }
    if (call.isa() == SYLVITE_ISA_AVX2) {
        call.report_kernel("coo_quicksort_avx2");
        return sort_keys_avx2;
    }
#endif
    call.report_kernel(call.isa() == SYLVITE_ISA_NEON ? "coo_quicksort_neon"
                                                      : "coo_quicksort_baseline");
    return sort_keys_portable;
}

size_t end_of_trend_in_parallel(const Modes &modes, Range range, Trend trend, Call &call) {
    // No thread is woken for input that breaks the trend at once.
    const Range glance = range.part(range.begin, 64);
    const size_t early_end = end_of_trend(modes, glance, trend);
    if (early_end < glance.end() || early_end == range.end()) {
        return early_end;
    }
    const Team team = Team::for_scan(call, range.count);
    std::atomic<size_t> earliest{range.end()};
    team.run([&](size_t member) {
        // Shares of the pairs of neighbours, each named by its first entry.
        const Range pairs = team.share({range.begin, range.count - 1}, member);
        for (size_t at = pairs.begin; at < pairs.end() && at < earliest; at += kScanChunk) {
            stop_if_interrupted();
            const Range chunk{at, pairs.part(at, kScanChunk).count + 1};
            const size_t end = end_of_trend(modes, chunk, trend);
            size_t known = earliest;
            while (end < chunk.end() && end < known &&
                   !earliest.compare_exchange_weak(known, end)) {
            }
        }
    });
    return earliest;
}

void sort(const Entries &entries, Call &call, const SortSettings &settings) {
    const Range all{0, entries.count};
    const size_t sorted = end_of_trend_in_parallel(entries.modes, all, kNeverFalls, call);
    if (sorted == entries.count) {
        return;
    }
    if (follows_in_parallel(entries.modes, all, settings.stable ? kAlwaysFalls : kNeverRises,
                            call)) {
        reverse(entries, call);
        return;
    }
    const Plan plan(settings.tuning, entries.count, entries.table, entries.modes.count,
                    entries.count > settings.tuning.max_leaf_entries ? call.threads() : 1);
    if (plan.threads() <= settings.tuning.max_threads_for_strays &&
        sort_if_few_strays(entries, sorted, call, settings)) {
        return;
    }
    if (plan.threads() <= settings.tuning.max_threads_for_wide &&
        sort_if_wide(entries, call, settings)) {
        return;
    }
    quicksort(entries, plan, call, settings);
}

}  // namespace sylvite::internal::coo
