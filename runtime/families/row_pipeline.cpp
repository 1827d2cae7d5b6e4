#include "families/row_pipeline.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "families/sum_order.h"

namespace sylvite::internal {
namespace {

// The fused kernel works out one row's values at a time, and the stage a vector of them.
constexpr int64_t kShortestFusedRow = 96;
// Narrow elements in the cache are bound by arithmetic, so fusing saves less.
constexpr int64_t kShortestNarrowCachedRow = 512;
constexpr int64_t kFewRows = 8;

int shift_of(const sylvitek_port &port) { return __builtin_ctz(kDtypes[port.type].size); }

}  // namespace

RowPipeline::RowPipeline(const Site &site, const sylvitek_program &program, const Rows &rows)
    : site_(site), program_(program), whole_(*program.whole_rows), rows_(rows),
      fused_(fused_kernel(site.call, program, rows)),
      plane_pitch_(round_up(rows.band_rows() * kDtypes[program.arithmetic].size, kCacheLine)),
      planes_(plane_pitch_ * (fused_ != nullptr ? 1 : program.plane_count)) {
    for (int port = 0; port < whole_.inputs + whole_.outputs; ++port) {
        places_[whole_.ports[port].slot] = port;
    }
}

const sylvitek_kernel *RowPipeline::fused_kernel(const Call &call, const sylvitek_program &program,
                                                 const Rows &rows) {
    const sylvitek_kernel *kernel = program.whole_rows->map;
    const int64_t shortest = rows.is_cached() && shift_of(program.whole_rows->ports[0]) == 1
                                 ? kShortestNarrowCachedRow
                                 : kShortestFusedRow;
    const bool suits = !rows.are_columns() && rows.length() <= 2 * kPartTerms &&
                       (rows.length() >= shortest || rows.count() <= kFewRows);
    return suits && kernel != nullptr && call.code_of(*kernel).run != nullptr ? kernel : nullptr;
}

void RowPipeline::run(IndexRange band, FunctionRef<void(IndexRange)> redo) {
    const auto run_piece = [&](const Piece &piece) {
        if (fused_ != nullptr) {
            run_fused(piece, redo);
        } else if (!run_stages(piece)) {
            piece.is_abandoned = true;
            redo(rows_of(piece));
        }
    };
    Piece piece;
    piece.area = rows_.area(band, {0, rows_.length()});
    if (lies_in_place(piece)) {
        return run_piece(piece);
    }
    const Grid grid = rows_.grid();
    const Staging staging = {
        site_.call,     grid,
        site_.planes,   site_.workspace,
        whole_.ports,   whole_.inputs,
        whole_.outputs, rows_.are_columns() ? Staging::kOuter : Staging::kInner,
        true,           whole_.outputs <= 1};
    staging.run(piece.area, run_piece);
}

// The commonest case of Staging::run, at a fraction of its cost.
bool RowPipeline::lies_in_place(Piece &piece) const {
    const Grid grid = rows_.grid();
    if (grid.inner.size() != 1 || grid.outer.size() > 1) {
        return false;
    }
    const Strides &pitches = (grid.outer.empty() ? kUnitLoop : grid.outer[0]).stride;
    const bool has_one_output = whole_.outputs == 1;
    bool some_constant = false;
    bool some_dense = false;
    for (int index = 0; index < whole_.inputs + whole_.outputs; ++index) {
        const sylvitek_port &port = whole_.ports[index];
        const int shift = shift_of(port);
        const int64_t step = grid.inner[0].stride[port.slot];
        const int64_t pitch = pitches[port.slot];
        const bool is_vector = port.role == SYLVITEK_VECTOR;
        some_constant |= is_vector && step == 0;
        some_dense |= is_vector && step != 0;
        if (grid.origins.types[port.slot] != port.type ||
            (step != int64_t{1} << shift && (step != 0 || !is_vector)) ||
            !kernel_reaches(piece.area.outer.size(), pitch)) {
            return false;
        }
        piece.panels[index] = {grid.origins.data[port.slot] + (piece.area.inner.begin * step) +
                                   (piece.area.outer.begin * pitch),
                               pitch >> shift};
        for (int input = 0; input < whole_.inputs && index >= whole_.inputs && !has_one_output;
             ++input) {
            if (piece.panels[input].data == piece.panels[index].data) {
                return false;
            }
        }
    }
    piece.vectors_constant = some_constant;
    piece.is_staged = false;
    return !(some_constant && some_dense);
}

void RowPipeline::run_fused(const Piece &piece, FunctionRef<void(IndexRange)> redo) const {
    const IndexRange rows = rows_of(piece);
    const int ports = whole_.inputs + whole_.outputs;
    char *const doubts = planes_.data();
    std::memset(doubts, 0, rows.size());
    Invocation invocation(whole_, &site_.scalars, site_.hints);
    invocation.arguments.streams &= !piece.is_staged && suits_streaming(rows_.length());
    bind(invocation, whole_, ports, piece, {0, rows_.length()});
    invocation.set_port(ports, {doubts, 0}, rows_.length(), rows.size());
    invocation.run(site_.call, *fused_);
    if (std::memchr(doubts, 1, rows.size()) == nullptr) {
        return;
    }
    // The other rows are copied back first, as doing some again uses the same copies.
    piece.is_abandoned = true;
    for (const char mark : {'\0', '\1'}) {
        char *const end = doubts + rows.size();
        for (char *first = doubts, *last = nullptr; (first = std::find(first, end, mark)) != end;
             first = last) {
            last = std::find(first, end, 1 - mark);
            const IndexRange alike = {rows.begin + (first - doubts), rows.begin + (last - doubts)};
            if (mark == 1) {
                redo(alike);
            } else if (piece.is_staged) {
                (*piece.copy_back)(alike);
            }
        }
    }
}

bool RowPipeline::run_stages(const Piece &piece) {
    const int64_t rows = rows_of(piece).size();
    for (int index = 0; index < program_.stage_count; ++index) {
        const sylvitek_stage &stage = program_.stages[index];
        if (stage.kind == SYLVITEK_CHECK_VECTORS) {
            const sylvitek_port &found = stage.ports[stage.inputs];
            std::memset(plane(found.slot), 0, rows << shift_of(found));
        } else if (stage.kind == SYLVITEK_REDUCE) {
            reduce(stage, piece);
        } else if (stage.kind == SYLVITEK_ROW_VALUES) {
            Invocation invocation(stage, &site_.scalars, {});
            for (int port = 0; port < stage.inputs + stage.outputs; ++port) {
                invocation.set_port(port, {plane(stage.ports[port].slot), 0}, rows, 1);
            }
            invocation.run(site_.call, *stage.map);
        } else if (stage.kind == SYLVITEK_ELEMENTS) {
            if (program_.doubt != 0 && std::memchr(plane(program_.doubt), 1, rows) != nullptr) {
                return false;
            }
            write(stage, piece);
        }
    }
    return true;
}

// The first `ports` of a stage, on these elements of the piece's rows.
void RowPipeline::bind(Invocation &invocation, const sylvitek_stage &stage, int ports,
                       const Piece &piece, IndexRange elements) const {
    const bool are_columns = rows_.are_columns();
    const IndexRange rows = {0, rows_of(piece).size()};
    const IndexRange inner = are_columns ? rows : elements;
    const IndexRange outer = are_columns ? elements : rows;
    invocation.arguments.vectors_constant = piece.vectors_constant;
    invocation.arguments.rows_constant = !are_columns;
    for (int index = 0; index < ports; ++index) {
        const sylvitek_port &port = stage.ports[index];
        Panel panel;
        if (port.slot >= SYLVITEK_FIRST_PLANE) {
            panel = {plane(port.slot), are_columns ? 0 : 1};
        } else {
            panel = piece.panels[places_[port.slot]];
            const bool is_constant = port.role == SYLVITEK_VECTOR && piece.vectors_constant;
            panel.data += ((outer.begin * panel.pitch) + (is_constant ? 0 : inner.begin)) *
                          kDtypes[port.type].size;
        }
        invocation.set_port(index, panel, inner.size(), outer.size());
    }
}

void RowPipeline::reduce(const sylvitek_stage &stage, const Piece &piece) {
    const sylvitek_port *outputs = stage.ports + stage.inputs;
    const int64_t rows = rows_of(piece).size();
    const int64_t length = rows_.length();
    const int64_t parts = ceil_div(length, kPartTerms);
    const int64_t part_bytes = rows << shift_of(outputs[0]);
    char *room = parts > 1 ? parts_.for_bytes(stage.outputs * parts * part_bytes) : nullptr;
    Invocation invocation(stage, &site_.scalars, site_.hints);
    for (int64_t part = 0; part < parts; ++part) {
        bind(invocation, stage, stage.inputs, piece,
             {part * kPartTerms, std::min((part + 1) * kPartTerms, length)});
        for (int output = 0; output < stage.outputs; ++output) {
            char *into = parts > 1 ? room + (((output * parts) + part) * part_bytes)
                                   : plane(outputs[output].slot);
            invocation.set_port(stage.inputs + output, {into, 0}, rows, 1);
        }
        invocation.run(site_.call, rows_.kernel_of(stage));
    }
    for (int output = 0; output < stage.outputs && parts > 1; ++output) {
        join_parts_of_rows(outputs[output], room + (output * parts * part_bytes), parts, rows,
                           plane(outputs[output].slot));
    }
}

// As in map_area, long rows that all start at one place in a cache line do their heads apart.
void RowPipeline::write(const sylvitek_stage &stage, const Piece &piece) const {
    const sylvitek_port &out = stage.ports[stage.inputs];
    const Panel &panel = piece.panels[places_[out.slot]];
    const int64_t length = rows_.length();
    Invocation invocation(stage, &site_.scalars, site_.hints);
    invocation.arguments.streams &= !piece.is_staged && suits_streaming(piece.area.inner.size());
    const auto write_part = [&](IndexRange elements) {
        bind(invocation, stage, stage.inputs + stage.outputs, piece, elements);
        invocation.run(site_.call, *stage.map);
    };
    int64_t head = 0;
    if (!rows_.are_columns() && repays_aligning(length, invocation.arguments.streams) &&
        (piece.area.outer.size() == 1 || panel.pitch * kDtypes[out.type].size % kCacheLine == 0)) {
        head = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(panel.data) % kCacheLine) >>
               shift_of(out);
    }
    if (head != 0) {
        write_part({0, head});
    }
    write_part({head, length});
}

}  // namespace sylvite::internal
