#include "families/staging.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/blocks.h"
#include "core/packing.h"

namespace sylvite::internal {
namespace {

// A few copies of this many elements fit the L1 cache.
constexpr int64_t kStagedElements = 2048;
// Of a copy that transposes: whole cache lines on both sides.
constexpr int64_t kTransposedWidth = 64;
constexpr int64_t kFewestColumns = 16;

// The loops as one operand sees them: often it can merge what the others cannot.
struct Strand {
    int64_t extent, stride;
};
using Strands = FixedVector<Strand, SYLVITE_MAX_RANK + 3>;

Strands strands_of(const Loops &loops, int column) {
    Strands strands;
    for (const Loop &loop : loops) {
        if (!strands.empty() &&
            strands.back().extent * strands.back().stride == loop.stride[column]) {
            strands.back().extent *= loop.extent;
        } else {
            strands.push_back({loop.extent, loop.stride[column]});
        }
    }
    while (strands.size() < 2) {
        strands.push_back({1, 0});
    }
    return strands;
}

int64_t offset_at(const Strands &strands, int64_t index) {
    int64_t offset = 0;
    for (int level = 0; index != 0; ++level) {
        offset += index % strands[level].extent * strands[level].stride;
        index /= strands[level].extent;
    }
    return offset;
}

// Where a range starts, and whether one stride then leads through all of it.
struct Line {
    int64_t offset, stride;
    bool is_straight;
};

[[gnu::noinline]] Line line_through_several(const Loops &loops, int column, IndexRange range) {
    const Strands strands = strands_of(loops, column);
    return {offset_at(strands, range.begin), strands[0].stride,
            (range.begin % strands[0].extent) + range.size() <= strands[0].extent};
}

Line line_of(const Loops &loops, int column, IndexRange range) {
    if (loops.size() > 1) {
        return line_through_several(loops, column, range);
    }
    const int64_t stride = loops.empty() ? 0 : loops[0].stride[column];
    return {range.begin * stride, stride, true};
}

// A port's elements in an area, in bytes.
struct Spot {
    Lattice lattice;
    uint8_t type;
    bool straight_along, straight_across;
    bool is_constant;  // The kernel is given one value a row.
    bool is_staged;
};
using Spots = std::array<Spot, SYLVITEK_MOST_PORTS>;

// Copies between an operand's elements in an area and dense rows.
void transfer(const Grid &grid, int operand, const Area &area, Lattice dense, bool to_dense) {
    const Strands along = strands_of(grid.inner, operand);
    const Strands across = strands_of(grid.outer, operand);
    const auto copy = [&](Lattice own, Lattice packed, int64_t width, int64_t rows) {
        copy_lattice(to_dense ? packed : own, to_dense ? own : packed, width, rows,
                     static_cast<int>(dense.step));
    };
    for (int64_t y = area.outer.begin, rows = 0; y < area.outer.end; y += rows) {
        rows = std::min(area.outer.end - y, across[0].extent - (y % across[0].extent));
        for (int64_t x = area.inner.begin, count = 0; x < area.inner.end; x += count) {
            const int64_t length = along[0].extent;
            const int64_t runs = x % length != 0
                                     ? 0
                                     : std::min((area.inner.end - x) / length,
                                                along[1].extent - (x / length % along[1].extent));
            char *own = grid.origins.data[operand] + offset_at(along, x) + offset_at(across, y);
            char *packed = dense.data + ((x - area.inner.begin) * dense.step) +
                           ((y - area.outer.begin) * dense.pitch);
            if (runs <= rows) {
                count = std::min(area.inner.end - x, length - (x % length));
                copy({own, along[0].stride, across[0].stride}, {packed, dense.step, dense.pitch},
                     count, rows);
                continue;
            }
            count = runs * length;
            for (int64_t row = 0; row < rows; ++row) {
                copy({own + (row * across[0].stride), along[0].stride, along[1].stride},
                     {packed + (row * dense.pitch), dense.step, length * dense.step}, length, runs);
            }
        }
    }
}

class Stager {
public:
    Stager(const Staging &staging, const Area &area) : s_(staging) { piece_.area = area; }

    // False if some port must be staged.
    bool locate() {
        const bool constants = s_.takes_constants;
        piece_.vectors_constant = constants;
        piece_.rows_constant =
            s_.whole == Staging::kInner || (constants && s_.whole == Staging::kNeither);
        for (int port = 0; port < s_.inputs + s_.outputs; ++port) {
            spots_[port] = spot_of(s_.ports[port]);
            const bool varies = !spots_[port].straight_along || spots_[port].lattice.step != 0;
            piece_.vectors_constant &= !varies || s_.ports[port].role != SYLVITEK_VECTOR;
            piece_.rows_constant &= !varies || s_.ports[port].role != SYLVITEK_ROW;
        }
        bool all_in_place = true;
        for (int port = 0; port < s_.inputs + s_.outputs; ++port) {
            Spot &spot = spots_[port];
            const int role = s_.ports[port].role;
            spot.is_constant = role == SYLVITEK_VECTOR
                                   ? piece_.vectors_constant
                                   : role == SYLVITEK_ROW && piece_.rows_constant;
            spot.is_staged = spot.type != s_.ports[port].type || !is_dense(spot) ||
                             (!s_.may_overwrite && is_overwritten(port));
            piece_.panels[port] = panel_of(spot);
            all_in_place &= !spot.is_staged;
        }
        piece_.is_staged = !all_in_place;
        return all_in_place;
    }

    // Whether some staged port lies closer across its rows than along them.
    [[nodiscard]] bool transposes() const {
        return std::any_of(spots_.begin(), spots_.begin() + s_.inputs + s_.outputs,
                           [](const Spot &spot) {
                               return spot.is_staged && spot.lattice.pitch != 0 &&
                                      std::abs(spot.lattice.pitch) < std::abs(spot.lattice.step);
                           });
    }

    const Piece &piece() {
        const Line along = line_of(s_.grid.inner, kCounter, piece_.area.inner);
        const Line across = line_of(s_.grid.outer, kCounter, piece_.area.outer);
        piece_.counter = s_.grid.origins.counter + along.offset + across.offset;
        piece_.counter_step = along.stride;
        piece_.counter_pitch = across.stride;
        return piece_;
    }

    void run_staged(FunctionRef<void(const Piece &)> visit) {
        const int ports = s_.inputs + s_.outputs;
        for (int port = 0; port < ports; ++port) {
            if (spots_[port].is_staged) {
                piece_.panels[port] =
                    port < s_.inputs ? gathered(port) : room_for(port, area_of(port));
            }
        }
        visit(piece());
        for (int port = s_.inputs; port < ports; ++port) {
            if (spots_[port].is_staged) {
                move(port, area_of(port), piece_.panels[port], false);
            }
        }
    }

private:
    [[nodiscard]] Spot spot_of(const sylvitek_port &port) const {
        const Area &area = piece_.area;
        const bool is_plane = port.slot >= SYLVITEK_FIRST_PLANE;
        const int size = dtype_info(port.type).size;
        if (is_plane && port.slot == s_.planes.flag_slot) {
            return {{s_.planes.flag, size, 0}, port.type, true, true, false, false};
        }
        if (is_plane && s_.planes.indexing == Planes::kOneEntry) {
            const Lattice entry = {s_.planes.at(port.slot, 0, size), 0, 0};
            return {entry, port.type, true, true, false, false};
        }
        if (is_plane && s_.planes.indexing != Planes::kByCounter) {
            const bool along = s_.planes.indexing == Planes::kByInner;
            char *data = s_.planes.at(port.slot, (along ? area.inner : area.outer).begin, size);
            return {
                {data, along ? size : 0, along ? 0 : size}, port.type, true, true, false, false};
        }
        const int column = is_plane ? kCounter : port.slot;
        const Line along = line_of(s_.grid.inner, column, area.inner);
        const Line across = line_of(s_.grid.outer, column, area.outer);
        const int64_t offset = along.offset + across.offset;
        if (is_plane) {
            return {
                {s_.planes.at(port.slot, offset, size), along.stride * size, across.stride * size},
                port.type,
                true,
                true,
                false,
                false};
        }
        return {{s_.grid.origins.data[column] + offset, along.stride, across.stride},
                s_.grid.origins.types[column],
                along.is_straight,
                across.is_straight,
                false,
                false};
    }

    // Whether a kernel for its own type could take it where it is.
    [[nodiscard]] bool is_dense(const Spot &spot) const {
        const int64_t width = piece_.area.inner.size();
        const int size = dtype_info(spot.type).size;
        return spot.straight_along && spot.straight_across &&
               (spot.is_constant || spot.lattice.step == size || width == 1) &&
               kernel_reaches(width, size) &&
               kernel_reaches(piece_.area.outer.size(), spot.lattice.pitch);
    }

    [[nodiscard]] bool is_overwritten(int port) const {
        const auto *outputs = spots_.begin() + s_.inputs;
        return port < s_.inputs && std::any_of(
                                       outputs, outputs + s_.outputs,
                                       [&](const Spot &output) {
                                           return output.lattice.data == spots_[port].lattice.data;
                                       });
    }

    // Rows of pairs are short, so no piece starts within one.
    [[nodiscard]] Area area_of(int port) const {
        Area area = piece_.area;
        area.inner.end >>= s_.ports[port].in_pairs;
        return area;
    }

    static Panel panel_of(const Spot &spot) {
        return {spot.lattice.data, spot.lattice.pitch >> __builtin_ctz(dtype_info(spot.type).size)};
    }

    Panel room_for(int port, const Area &area) {
        Workspace::Copy &copy = s_.workspace.copy(port);
        copy.filled_from = nullptr;
        const int64_t count = area.inner.size() * area.outer.size();
        return {copy.room.for_bytes(count * dtype_info(s_.ports[port].type).size),
                area.inner.size()};
    }

    // What repeats along a direction is copied once.
    Panel gathered(int port) {
        const Spot &spot = spots_[port];
        Area area = area_of(port);
        const bool one_row = spot.straight_across && spot.lattice.pitch == 0;
        area.inner.end = spot.is_constant ? area.inner.begin + 1 : area.inner.end;
        area.outer.end = one_row ? area.outer.begin + 1 : area.outer.end;
        Workspace::Copy &copy = s_.workspace.copy(port);
        const bool is_single = one_row && spot.straight_along && spot.lattice.step == 0 &&
                               s_.ports[port].slot < SYLVITEK_FIRST_PLANE;
        if (is_single && copy.filled_from == spot.lattice.data &&
            copy.filled >= area.inner.size() && copy.type == s_.ports[port].type) {
            return {copy.room.for_bytes(0), 0};
        }
        const Panel panel = room_for(port, area);
        move(port, area, panel, true);
        copy.filled_from = is_single ? spot.lattice.data : nullptr;
        copy.filled = area.inner.size();
        copy.type = s_.ports[port].type;
        return {panel.data, one_row ? 0 : panel.pitch};
    }

    // Between a port's own elements and a panel of the kernel's type.
    void move(int port, const Area &area, Panel panel, bool to_panel) {
        const Spot &spot = spots_[port];
        const int64_t width = area.inner.size();
        const int64_t height = area.outer.size();
        const int size = dtype_info(spot.type).size;
        const uint8_t type = s_.ports[port].type;
        const bool converts = spot.type != type;
        const bool packs = !converts || !is_dense(spot);
        Panel own = !converts ? panel : panel_of(spot);
        if (converts && packs) {
            own = {s_.workspace.copy(SYLVITEK_MOST_PORTS).room.for_bytes(width * height * size),
                   width};
        }
        const Lattice dense = {own.data, size, width * size};
        if (converts && !to_panel) {
            convert_panel(s_.call, own, spot.type, panel, type, width, height);
        }
        if (packs && spot.straight_along && spot.straight_across) {
            copy_lattice(to_panel ? dense : spot.lattice, to_panel ? spot.lattice : dense, width,
                         height, size);
        } else if (packs) {
            transfer(s_.grid, s_.ports[port].slot, area, dense, to_panel);
        }
        if (converts && to_panel) {
            convert_panel(s_.call, panel, type, own, spot.type, width, height);
        }
    }

    const Staging &s_;
    Piece piece_;
    Spots spots_;
};

}  // namespace

void Staging::run(const Area &area, FunctionRef<void(const Piece &)> visit) const {
    Stager stager(*this, area);
    if (stager.locate()) {
        return visit(stager.piece());
    }
    int64_t width = area.inner.size();
    int64_t height = area.outer.size();
    if (whole == kOuter) {
        width = std::min(width, round_up(ceil_div(kStagedElements, height), kFewestColumns));
    } else {
        if (whole == kNeither) {
            const bool is_square = stager.transposes();
            width = std::min(width, is_square ? std::max(kTransposedWidth, kStagedElements / height)
                                              : kStagedElements);
        }
        const int64_t fewest = whole == kInner && stager.transposes() ? kFewestColumns : 1;
        height = std::min(height, std::max(kStagedElements / width, fewest));
    }
    if (width == area.inner.size() && height == area.outer.size()) {
        return stager.run_staged(visit);
    }
    for (int64_t y = area.outer.begin; y < area.outer.end; y += height) {
        for (int64_t x = area.inner.begin; x < area.inner.end; x += width) {
            run({{x, std::min(x + width, area.inner.end)},
                 {y, std::min(y + height, area.outer.end)}},
                visit);
        }
    }
}

}  // namespace sylvite::internal
