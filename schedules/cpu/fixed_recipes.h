// The families at a known shape, on one CPU thread. Intermediate results lie on the stack.
#pragma once

#include "generators/fixed/stages.h"
#include "schedules/cpu/fixed.h"
#include "schedules/cpu/long_sum.h"

namespace sylvite::schedules {

struct FixedChoices {
    CpuKnobs knobs;
    Halide::Target target;
    Halide::Type real;
    bool vectorizes;  // The wide form, which rarely runs, is left short.

    [[nodiscard]] int lanes(int extent) const {
        return vectorizes ? lanes_within(extent, real, knobs, target) : 1;
    }
    [[nodiscard]] int plain_lanes(int extent) const {
        return vectorizes ? lanes_within(extent, real, {knobs.vector_bytes}, target) : 1;
    }
};

// Of the 64 KB that WithoutRuntime allows.
inline constexpr int kTileBytes = 40 << 10;

// Sums up to this length are single expressions.
inline int longest_inline_sum(const fixed::Request &request) {
    return request.dimensions[0].extent == 1 ? internal::kLanes - 1 : 2 * internal::kLanes;
}

inline void place_row_values(fixed::Stages &s, const Halide::LoopLevel &level, bool along_rows,
                             int sums, const FixedChoices &choices) {
    for (Halide::Func &value : s.row_values) {
        value.compute_at(level).store_in(Halide::MemoryType::Stack);
        value.vectorize(value.args()[along_rows ? 1 : 0], choices.plain_lanes(sums),
                        Halide::TailStrategy::ShiftInwards);
    }
    for (algorithms::fixed::LongSum &sum : s.long_sums) {
        sum.out.compute_at(level).store_in(Halide::MemoryType::Stack);
        if (along_rows || sums == 1) {
            schedule_along(sum, choices.vectorizes && along_rows);
        } else {
            schedule_across(sum, choices.plain_lanes(sums));
        }
    }
    for (Halide::Func &constant : s.constants) {
        constant.compute_root().store_in(Halide::MemoryType::Stack);
        const Halide::RVar k(constant.function().update(0).schedule().rvars()[0].var);
        if (choices.vectorizes) {
            constant.update().atomic(true).vectorize(k, internal::kLanes,
                                                     Halide::TailStrategy::GuardWithIf);
        }
    }
}

// The most sums side by side whose stages fit the stack.
inline int widest_tile(const fixed::Stages &s, const std::vector<algorithms::fixed::LongSum> &sums,
                       Halide::Type real) {
    size_t values = s.row_values.size() + sums.size() + 1;
    values += sums.empty() ? 0 : (2 * internal::kLanes) + (4 * sums[0].levels.size());
    return std::min(2000, kTileBytes / real.bytes() / static_cast<int>(values) / 16 * 16);
}

// A tile is summed and then rescaled while it is still in the cache. Across columns it is as wide
// as the stack allows, since long runs suit the hardware's prefetcher.
inline void schedule_fixed_rows(fixed::Stages &s, const fixed::Request &request,
                                const FixedChoices &choices) {
    using Halide::TailStrategy;
    const int inner = request.dimensions[0].extent;
    const int length = request.dimensions[1].extent;
    const int outer = request.dimensions[2].extent;
    const bool along_rows = inner == 1;
    const Halide::Var tile("tile");
    const Halide::Var first = s.place[0];
    if (s.shape == SYLVITEK_OVER_AXES) {
        const int width = even_tile(length, widest_tile({}, s.sums_over_rows, choices.real) / 2);
        s.out.split(first, tile, first, width, TailStrategy::ShiftInwards)
            .vectorize(first, choices.plain_lanes(width), TailStrategy::ShiftInwards);
        for (algorithms::fixed::LongSum &sum : s.sums_over_rows) {
            sum.out.compute_at(s.out, tile).store_in(Halide::MemoryType::Stack);
            schedule_across(sum, choices.plain_lanes(width));
        }
        return place_row_values(s, Halide::LoopLevel::root(), along_rows, 1, choices);
    }
    const Halide::Var last = s.place.back();
    const Halide::Var across = along_rows ? last : first;  // Tells the sums of a tile apart.
    const int sums = along_rows
                         ? std::min({outer, choices.vectorizes ? 16 : 1, 1 + (2048 / length)})
                         : even_tile(inner, widest_tile(s, s.long_sums, choices.real));
    s.out.split(across, tile, across, sums, TailStrategy::ShiftInwards).never_partition_all();
    if (s.shape == SYLVITEK_PER_ROW) {
        s.out.vectorize(across, choices.plain_lanes(sums), TailStrategy::ShiftInwards);
    } else if (along_rows) {
        s.out.reorder(s.place[1], last, first, tile)
            .vectorize(s.place[1], choices.lanes(length), TailStrategy::ShiftInwards);
    } else {
        s.out.reorder(first, s.place[1], tile, last)
            .vectorize(first, choices.lanes(sums), TailStrategy::ShiftInwards);
    }
    place_row_values(s, {s.out, tile}, along_rows, sums, choices);
}

// Terms are written to a tile first if they are costly, or if windows overlap along the vector:
// then the loops over them test no bounds.
inline void schedule_fixed_windows(fixed::Stages &s, const fixed::Request &request,
                                   const FixedChoices &choices) {
    using Halide::TailStrategy;
    const std::vector<fixed::Dimension> &dimensions = request.dimensions;
    std::vector<Halide::Func> staged;
    for (const fixed::Stages::Terms &terms : s.terms) {
        const internal::Window &window = dimensions[terms.dimension].window;
        if (window.stride < window.size && (terms.are_costly || terms.dimension == 0)) {
            staged.push_back(terms.padded);
        }
    }
    std::vector<int> tile = s.extents;
    if (!staged.empty()) {
        const auto bytes = [&] {
            int64_t product = static_cast<int64_t>(staged.size()) * choices.real.bytes();
            for (size_t d = 0; d < tile.size(); ++d) {
                product *=
                    (tile[d] * dimensions[d].window.stride) + (2 * (dimensions[d].window.size - 1));
            }
            return product;
        };
        // Several rows at once let the stores retire before loads straddle them.
        for (size_t d = tile.size(); d-- > 1;) {
            while (tile[d] > (dimensions[d].is_windowed() ? 32 : 1) && bytes() > (8 << 10)) {
                tile[d] = (tile[d] + 1) / 2;
            }
        }
        while (bytes() > kTileBytes && *std::max_element(tile.begin(), tile.end()) > 1) {
            int &longest = *std::max_element(tile.begin(), tile.end());
            longest = (longest + 1) / 2;
        }
        std::vector<Halide::VarOrRVar> order(s.place.begin(), s.place.end());
        for (size_t d = 0; d < tile.size(); ++d) {
            order.emplace_back(Halide::Var("tile" + std::to_string(d)));
            s.out.split(s.place[d], order.back(), s.place[d], tile[d], TailStrategy::ShiftInwards);
        }
        s.out.reorder(order).never_partition_all();
        for (Halide::Func &terms : staged) {
            terms.compute_at(s.out, order[tile.size()].var).store_in(Halide::MemoryType::Stack);
            terms.vectorize(terms.args()[0], choices.plain_lanes(tile[0]),
                            TailStrategy::ShiftInwards);
            if (!choices.vectorizes) {
                terms.never_partition_all();
            }
        }
    }
    s.out.vectorize(s.place[0], choices.lanes(tile[0]), TailStrategy::ShiftInwards);
    if (!dimensions[0].is_windowed()) {
        s.out.never_partition({s.place[0]});
    }
}

}  // namespace sylvite::schedules
