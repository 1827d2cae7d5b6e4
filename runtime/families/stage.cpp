#include "families/stage.h"

#include <algorithm>
#include <new>

#include "core/arithmetic.h"
#include "kernels/staging.h"

namespace sylvite::internal {
namespace {

constexpr int64_t kCacheLine = 64;
// Shorter loops are copied together rather than given to a kernel one by one.
constexpr int64_t kShortestRow = 12;
constexpr int64_t kFewestInRun = 256;
// What threads share a long row in.
constexpr int64_t kSharedRun = 1024;

Staging staging_of(const Site &site, const sylvitek_stage &stage, const Grid &grid, int outputs,
                   Staging::Whole whole) {
    return {site.call,      grid,        site.planes,
            site.workspace, stage.ports, stage.inputs,
            outputs,        whole,       stage.takes_constants != 0,
            outputs <= 1};
}

KernelArguments arguments_of(const Site &site, const Piece &piece) {
    KernelArguments arguments = site.hints;
    arguments.vectors_constant = piece.vectors_constant;
    arguments.rows_constant = piece.rows_constant;
    arguments.index_low = static_cast<uint32_t>(piece.counter);
    arguments.index_high = static_cast<uint32_t>(piece.counter >> 32);
    arguments.index_step = static_cast<uint32_t>(piece.counter_step);
    arguments.index_pitch = static_cast<uint32_t>(piece.counter_pitch);
    return arguments;
}

// Whether the high word of the index changes within the piece.
bool index_carries(const Piece &piece) {
    const int64_t along = (piece.area.inner.size() - 1) * piece.counter_step;
    const int64_t across = (piece.area.outer.size() - 1) * piece.counter_pitch;
    const uint64_t least =
        piece.counter + std::min<int64_t>(along, 0) + std::min<int64_t>(across, 0);
    return least >> 32 != (least + std::abs(along) + std::abs(across)) >> 32;
}

// Each half of a piece whose index carries is a piece again, with the panels that it has.
void map_piece(const Site &site, const sylvitek_stage &stage, const Piece &piece) {
    const int ports = stage.inputs + stage.outputs;
    if (stage.uses_index != 0 && index_carries(piece)) {
        const bool across = piece.area.outer.size() > 1;
        const int64_t half = (across ? piece.area.outer : piece.area.inner).size() / 2;
        Piece first = piece;
        Piece second = piece;
        IndexRange &cut = across ? second.area.outer : second.area.inner;
        (across ? first.area.outer : first.area.inner).end = cut.begin += half;
        second.counter += half * (across ? piece.counter_pitch : piece.counter_step);
        for (int port = 0; port < ports; ++port) {
            const int role = stage.ports[port].role;
            const bool constant = role == SYLVITEK_VECTOR
                                      ? piece.vectors_constant
                                      : role == SYLVITEK_ROW && piece.rows_constant;
            const int64_t step = across ? piece.panels[port].pitch : constant ? 0 : 1;
            second.panels[port].data += half * step * dtype_info(stage.ports[port].type).size;
        }
        map_piece(site, stage, first);
        return map_piece(site, stage, second);
    }
    const KernelArguments arguments = arguments_of(site, piece);
    Invocation invocation(stage, &site.scalars, arguments);
    for (int port = 0; port < ports; ++port) {
        invocation.set_port(port, piece.panels[port], piece.area.inner.size(),
                            piece.area.outer.size());
    }
    invocation.run(site.call, *stage.map);
}

// Cuts a range where the first of several loops starts again, if that loop is at least `least`
// long.
template <class Visit>
void for_each_run(const Loops &loops, IndexRange range, int64_t least, const Visit &visit) {
    if (loops.size() < 2 || loops[0].extent < least) {
        return visit(range);
    }
    int64_t end = range.begin - (range.begin % loops[0].extent);
    for (int64_t begin = range.begin; begin < range.end; begin = end) {
        end = std::min(end + loops[0].extent, range.end);
        visit({begin, end});
    }
}

// Stores that straddle cache lines cost double, so a long row does its first elements apart.
int64_t elements_before_a_line(const sylvitek_stage &stage, const Grid &grid, const Area &area) {
    const sylvitek_port &out = stage.ports[stage.inputs];
    const int size = dtype_info(out.type).size;
    if (area.inner.size() < kSharedRun || out.slot >= SYLVITEK_FIRST_PLANE || !grid.outer.empty() ||
        grid.inner.size() != 1 || grid.inner[0].stride[out.slot] != size) {
        return 0;
    }
    const char *first = grid.origins.data[out.slot] + (area.inner.begin * size);
    return static_cast<int64_t>(-reinterpret_cast<uintptr_t>(first) % kCacheLine) >>
           __builtin_ctz(size);
}

}  // namespace

Invocation::Invocation(const sylvitek_stage &stage, const Scalars *scalars,
                       const KernelArguments &arguments)
    : inputs_(stage.inputs), first_output_(stage.inputs + stage.scalar_count + kFixedArguments) {
    void **next = &argv_[inputs_];
    for (int scalar = 0; scalar < stage.scalar_count; ++scalar) {
        *next++ = const_cast<Scalars::Value *>(&(*scalars)[stage.scalars[scalar]]);
    }
    auto &fixed = const_cast<KernelArguments &>(arguments);
    const std::array<void *, kFixedArguments> addresses = {
        &fixed.vectors_constant, &fixed.rows_constant, &fixed.streams,    &fixed.ahead,
        &fixed.index_low,        &fixed.index_high,    &fixed.index_step, &fixed.index_pitch};
    std::copy(addresses.begin(), addresses.end(), next);
}

void Invocation::set_port(int port, halide_buffer_t *buffer) {
    argv_[port < inputs_ ? port : first_output_ + port - inputs_] = buffer;
}

void Invocation::set_port(int port, Panel panel, int64_t width, int64_t height) {
    set_port(port, *new (&room_[port * sizeof(KernelBuffer<2>)]) KernelBuffer<2>(
                       panel.data, KernelAxis{width, 1}, KernelAxis{height, panel.pitch}));
}

void convert_panel(const Call &call, Panel to, sylvite_dtype to_type, Panel from,
                   sylvite_dtype from_type, int64_t width, int64_t height) {
    const sylvitek_stage &stage = *sylvitek_conversion(from_type, to_type);
    const KernelArguments arguments;
    Invocation invocation(stage, nullptr, arguments);
    invocation.set_port(0, from, width, height);
    invocation.set_port(1, to, width, height);
    invocation.run(call, *stage.map);
}

void map_area(const Site &site, const sylvitek_stage &stage, const Grid &grid, const Area &area) {
    const Staging staging = staging_of(site, stage, grid, stage.outputs, Staging::kNeither);
    const auto run = [&](const Area &part) {
        staging.run(part, [&](const Piece &piece) { map_piece(site, stage, piece); });
    };
    if (const int64_t head = elements_before_a_line(stage, grid, area)) {
        run({{area.inner.begin, area.inner.begin + head}, area.outer});
        return run({{area.inner.begin + head, area.inner.end}, area.outer});
    }
    // Staging cannot copy the counter, so that must run straight through a piece.
    const bool counts = stage.uses_index != 0 ||
                        (site.planes.data != nullptr && site.planes.indexing == Planes::kByCounter);
    const int64_t rows = counts || grid.outer.size() < 2 ? 0 : kFewestInRun / area.inner.size();
    for_each_run(grid.outer, area.outer, rows, [&](IndexRange outer) {
        const int64_t width = stage.uses_index != 0 || grid.inner.size() < 2
                                  ? 0
                                  : std::max(kShortestRow, kFewestInRun / outer.size());
        for_each_run(grid.inner, area.inner, width, [&](IndexRange inner) { run({inner, outer}); });
    });
}

void share_map(const Site &site, const sylvitek_stage &stage, const Grid &grid, const Area &area,
               int64_t element_cost) {
    const int64_t width = area.inner.size();
    const int64_t cost = saturating_product(width * element_cost, area.outer.size());
    if (!site.may_share || (cost <= Call::kLongestUncutCost && site.call.threads_for(cost) == 1)) {
        return map_area(site, stage, grid, area);
    }
    const int64_t runs = ceil_div(width, kSharedRun);
    const auto map_runs = [&](const Site &own, IndexRange items) {
        for (int64_t item = items.begin; item < items.end;) {
            const int64_t row = area.outer.begin + (item / runs);
            const int64_t first = item % runs;
            const int64_t count = std::min(runs - first, items.end - item);
            const int64_t rows = count == runs ? (items.end - item) / runs : 1;
            const int64_t begin = area.inner.begin + (first * kSharedRun);
            map_area(own, stage, grid,
                     {{begin, std::min(begin + (count * kSharedRun), area.inner.end)},
                      {row, row + rows}});
            item += count * rows;
        }
    };
    site.for_ranges(runs * area.outer.size(), ceil_div(width, runs) * element_cost, map_runs);
}

void map_loops(const Site &site, const sylvitek_stage &stage, Origins origins, Loops loops,
               int64_t element_cost) {
    // Planes must stay dense along the rows, so they decide the order if there are any.
    const int key = site.planes.data != nullptr ? kCounter : stage.ports[stage.inputs].slot;
    for (Loop &loop : loops) {
        if (loop.stride[key] < 0) {
            origins.advance(loop, loop.extent - 1);
            for (int64_t &stride : loop.stride) {
                stride = -stride;
            }
        }
    }
    loops.sort([&](const Loop &a, const Loop &b) { return a.stride[key] < b.stride[key]; });
    merge_neighbours(loops);
    Loops inner;
    if (stage.uses_index != 0 && loops.size() > 1 && loops[0].extent < kShortestRow) {
        std::swap(loops[0], *std::max_element(loops.begin(), loops.end(), [](auto &a, auto &b) {
                      return a.extent < b.extent;
                  }));
    }
    if (!loops.empty() && (loops[0].extent >= kShortestRow || stage.uses_index != 0)) {
        inner.push_back(loops.take(0));
    } else {
        inner = loops;
        loops.truncate(0);
    }
    share_map(site, stage, {origins, inner, loops},
              {{0, iteration_count(inner, 0)}, {0, iteration_count(loops, 0)}}, element_cost);
}

void reduce_area(const Site &site, const sylvitek_stage &stage, const Grid &grid, const Area &area,
                 bool are_columns, char *const *results) {
    const auto reduce = [&](const Piece &piece) {
        const IndexRange rows = are_columns ? piece.area.inner : piece.area.outer;
        const int64_t done = rows.begin - (are_columns ? area.inner : area.outer).begin;
        const KernelArguments arguments = arguments_of(site, piece);
        Invocation invocation(stage, &site.scalars, arguments);
        for (int port = 0; port < stage.inputs; ++port) {
            invocation.set_port(port, piece.panels[port], piece.area.inner.size(),
                                piece.area.outer.size());
        }
        for (int output = 0; output < stage.outputs; ++output) {
            const int port = stage.inputs + output;
            char *first = results[output] + (done * dtype_info(stage.ports[port].type).size);
            invocation.set_port(port, {first, 0}, rows.size(), 1);
        }
        invocation.run(site.call, are_columns ? *stage.columns : *stage.rows);
    };
    if (area.inner.size() == 0) {
        // Rows without elements still have a sum, and a kernel may read their constants.
        double nothing = 0;
        Piece empty = {area, {}, true, true, 0, 0, 0};
        empty.panels.fill({reinterpret_cast<char *>(&nothing), 0});
        return reduce(empty);
    }
    staging_of(site, stage, grid, 0, are_columns ? Staging::kOuter : Staging::kInner)
        .run(area, reduce);
}

}  // namespace sylvite::internal
