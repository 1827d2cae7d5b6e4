// The along-axes family on the CPU. A band of rows goes through every stage while it is in the
// cache, and its elements are written last, so the output may be an input.
#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/arithmetic.h"
#include "core/streaming.h"
#include "families/row_pipeline.h"
#include "families/sum_order.h"

namespace sylvite::internal {
namespace {

Loops loops_over(const Problem &problem, const Operands &operands, bool summed) {
    return row_loops(problem, summed, [&](int axis) { return operands.loop_over(axis); });
}

int64_t plane_pitch(const sylvitek_program &program, int64_t rows) {
    return round_up(rows * dtype_info(program.arithmetic).size, Room::kAlignment);
}

class AlongAxes {
public:
    AlongAxes(Call &call, const Problem &problem)
        : call_(call), problem_(problem), program_(problem.program(true)),
          operands_(call, problem, program_), elements_(loops_over(problem, operands_, true)),
          row_loops_(loops_over(problem, operands_, false)), rows_(rows_of(operands_)) {}

    void run() {
        const Scalars scalars(problem_, program_);
        Workspace workspace;
        Site site = {call_, scalars, {}, workspace, true};
        look_over_stages(site);
        const bool pipes = program_.whole_rows != nullptr && vectors_in_range_ &&
                           !sums_over_rows_ && rows_.length() > 0 &&
                           rows_.length() <= RowPipeline::kLongestRow && !rows_.has_lines() &&
                           rows_.bands() >= call_.threads_for(rows_.band_cost());
        const sylvitek_kernel *fused =
            pipes ? RowPipeline::fused_kernel(call_, program_, rows_) : nullptr;
        if (fused != nullptr) {
            call_.choose(*fused);
        }
        site.hints.ahead = rows_.bytes_ahead(problem_.operation.lead, fused != nullptr);
        // Sums over rows need the values of all rows at once.
        Room all_rows;
        if (sums_over_rows_) {
            site.planes = planes_in(all_rows, program_, rows_.count());
        }
        site.for_items(rows_.bands(), rows_.band_cost(), [&](const Site &own, IndexRange bands) {
            if (!pipes) {
                run_bands(own, bands);
            } else if (operands_.has_converted_vectors() && bands.size() < rows_.bands()) {
                // A thread converts a vector sooner than it fetches it from the caller's cache.
                pipe_bands(own, rows_of(Operands(call_, problem_, program_)), bands);
            } else {
                pipe_bands(own, rows_, bands);
            }
        });
        if (sums_over_rows_ && !any_doubt_) {
            sum_over_rows(site, program_);
        } else if (sums_over_rows_) {
            const sylvitek_program &wide = *program_.wide;
            const Scalars wide_scalars(problem_, wide);
            const Site wide_site = {call_, wide_scalars, planes_in(all_rows, wide, rows_.count()),
                                    workspace, true};
            wide_site.for_items(rows_.bands(), rows_.band_cost(),
                                [&](const Site &own, IndexRange bands) {
                                    for (int64_t band = bands.begin; band < bands.end; ++band) {
                                        find_row_values(own, wide, rows_.band(band));
                                    }
                                });
            sum_over_rows(wide_site, wide);
        }
    }

private:
    [[nodiscard]] Rows rows_of(const Operands &operands) const {
        return {call_,
                operands.origins,
                elements_,
                row_loops_,
                problem_.operation.lead,
                operands.element_bytes(),
                problem_.operation.row_length == 0};
    }

    [[nodiscard]] Planes::Indexing row_indexing() const {
        return rows_.are_columns() ? Planes::kByInner : Planes::kByOuter;
    }

    Planes planes_in(Room &room, const sylvitek_program &program, int64_t rows) const {
        const int64_t pitch = plane_pitch(program, rows);
        return {room.for_bytes(std::max<int64_t>(pitch * program.plane_count, 1)), pitch, 0,
                row_indexing()};
    }

    void look_over_stages(Site &site) {
        for (int index = 0; index < program_.stage_count; ++index) {
            const sylvitek_stage &stage = program_.stages[index];
            if (stage.kind == SYLVITEK_CHECK_VECTORS) {
                vectors_in_range_ = vectors_in_range_ && is_in_range(site, stage);
            } else if (stage.kind == SYLVITEK_SUM_OVER_ROWS) {
                sums_over_rows_ |= problem_.tensors[stage.ports[stage.inputs].slot] != nullptr;
            } else {
                call_.choose(stage.map != nullptr ? *stage.map : rows_.kernel_of(stage));
                site.hints.streams =
                    stage.kind == SYLVITEK_ELEMENTS && should_stream(problem_, stage, operands_);
            }
        }
    }

    // Checks the whole vector as one row, which nearly always spares checking it for each.
    [[nodiscard]] bool is_in_range(const Site &site, const sylvitek_stage &check) const {
        const int vector = check.ports[0].slot;
        if (problem_.tensors[vector] == nullptr) {
            const double size = std::fabs(problem_.operation.operands[vector].if_absent);
            return size == 0 || size == 1;
        }
        Loops own;
        for (const Loops *loops : {&elements_, &row_loops_}) {
            for (const Loop &loop : *loops) {
                if (loop.stride[vector] != 0) {
                    own.push_back(loop);
                }
            }
        }
        // A maximum needs no parts. Its bits are all zero in either type, or not.
        constexpr int64_t kPiece = int64_t{4} * kPartTerms;
        const Loops none;
        const int64_t count = problem_.tensors[vector]->empty() ? 0 : iteration_count(own, 0);
        uint64_t found = 0;
        char *result = reinterpret_cast<char *>(&found);
        for (int64_t first = 0; first < count && found == 0; first += kPiece) {
            reduce_area(site, check, {operands_.origins, own, none},
                        {{first, std::min(first + kPiece, count)}, {0, 1}}, false, &result);
        }
        return found == 0;
    }

    void pipe_bands(const Site &site, const Rows &own_rows, IndexRange bands) {
        RowPipeline pipeline(site, program_, own_rows);
        for (int64_t index = bands.begin; index < bands.end; ++index) {
            pipeline.run(rows_.band(index), [&](IndexRange rows) { run_band(site, rows); });
        }
        if (site.hints.streams) {
            finish_streaming();
        }
    }

    void run_bands(const Site &site, IndexRange bands) {
        for (int64_t index = bands.begin; index < bands.end; ++index) {
            run_band(site, rows_.band(index));
        }
    }

    // A stage at a time.
    void run_band(Site site, IndexRange band) {
        const int64_t pitch = plane_pitch(program_, band.size());
        const Scratch room(sums_over_rows_ ? 0 : pitch * program_.plane_count);
        if (!sums_over_rows_) {
            site.planes = {room.data(), pitch, band.begin, row_indexing()};
        }
        find_row_values(site, program_, band);
        const char *doubts =
            program_.doubt != 0 ? site.planes.at(program_.doubt, band.begin, 1) : nullptr;
        if (doubts == nullptr || std::memchr(doubts, 1, band.size()) == nullptr) {
            write_elements(site, program_, band);
        } else {
            write_with_doubts(site, band, doubts);
        }
    }

    void find_row_values(const Site &site, const sylvitek_program &program, IndexRange band) const {
        for (int index = 0; index < program.stage_count; ++index) {
            const sylvitek_stage &stage = program.stages[index];
            if (stage.kind == SYLVITEK_ROW_VALUES) {
                const Loops none;
                Site across = site;
                across.planes.indexing = Planes::kByInner;
                map_area(across, stage, {operands_.origins, row_loops_, none}, {band, {0, 1}});
            } else if (stage.kind == SYLVITEK_REDUCE || stage.kind == SYLVITEK_CHECK_VECTORS) {
                const int size = dtype_info(program.arithmetic).size;
                std::array<char *, SYLVITEK_MOST_PORTS> results;
                for (int output = 0; output < stage.outputs; ++output) {
                    results[output] =
                        site.planes.at(stage.ports[stage.inputs + output].slot, band.begin, size);
                }
                if (stage.kind == SYLVITEK_CHECK_VECTORS && vectors_in_range_) {
                    std::memset(results[0], 0, band.size() * size);
                } else {
                    rows_.reduce(site, stage, band, results.data());
                }
            }
        }
    }

    void write_elements(const Site &site, const sylvitek_program &program, IndexRange rows) const {
        for (int index = 0; index < program.stage_count && rows_.length() > 0; ++index) {
            if (program.stages[index].kind == SYLVITEK_ELEMENTS) {
                rows_.map(site, program.stages[index], rows);
            }
        }
    }

    void write_with_doubts(const Site &site, IndexRange band, const char *doubts) {
        any_doubt_ = true;
        const sylvitek_program &wide = *program_.wide;
        const Scalars scalars(problem_, wide);
        Room room;
        Site wide_site = {call_, scalars, planes_in(room, wide, band.size()), site.workspace,
                          site.may_share};
        wide_site.planes.first = band.begin;
        const char *const end = doubts + band.size();
        for (const char *first = doubts, *last = nullptr; first != end; first = last) {
            last = std::find(first, end, *first == 0 ? 1 : 0);
            const IndexRange alike = {band.begin + (first - doubts), band.begin + (last - doubts)};
            if (*first == 0) {
                write_elements(site, program_, alike);
            } else {
                find_row_values(wide_site, wide, alike);
                write_elements(wide_site, wide, alike);
            }
        }
    }

    void sum_over_rows(Site site, const sylvitek_program &program) const {
        const Rows places(call_, operands_.origins, row_loops_, elements_, problem_.operation.lead,
                          operands_.element_bytes());
        site.planes.indexing = places.are_columns() ? Planes::kByOuter : Planes::kByInner;
        site.hints = {};
        for (int index = 0; index < program.stage_count; ++index) {
            const sylvitek_stage &stage = program.stages[index];
            if (stage.kind == SYLVITEK_SUM_OVER_ROWS &&
                problem_.tensors[stage.ports[stage.inputs].slot] != nullptr) {
                places.reduce_into_operand(site, stage);
            }
        }
    }

    Call &call_;
    const Problem &problem_;
    const sylvitek_program &program_;
    const Operands operands_;
    const Loops elements_, row_loops_;
    const Rows rows_;
    bool vectors_in_range_ = true;
    bool sums_over_rows_ = false;
    std::atomic<bool> any_doubt_{false};
};

void run_on_cpu(Call &call, const Problem &problem) { AlongAxes(call, problem).run(); }

}  // namespace

void run_along_axes(Call &call, const Problem &problem) { run_problem<run_on_cpu>(call, problem); }

}  // namespace sylvite::internal

sylvite_status sylvitek_run_along_axes(const sylvitek_operation *operation,
                                       sylvite_context *context,
                                       const sylvite_tensor *const *tensors, const void *options) {
    using namespace sylvite::internal;
    return run_family<run_on_cpu>(operation, context, tensors, options);
}
