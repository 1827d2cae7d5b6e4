#include "families/stage.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/blocks.h"
#include "core/streaming.h"
#include "families/invocation.h"

namespace sylvite::internal {
namespace {

// Shorter loops are copied together rather than given to a kernel one by one.
constexpr int64_t kShortestRow = 12;
// The same where the copy can join all loops into one.
constexpr int64_t kShortestUnjoinedRow = 40;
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
    arguments.streams =
        arguments.streams && !piece.is_staged && suits_streaming(piece.area.inner.size());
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
    if (site.hand_made != nullptr) {
        return site.hand_made->run(piece);
    }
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
    Invocation invocation(stage, &site.scalars, arguments_of(site, piece));
    for (int port = 0; port < ports; ++port) {
        invocation.set_port(port, piece.panels[port],
                            piece.area.inner.size() >> stage.ports[port].in_pairs,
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

// Sets the first `count` ports if the grid is a plain matrix and nothing needs staging. This is the
// commonest case of Staging::run, at a fraction of its cost.
bool set_ports_as_they_lie(Invocation &invocation, const Site &site, const sylvitek_stage &stage,
                           int count, const Grid &grid, const Area &area, Staging::Whole whole) {
    if (grid.inner.size() > 1 || grid.outer.size() > 1 || stage.uses_index != 0 ||
        stage.takes_constants == 0) {
        return false;
    }
    const Strides &steps = (grid.inner.empty() ? kUnitLoop : grid.inner[0]).stride;
    const Strides &pitches = (grid.outer.empty() ? kUnitLoop : grid.outer[0]).stride;
    const Planes &planes = site.planes;
    const int64_t width = area.inner.size();
    const int64_t height = area.outer.size();
    // Bit r if some port of role r is so.
    unsigned dense = 0;
    unsigned constant = 0;
    int64_t widest = width * static_cast<int64_t>(sizeof(double));
    for (int port = 0; port < count; ++port) {
        const sylvitek_port &own = stage.ports[port];
        const int shift = __builtin_ctz(kDtypes[own.type].size);
        char *data = nullptr;
        int64_t step = 0;
        int64_t pitch = 0;
        if (own.slot < SYLVITEK_FIRST_PLANE) {
            if (grid.origins.types[own.slot] != own.type) {
                return false;
            }
            data = grid.origins.data[own.slot];
            step = steps[own.slot];
            pitch = pitches[own.slot];
        } else if (own.slot == planes.flag_slot) {
            invocation.set_port(port, {planes.flag, 0}, width, height);
            continue;
        } else {
            const bool counted = planes.indexing == Planes::kByCounter;
            data = planes.at(own.slot, 0, 1 << shift);
            step = (counted                               ? steps[kCounter]
                    : planes.indexing == Planes::kByInner ? 1
                                                          : 0)
                   << shift;
            pitch = (counted                               ? pitches[kCounter]
                     : planes.indexing == Planes::kByOuter ? 1
                                                           : 0)
                    << shift;
        }
        if (step != 0 && step != int64_t{1} << shift) {
            return false;
        }
        (step == 0 ? constant : dense) |= 1U << own.role;
        widest = std::max(widest, std::abs(pitch) * (height - 1));
        invocation.set_port(
            port, {data + (area.inner.begin * step) + (area.outer.begin * pitch), pitch >> shift},
            width >> own.in_pairs, height);
    }
    const unsigned never_constant =
        (1U << SYLVITEK_ELEMENT) | (whole == Staging::kOuter ? 1U << SYLVITEK_ROW : 0);
    invocation.arguments.vectors_constant = (constant & (1U << SYLVITEK_VECTOR)) != 0;
    invocation.arguments.rows_constant = (constant & (1U << SYLVITEK_ROW)) != 0;
    return (width == 1 || (constant & (dense | never_constant)) == 0) && widest < kKernelSpan;
}

bool writes_an_input(const sylvitek_stage &stage, const Origins &origins) {
    for (int output = stage.inputs; output < stage.inputs + stage.outputs; ++output) {
        const int written = stage.ports[output].slot;
        for (int input = 0; input < stage.inputs && written < SYLVITEK_FIRST_PLANE; ++input) {
            const int read = stage.ports[input].slot;
            if (read < SYLVITEK_FIRST_PLANE && origins.data[read] == origins.data[written]) {
                return true;
            }
        }
    }
    return false;
}

void map_as_it_comes(const Site &site, const sylvitek_stage &stage, const Grid &grid,
                     const Area &area) {
    Invocation invocation(stage, &site.scalars, site.hints);
    invocation.arguments.streams = site.hints.streams && suits_streaming(area.inner.size());
    if ((stage.outputs == 1 || !writes_an_input(stage, grid.origins)) &&
        set_ports_as_they_lie(invocation, site, stage, stage.inputs + stage.outputs, grid, area,
                              Staging::kNeither)) {
        return invocation.run(site.call, *stage.map);
    }
    const Staging staging = staging_of(site, stage, grid, stage.outputs, Staging::kNeither);
    // Staging cannot copy the counter, so that must run straight through a piece.
    const bool counts = stage.uses_index != 0 ||
                        (site.planes.data != nullptr && site.planes.indexing == Planes::kByCounter);
    const int64_t rows = counts || grid.outer.size() < 2 ? 0 : kFewestInRun / area.inner.size();
    for_each_run(grid.outer, area.outer, rows, [&](IndexRange outer) {
        const int64_t width = stage.uses_index != 0 || grid.inner.size() < 2
                                  ? 0
                                  : std::max(kShortestRow, kFewestInRun / outer.size());
        for_each_run(grid.inner, area.inner, width, [&](IndexRange inner) {
            staging.run({inner, outer}, [&](const Piece &piece) { map_piece(site, stage, piece); });
        });
    });
}

// Stores that straddle cache lines cost double, and cannot stream, so a long row that starts within
// a line does its first elements apart.
void map_by_whole_lines(const Site &site, const sylvitek_stage &stage, const Grid &grid,
                        const Area &area) {
    const sylvitek_port &out = stage.ports[stage.inputs];
    const int size = kDtypes[out.type].size;
    if (!repays_aligning(area.inner.size(), site.hints.streams) ||
        out.slot >= SYLVITEK_FIRST_PLANE || grid.outer.size() > 1 || grid.inner.size() != 1 ||
        grid.inner[0].stride[out.slot] != size) {
        return map_as_it_comes(site, stage, grid, area);
    }
    const int64_t pitch = grid.outer.empty() ? 0 : grid.outer[0].stride[out.slot];
    const uint64_t first =
        reinterpret_cast<uintptr_t>(grid.origins.data[out.slot]) + (area.inner.begin * size);
    if ((first | pitch) % kCacheLine == 0) {
        return map_as_it_comes(site, stage, grid, area);
    }
    for (int64_t row = area.outer.begin; row < area.outer.end; ++row) {
        const int64_t line =
            area.inner.begin + static_cast<int64_t>(-(first + (row * pitch)) % kCacheLine / size);
        if (line != area.inner.begin) {
            map_as_it_comes(site, stage, grid, {{area.inner.begin, line}, {row, row + 1}});
        }
        map_as_it_comes(site, stage, grid, {{line, area.inner.end}, {row, row + 1}});
    }
}

}  // namespace

void convert_panel(const Call &call, Panel to, sylvite_dtype to_type, Panel from,
                   sylvite_dtype from_type, int64_t width, int64_t height) {
    const sylvitek_stage &stage = call.conversion(from_type, to_type);
    Invocation invocation(stage, nullptr, {});
    invocation.set_port(0, from, width, height);
    invocation.set_port(1, to, width, height);
    invocation.run(call, *stage.map);
}

void map_area(const Site &site, const sylvitek_stage &stage, const Grid &grid, const Area &area) {
    map_by_whole_lines(site, stage, grid, area);
    if (site.hints.streams) {
        finish_streaming();
    }
}

bool should_stream(const Problem &problem, const sylvitek_stage &stage, const Operands &operands) {
    return should_stream(saturating_product(problem.lead().count(), operands.element_bytes()),
                         false) &&
           !writes_an_input(stage, operands.origins);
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

void map_loops(const Site &site, const sylvitek_stage &stage, Origins origins, Loops &loops,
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
    const int64_t shortest = site.hand_made != nullptr     ? site.hand_made->shortest_row
                             : site.planes.data != nullptr ? kShortestRow
                                                           : kShortestUnjoinedRow;
    if (!loops.empty() && (loops[0].extent >= shortest || stage.uses_index != 0)) {
        inner.push_back(loops.take(0));
    } else {
        inner = loops;
        loops.truncate(0);
    }
    share_map(site, stage, {origins, inner, loops},
              {{0, iteration_count(inner, 0)}, {0, iteration_count(loops, 0)}}, element_cost);
}

void map_by_hand(Call &call, const sylvitek_stage &stage, const Origins &origins, Loops &loops,
                 int64_t element_cost, const HandMadeKernel &kernel) {
    Scalars none;
    Workspace workspace;
    map_loops({call, none, {}, workspace, true, {}, &kernel}, stage, origins, loops, element_cost);
}

void reduce_area(const Site &site, const sylvitek_stage &stage, const Grid &grid, const Area &area,
                 bool are_columns, char *const *results) {
    if (!are_columns && stage.rows == nullptr) {
        Site exchanged = site;
        exchanged.planes.indexing =
            site.planes.indexing == Planes::kByInner ? Planes::kByOuter : Planes::kByInner;
        return reduce_area(exchanged, stage, {grid.origins, grid.outer, grid.inner},
                           {area.outer, area.inner}, true, results);
    }
    const auto finish = [&](Invocation &invocation, const Area &part) {
        const IndexRange rows = are_columns ? part.inner : part.outer;
        const int64_t done = rows.begin - (are_columns ? area.inner : area.outer).begin;
        for (int output = 0; output < stage.outputs; ++output) {
            const int port = stage.inputs + output;
            char *first = results[output] + (done * dtype_info(stage.ports[port].type).size);
            invocation.set_port(port, {first, 0}, rows.size(), 1);
        }
        invocation.run(site.call, are_columns ? *stage.columns : *stage.rows);
    };
    const bool is_empty = area.inner.size() == 0 || area.outer.size() == 0;
    const Staging::Whole whole = are_columns ? Staging::kOuter : Staging::kInner;
    if (Invocation invocation(stage, &site.scalars, site.hints);
        !is_empty &&
        set_ports_as_they_lie(invocation, site, stage, stage.inputs, grid, area, whole)) {
        return finish(invocation, area);
    }
    const auto reduce = [&](const Piece &piece) {
        Invocation invocation(stage, &site.scalars, arguments_of(site, piece));
        for (int port = 0; port < stage.inputs; ++port) {
            invocation.set_port(port, piece.panels[port], piece.area.inner.size(),
                                piece.area.outer.size());
        }
        finish(invocation, piece.area);
    };
    if (is_empty) {
        // Rows without elements still have a sum, and a kernel may read their constants.
        double nothing = 0;
        Piece empty = {area, {}, true, true, false, 0, 0, 0};
        empty.panels.fill({reinterpret_cast<char *>(&nothing), 0});
        return reduce(empty);
    }
    staging_of(site, stage, grid, 0, whole).run(area, reduce);
}

}  // namespace sylvite::internal
