// Calls a stage's kernels on an area of a grid.
#pragma once

#include "families/scalars.h"
#include "families/staging.h"

namespace sylvite::internal {

// What stands in for the kernel of a map, in an operation that keeps its own insides.
struct HandMadeKernel {
    FunctionRef<void(const Piece &)> run;
    int64_t shortest_row;  // Shorter loops are copied together.
};

// What one thread needs to run the stages of one program.
struct Site {
    Call &call;
    const Scalars &scalars;
    Planes planes;
    Workspace &workspace;
    // Whether this is the calling thread, with the others idle.
    bool may_share = false;
    KernelArguments hints = {};
    const HandMadeKernel *hand_made = nullptr;

    // Covers [0, count) with ranges, on the call's threads if it may. `item_cost` is as in
    // Call::parallel_ranges.
    template <class Work>
    void for_ranges(int64_t count, int64_t item_cost, const Work &work) const {
        if (!may_share) {
            return work(*this, IndexRange{0, count});
        }
        call.parallel_ranges(count, item_cost, [&](int64_t begin, int64_t end) {
            Workspace own;
            work(Site{call, scalars, planes, own, false, hints, hand_made}, IndexRange{begin, end});
        });
    }

    // Covers [0, count) with items, each of which gets a Site and may be long. Few of them are done
    // one after another with all threads on each.
    template <class Work> void for_items(int64_t count, int64_t item_cost, const Work &work) const {
        if (may_share && (count == 1 || item_cost > Call::kLongestUncutCost ||
                          count < call.threads_for(item_cost))) {
            return work(*this, IndexRange{0, count});
        }
        for_ranges(count, item_cost, work);
    }
};

inline constexpr int64_t kCacheLine = 64;

// What is left of a row after whole vectors is stored plainly, which spoils its cache line.
inline bool suits_streaming(int64_t width) { return width >= 512 || width % 32 == 0; }

// Whether a row that starts within a cache line gains from a second call of the kernel.
inline bool repays_aligning(int64_t width, bool streams) {
    return width >= (streams ? 1024 : 2048);
}

// On this thread.
void map_area(const Site &site, const sylvitek_stage &stage, const Grid &grid, const Area &area);

// The same on as many threads as the site allows and the work repays.
void share_map(const Site &site, const sylvitek_stage &stage, const Grid &grid, const Area &area,
               int64_t element_cost);

// Folds `loops`, whose order does not matter, and maps all their elements.
void map_loops(const Site &site, const sylvitek_stage &stage, Origins origins, Loops &loops,
               int64_t element_cost);

// The same for a stage that has only ports, on the call's threads.
void map_by_hand(Call &call, const sylvitek_stage &stage, const Origins &origins, Loops &loops,
                 int64_t element_cost, const HandMadeKernel &kernel);

// Whether the stores of the stage that writes the outputs should pass the caches by.
bool should_stream(const Problem &problem, const sylvitek_stage &stage, const Operands &operands);

// Reduces at most one part of each row, on this thread. Output n gets its dense results from
// `results[n]` on. Rows run along the outer direction if `are_columns`.
void reduce_area(const Site &site, const sylvitek_stage &stage, const Grid &grid, const Area &area,
                 bool are_columns, char *const *results);

}  // namespace sylvite::internal
