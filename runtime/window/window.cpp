// The window family on the CPU. A tile goes through every stage while it is in the cache.
#include <algorithm>
#include <atomic>

#include "core/blocks.h"
#include "families/invocation.h"
#include "window/tiling.h"

namespace sylvite::internal {
namespace {

// As in Call::parallel_ranges, for an element of a stage that maps.
constexpr int64_t kMapCost = 16;

bool is_sum(const sylvitek_stage &stage) { return stage.kind >= SYLVITEK_WINDOW_SUM; }

WindowNest nest_of(const Problem &problem, const Operands &operands) {
    Loops loops;
    for (int axis = 0; axis < problem.shape.size(); ++axis) {
        loops.push_back(operands.loop_over(axis));
    }
    return fold_windows(loops, problem.windows, problem.operation.lead);
}

// What one thread keeps from tile to tile.
struct Rooms {
    Room planes;
    PassRooms passes;
};

class Windowed {
public:
    Windowed(Call &call, const Problem &problem)
        : call_(call), problem_(problem), program_(problem.program(true)),
          operands_(call, problem, program_), nest_(nest_of(problem, operands_)),
          summer_(nest_, program_.arithmetic), needs_whole_axes_(needs_whole_axes()) {}

    void run() const {
        const sylvitek_stage &last = program_.stages[program_.stage_count - 1];
        const sylvitek_stage &main = is_sum(last) ? summer_.first_pass(last) : last;
        const bool fuses = can_sum_and_map(last);
        const bool chains = fuses || (main.map == nullptr && summer_.adds_chains());
        call_.choose(chains ? *main.chain : main.map != nullptr ? *main.map : *main.rows);
        std::atomic<bool> any_doubt{false};
        for_each_tile(needs_whole_axes_, [&](const Site &site, const Box &box, Rooms &rooms) {
            if (fuses ? sum_and_map(site, last, box) : run_stages(site, program_, box, rooms)) {
                any_doubt = true;
            }
        });
        if (!any_doubt) {
            return;
        }
        const Scalars wide_scalars(problem_, *program_.wide);
        for_each_tile(true, [&](const Site &site, const Box &box, Rooms &rooms) {
            if (run_stages(site, program_, box, rooms)) {
                run_stages({call_, wide_scalars, {}, site.workspace, site.may_share},
                           *program_.wide, box, rooms);
            }
        });
    }

private:
    // A sum can reach outside its tile only if it reads an input as it is.
    [[nodiscard]] bool reads_input(const sylvitek_stage &sum) const {
        const sylvitek_port &source = sum.ports[0];
        return source.slot < SYLVITEK_FIRST_PLANE &&
               operands_.origins.types[source.slot] == source.type;
    }

    [[nodiscard]] bool needs_whole_axes() const {
        return std::any_of(
            program_.stages, program_.stages + program_.stage_count,
            [&](const sylvitek_stage &stage) { return is_sum(stage) && !reads_input(stage); });
    }

    template <class Visit> void for_each_tile(bool whole_axes, const Visit &visit) const {
        const int source_size = problem_.lead().element_size();
        const Tiling tiling(call_, nest_, summer_, source_size, whole_axes);
        int64_t sum_cost = 0;
        for (int index = 0; index < program_.stage_count; ++index) {
            sum_cost += is_sum(program_.stages[index])
                            ? (nest_.terms() * source_size) + summer_.sum_size()
                            : kMapCost;
        }
        const Scalars scalars(problem_, program_);
        Workspace workspace;
        Site site = {call_, scalars, {}, workspace, true};
        site.hints.streams =
            should_stream(problem_, program_.stages[program_.stage_count - 1], operands_);
        site.hints.ahead = tiling.bytes_to_next(problem_.operation.lead);
        site.for_items(tiling.count(), saturating_product(product(tiling.extents()), sum_cost),
                       [&](const Site &own, IndexRange tiles) {
                           Rooms rooms;
                           for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
                               visit(own, tiling.box(tile), rooms);
                           }
                       });
    }

    // A tile's sums, or the elements under them if it holds whole axes. Planes are dense over it.
    struct Span {
        Origins origins;
        Loops loops;
        int64_t count = 1;

        [[nodiscard]] Strided operand(int slot) const {
            Strided view = {origins.data[slot], {}};
            for (const Loop &loop : loops) {
                view.strides.push_back(loop.stride[slot]);
            }
            return view;
        }

        [[nodiscard]] Strided plane(char *data, int size) const {
            Strided view = {data, {}};
            for (const Loop &loop : loops) {
                view.strides.push_back(loop.stride[kCounter] * size);
            }
            return view;
        }
    };

    [[nodiscard]] Span span_of(const Box &box, bool of_elements) const {
        Span span;
        span.origins = operands_.origins;
        for (int level = 0; level < box.size(); ++level) {
            const WindowAxis &axis = nest_.axes[level];
            Loop loop = axis.loop;
            span.origins.advance(loop, box[level].begin);
            loop.extent = of_elements && axis.is_windowed() ? loop.extent : box[level].size();
            loop.stride[kCounter] = span.count;
            span.count *= loop.extent;
            span.loops.push_back(loop);
        }
        return span;
    }

    // One pass of short windows can do without a plane. Results that stream gain more from that
    // than from this if they are whole rows, which the map alone writes in order.
    [[nodiscard]] bool can_sum_and_map(const sylvitek_stage &last) const {
        if (is_sum(last) || last.chain == nullptr || !summer_.is_one_chain() || needs_whole_axes_) {
            return false;
        }
        const WindowAxis &axis = nest_.axes[summer_.first_level()];
        const auto is_as_it_lies = [&](const sylvitek_port &port) {
            return port.slot >= SYLVITEK_FIRST_PLANE ||
                   operands_.origins.types[port.slot] == port.type;
        };
        return std::all_of(last.ports, last.ports + last.inputs + last.outputs, is_as_it_lies) &&
               kernel_reaches(axis.terms(), axis.loop.stride[program_.stages[0].ports[0].slot]) &&
               (summer_.first_level() != 0 || !should_stream(problem_, last, operands_));
    }

    // Returns whether any result is in doubt. In the nest, the first output is operand 0, the
    // source of the windows is 1, and port n is also n + 2.
    [[nodiscard]] bool sum_and_map(const Site &site, const sylvitek_stage &stage,
                                   const Box &box) const {
        const sylvitek_port &source = program_.stages[0].ports[0];
        const int ports = stage.inputs + stage.outputs - (program_.doubt != 0 ? 1 : 0);
        const int level = summer_.first_level();
        const WindowAxis &axis = nest_.axes[level];
        const Span span = span_of(box, false);
        LoopNest tile = {span.loops, {}};
        const auto place = [&](int column, int slot) {
            tile.origin[column] = span.origins.data[slot];
            for (int own = 0; own < box.size(); ++own) {
                tile.loops[own].stride[column] = span.loops[own].stride[slot];
            }
        };
        for (int column = 0; column < kMaxOperands; ++column) {
            const int port = column == 0 || column - 2 >= ports ? stage.inputs : column - 2;
            const bool is_source = column == 1 || stage.ports[port].slot >= SYLVITEK_FIRST_PLANE;
            place(column, is_source ? source.slot : stage.ports[port].slot);
        }
        const int64_t term_stride = axis.loop.stride[source.slot];
        tile.origin[1] -= (box[level].begin - axis.elements_under(box[level]).begin) * term_stride;
        char in_doubt = 0;
        for_each_equal_windows(tile, level, axis, box[level], [&](LoopNest &part, int64_t terms) {
            for_each_block(part, 3, [&](const Block &block) {
                Invocation invocation(stage, &site.scalars, site.hints);
                KernelBuffer<4> windows =
                    block.windows(1, dtype_info(source.type).size, terms, term_stride);
                for (int port = 0; port < ports; ++port) {
                    if (stage.ports[port].slot >= SYLVITEK_FIRST_PLANE) {
                        invocation.set_port(port, static_cast<halide_buffer_t *>(windows));
                    } else {
                        invocation.set_port(port, block, port + 2,
                                            dtype_info(stage.ports[port].type).size);
                    }
                }
                if (program_.doubt != 0) {
                    invocation.set_port(ports, {&in_doubt, 0}, 1, 1);
                }
                invocation.run(call_, *stage.chain);
            });
        });
        return in_doubt != 0;
    }

    // Returns whether any result is in doubt.
    bool run_stages(Site site, const sylvitek_program &program, const Box &box,
                    Rooms &rooms) const {
        const int last = program.stage_count - 1;
        const bool is_wide = &program != &program_;
        char in_doubt = 0;
        const Span sums = span_of(box, false);
        const bool whole = is_wide || needs_whole_axes_;
        const Span elements = span_of(box, whole);
        // One plane more, for an input that must be converted.
        const int64_t pitch = round_up(elements.count * summer_.sum_size(), Room::kAlignment);
        const bool has_planes = program.plane_count != 0 || whole;
        site.planes = {has_planes ? rooms.planes.for_bytes(pitch * (program.plane_count + 1))
                                  : nullptr,
                       pitch,
                       0,
                       Planes::kByCounter,
                       program.doubt,
                       &in_doubt};
        for (int index = 0; index <= last; ++index) {
            const sylvitek_stage &stage = program.stages[index];
            if (is_sum(stage)) {
                run_sum(site, program, stage, box, sums, elements, rooms.passes);
            } else {
                Loops loops = (index == last ? sums : elements).loops;
                map_loops(site, stage, sums.origins, loops, kMapCost);
            }
        }
        return in_doubt != 0;
    }

    void run_sum(const Site &site, const sylvitek_program &program, const sylvitek_stage &stage,
                 const Box &box, const Span &sums, const Span &elements, PassRooms &rooms) const {
        const int size = summer_.sum_size();
        int source = stage.ports[0].slot;
        if (source < SYLVITEK_FIRST_PLANE && !reads_input(stage)) {
            sylvitek_stage convert =
                call_.conversion(operands_.origins.types[source], program.arithmetic);
            std::array<sylvitek_port, 2> ports = {convert.ports[0], convert.ports[1]};
            ports[0].slot = source;
            ports[1].slot = source = SYLVITEK_FIRST_PLANE + program.plane_count;
            convert.ports = ports.data();
            Loops loops = elements.loops;
            Site plain = site;
            plain.hints = {};
            map_loops(plain, convert, elements.origins, loops, kMapCost);
        }
        AxisValues first;
        for (const IndexRange &range : box) {
            first.push_back(range.begin);
        }
        const int target = stage.ports[1].slot;
        const auto view = [&](const Span &span, int slot) {
            return slot < SYLVITEK_FIRST_PLANE ? span.operand(slot)
                                               : span.plane(site.planes.at(slot, 0, size), size);
        };
        summer_.sum(site, stage, stage.kind == SYLVITEK_WINDOW_SUM ? nest_ : nest_.mirrored(), box,
                    view(sums, target), view(elements, source), first, rooms);
    }

    Call &call_;
    const Problem &problem_;
    const sylvitek_program &program_;
    const Operands operands_;
    const WindowNest nest_;
    const TileSummer summer_;
    const bool needs_whole_axes_;
};

void run_on_cpu(Call &call, const Problem &problem) { Windowed(call, problem).run(); }

}  // namespace
}  // namespace sylvite::internal

sylvite_status sylvitek_run_window(const sylvitek_operation *operation, sylvite_context *context,
                                   const sylvite_tensor *const *tensors, const void *options) {
    using namespace sylvite::internal;
    return run_family<run_on_cpu>(operation, context, tensors, options);
}
