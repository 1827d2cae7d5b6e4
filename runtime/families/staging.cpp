#include "families/staging.h"

#include <algorithm>
#include <numeric>

#include "core/arithmetic.h"
#include "core/blocks.h"
#include "move/lattice.h"

namespace sylvite::internal {
namespace {

// A few copies of this many elements fit the L1 cache.
constexpr int64_t kStagedElements = 4096;
// Of a copy that transposes: whole cache lines on both sides.
constexpr int64_t kTransposedWidth = 64;
constexpr int64_t kFewestTransposedRows = 16;
// Whole strips of the kernels for columns, and whole tiles of pow's.
constexpr int64_t kWholeVectors = 64;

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

// Covers a range of indices with boxes. Each adds its loops to a copy of `outer`, whose `from` has
// the strands and whose `to` has them densely, `step` bytes apart.
void for_each_box(const Strands &strands, IndexRange range, int64_t step, const CopyNest &outer,
                  FunctionRef<void(CopyNest &)> visit) {
    for (int64_t at = range.begin, count = 1; at < range.end; at += count) {
        CopyNest box = outer;
        box.to += (at - range.begin) * step;
        count = 1;
        int64_t rest = at;
        bool is_whole = true;
        for (const Strand &strand : strands) {
            const int64_t index = rest % strand.extent;
            rest /= strand.extent;
            box.from += index * strand.stride;
            if (is_whole) {
                const int64_t extent = std::min(strand.extent - index, (range.end - at) / count);
                box.add({extent, step * count, strand.stride});
                count *= extent;
                is_whole = extent == strand.extent;
            }
        }
        visit(box);
    }
}

void reverse_direction(CopyNest &nest) {
    char *const from = nest.to;
    nest.to = const_cast<char *>(nest.from);
    nest.from = from;
    for (CopyLoop &loop : nest.loops) {
        std::swap(loop.to, loop.from);
    }
}

// The pieces' size along a direction of `size` indices: about `most`, and in whole turns of its
// first loops, so that each piece is one box.
int64_t piece_size(const Loops &loops, int64_t size, int64_t most) {
    if (size <= most) {
        return size;
    }
    int64_t turn = 1;
    for (int level = 0; level + 1 < loops.size() && turn * loops[level].extent <= most; ++level) {
        turn *= loops[level].extent;
    }
    const int64_t in_vectors = std::lcm(turn, kWholeVectors);
    return most - (most % (in_vectors <= most ? in_vectors : turn));
}

// Cuts a range that is longer than `size` at the multiples of that.
int64_t piece_end(IndexRange range, int64_t begin, int64_t size) {
    return size == range.size() ? range.end : std::min(begin - (begin % size) + size, range.end);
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
        const auto copy_rows = [&](IndexRange rows) {
            const int64_t skipped = rows.begin - piece_.area.outer.begin;
            for (int port = s_.inputs; port < ports; ++port) {
                if (spots_[port].is_staged) {
                    Panel panel = piece_.panels[port];
                    panel.data += skipped * panel.pitch * dtype_info(s_.ports[port].type).size;
                    Spot spot = spots_[port];
                    spot.lattice.data += skipped * spot.lattice.pitch;
                    move(port, spot, {area_of(port).inner, rows}, panel, false);
                }
            }
        };
        const FunctionRef<void(IndexRange)> copy_back = copy_rows;
        piece_.copy_back = &copy_back;
        visit(piece());
        piece_.copy_back = nullptr;
        if (!piece_.is_abandoned) {
            copy_rows(piece_.area.outer);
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
        move(port, spot, area, panel, true);
        copy.filled_from = is_single ? spot.lattice.data : nullptr;
        copy.filled = area.inner.size();
        copy.type = s_.ports[port].type;
        return {panel.data, one_row ? 0 : panel.pitch};
    }

    // Between a port's own elements and a panel of the kernel's type.
    void move(int port, const Spot &spot, const Area &area, Panel panel, bool to_panel) {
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
        if (packs) {
            pack(port, spot, area, dense, to_panel);
        }
        if (converts && to_panel) {
            convert_panel(s_.call, panel, type, own, spot.type, width, height);
        }
    }

    void pack(int port, const Spot &spot, const Area &area, const Lattice &dense, bool to_dense) {
        const auto copy = [&](CopyNest &nest) {
            if (!to_dense) {
                reverse_direction(nest);
            }
            s_.workspace.copy(port).packer.copy(s_.call, nest);
        };
        CopyNest nest = {{}, dense.data, spot.lattice.data, static_cast<int>(dense.step)};
        if (spot.straight_along && spot.straight_across) {
            nest.add({area.inner.size(), dense.step, spot.lattice.step});
            nest.add({area.outer.size(), dense.pitch, spot.lattice.pitch});
            return copy(nest);
        }
        const int operand = s_.ports[port].slot;
        const Strands along = strands_of(s_.grid.inner, operand);
        nest.from = s_.grid.origins.data[operand];
        for_each_box(
            strands_of(s_.grid.outer, operand), area.outer, dense.pitch, nest,
            [&](CopyNest &rows) { for_each_box(along, area.inner, dense.step, rows, copy); });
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
        const int64_t fewest = height > kStagedElements / 4 ? kWholeVectors / 2 : kWholeVectors;
        width = piece_size(grid.inner, width, round_up(ceil_div(kStagedElements, height), fewest));
    } else {
        if (whole == kNeither) {
            width = piece_size(grid.inner, width,
                               stager.transposes()
                                   ? std::max(kTransposedWidth, kStagedElements / height)
                                   : kStagedElements);
        }
        const int64_t fewest = whole == kInner && stager.transposes() ? kFewestTransposedRows : 1;
        height = piece_size(grid.outer, height, std::max(kStagedElements / width, fewest));
    }
    if (width == area.inner.size() && height == area.outer.size()) {
        return stager.run_staged(visit);
    }
    for (int64_t y = area.outer.begin, bottom = 0; y < area.outer.end; y = bottom) {
        bottom = piece_end(area.outer, y, height);
        for (int64_t x = area.inner.begin, right = 0; x < area.inner.end; x = right) {
            right = piece_end(area.inner, x, width);
            run({{x, right}, {y, bottom}}, visit);
        }
    }
}

}  // namespace sylvite::internal
