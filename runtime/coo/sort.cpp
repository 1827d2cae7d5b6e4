#include "coo/sort.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <vector>

#include "coo/leaf.h"
#include "coo/partition.h"
#include "coo/team.h"
#include "core/interruption.h"

namespace sylvite::internal::coo {
namespace {

constexpr size_t kScanChunk = 32768;

struct Task {
    Range range;
    size_t levels_left;
};

void heap_sort(const Job &job, Range range) {
    const auto less = [&](size_t a, size_t b) {
        return compare(job.modes, range.begin + a, range.begin + b) < 0;
    };
    const auto swap = [&](size_t a, size_t b) {
        swap_mirrored(job.table, range.begin + a, range.begin + b, 1);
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
        if (follows(job.modes, task.range, Trend::kNeverFalls)) {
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
        } else if (!follows_in_parallel(job.modes, task.range, Trend::kNeverFalls, call)) {
            push_buckets(partition(job, task.range, team, workspaces.data()), task.levels_left - 1,
                         stack);
        }
    }
    std::sort(small.begin(), small.end(),
              [](const Task &a, const Task &b) { return a.range.count > b.range.count; });
    return small;
}

void sort_unsorted(const Entries &entries, Call &call, const SortSettings &settings) {
    if (follows_in_parallel(entries.modes, {0, entries.count}, Trend::kNeverRises, call)) {
        const Team team(call, threads_for_scan(entries.count, call));
        team.run([&](size_t member) {
            const Range front = team.share({0, entries.count / 2}, member);
            swap_mirrored(entries.table, front.begin, entries.count - 1 - front.begin, front.count);
        });
        return;
    }
    const Plan plan(settings.tuning, entries.count, entry_bytes(entries.table), entries.modes.count,
                    call.threads());
    const Job job{entries.table, entries.modes, plan, settings.sort_keys};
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

// With its position as its last mode no entry equals another, and any sort is stable.
template <class Index>
void sort_with_positions(const Entries &entries, Call &call, const SortSettings &settings) {
    constexpr int kDigitBits = std::numeric_limits<Index>::digits;
    constexpr auto kDigitMask = static_cast<uint64_t>(std::numeric_limits<Index>::max());
    const size_t digits = entries.count > kDigitMask ? 2 : 1;
    // Uninitialised, so that the threads share the page faults.
    const std::unique_ptr<Index[]> positions(new Index[entries.count * digits]);
    const Team team(call, threads_for_scan(entries.count, call));
    team.run([&](size_t member) {
        const Range share = team.share({0, entries.count}, member);
        for (size_t entry = share.begin; entry < share.end(); ++entry) {
            // With one digit, the second store replaces the first.
            positions[entry * digits] = static_cast<Index>(uint64_t{entry} >> kDigitBits);
            positions[entry * digits + digits - 1] = static_cast<Index>(entry & kDigitMask);
        }
    });

    Entries numbered = entries;
    const Plane plane{reinterpret_cast<std::byte *>(positions.get()),
                      static_cast<ptrdiff_t>(digits * sizeof(Index)), digits * sizeof(Index)};
    numbered.table.push_back(plane);
    for (size_t digit = 0; digit < digits; ++digit) {
        numbered.modes.append({plane.base + digit * sizeof(Index), plane.stride, sizeof(Index)});
    }
    sort_unsorted(numbered, call, settings);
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

int threads_for_scan(size_t entries, Call &call) {
    return static_cast<int>(
        std::clamp<size_t>(entries / kScanChunk, 1, static_cast<size_t>(call.threads())));
}

bool follows_in_parallel(const Modes &modes, Range range, Trend trend, Call &call) {
    // No thread is woken for input that breaks the trend at once.
    constexpr size_t kGlance = 64;
    if (!follows(modes, {range.begin, std::min(range.count, kGlance)}, trend)) {
        return false;
    }
    if (range.count <= kGlance) {
        return true;
    }
    const Team team(call, threads_for_scan(range.count, call));
    std::atomic<bool> holds{true};
    team.run([&](size_t member) {
        // Shares of the pairs of neighbours, each named by its first entry.
        const Range pairs = team.share({range.begin, range.count - 1}, member);
        for (size_t at = pairs.begin; at < pairs.end() && holds; at += kScanChunk) {
            stop_if_interrupted();
            if (!follows(modes, {at, std::min(kScanChunk, pairs.end() - at) + 1}, trend)) {
                holds = false;
            }
        }
    });
    return holds;
}

void sort(const Entries &entries, Call &call, const SortSettings &settings) {
    if (follows_in_parallel(entries.modes, {0, entries.count}, Trend::kNeverFalls, call)) {
        return;
    }
    if (settings.stable) {
        with_index_type(entries.modes.width(), [&](auto index) {
            sort_with_positions<decltype(index)>(entries, call, settings);
        });
    } else {
        sort_unsorted(entries, call, settings);
    }
}

}  // namespace sylvite::internal::coo
