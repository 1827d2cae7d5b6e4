// Channel shuffle: with the channel axis seen as groups of members, a transposition.
#pragma once

#include <Halide.h>

#include <array>
#include <vector>

#include "generators/math/look_up.h"

namespace sylvite::algorithms {

struct Shuffle {
    Halide::Func source;  // x(run, member, group, outer)
    Halide::Func out;     // out(run, group, member, outer)
    Halide::Var run{"run"}, group{"group"}, member{"member"}, outer{"outer"};
};

// `run` covers what lies inside the channel axis and `outer` what lies outside. Backward is the
// same with the extents of `group` and `member` exchanged.
inline Shuffle shuffle(const Halide::Func &x) {
    Shuffle s{Halide::Func("source"), Halide::Func("shuffled")};
    s.source(s.run, s.member, s.group, s.outer) = x(s.run, s.member, s.group, s.outer);
    s.out(s.run, s.group, s.member, s.outer) = s.source(s.run, s.member, s.group, s.outer);
    return s;
}

struct ShuffleInSquares {
    Shuffle whole;
    std::vector<int> sides;             // Largest first.
    std::vector<Halide::Func> squares;  // Each is x again, for a schedule to hold in registers.
    std::vector<Halide::Expr> fits;
};

// The same, read through the first of `sides` that both extents fill. The last always must.
inline ShuffleInSquares shuffle_in_squares(const Halide::ImageParam &x,
                                           const std::vector<int> &sides) {
    ShuffleInSquares s{{Halide::Func("source"), Halide::Func("shuffled")}, sides, {}, {}};
    const Shuffle &w = s.whole;
    const std::vector<Halide::Var> at = {w.run, w.member, w.group, w.outer};
    for (const int side : sides) {
        s.squares.emplace_back("square")(at) = x(at);
        s.fits.push_back(x.dim(1).extent() >= side && x.dim(2).extent() >= side);
    }
    Halide::Expr value = s.squares.back()(at);
    for (size_t i = sides.size() - 1; i-- > 0;) {
        value = select(s.fits[i], s.squares[i](at), value);
    }
    w.out(w.run, w.group, w.member, w.outer) = value;
    return s;
}

struct ShuffleInLines {
    Halide::Func out;
    Halide::RDom piece;  // (byte, line)
};

// The same for runs of at least `width` bytes, cut where the output's address is a multiple of
// `width` or of a cache line. `phase` is that address at the origin. The first and last piece of a
// run are moved inwards.
inline ShuffleInLines shuffle_in_lines(const Halide::ImageParam &x, const Halide::Expr &phase,
                                       int width) {
    const Shuffle s;
    Halide::Func out("shuffled");
    out(s.run, s.group, s.member, s.outer) = Halide::undef<uint8_t>();
    const Halide::OutputImageParam to = out.output_buffer();
    const Halide::Expr length = x.dim(0).extent();
    const int line = std::min(width, 64);
    const Halide::RDom piece(0, width, 0, (length + line + width - 2) / width);
    const Halide::Expr before = (phase + s.group * to.dim(1).stride() +
                                 s.member * to.dim(2).stride() + s.outer * to.dim(3).stride()) &
                                (line - 1);
    const Halide::Expr byte = clamp(piece.y * width - before, 0, length - width) + piece.x;
    out(byte, s.group, s.member, s.outer) = x(byte, s.member, s.group, s.outer);
    return {out, piece};
}

struct ShuffleByTable {
    struct Form {
        Halide::Func gathered;  // gathered(lane, a, b, outer)
        Halide::Func permuted;  // Likewise.
        Halide::RDom place;     // (lane, a, b)
    };
    Halide::Func out;
    std::vector<Form> forms;  // One for each update of `out`.
};

// Any pattern that repeats, a vector of `lanes` at a time; runtime/move/table.h describes the
// table. Lane i of a register is loaded from x(offsets(w) + i, ...) with w = table(i, 0), and
// out(i, ...) is lane table(i, 1) of that, if table(i, 2). Nothing else is read or written. A
// vector covers `steps` of the next two axes, and the last one along each is moved inwards.
// `windows` is one of `window_counts`.
inline ShuffleByTable shuffle_by_table(const Halide::Target &target, const Halide::ImageParam &x,
                                       const Halide::Func &table, const Halide::Func &offsets,
                                       const Halide::Expr &windows,
                                       const std::array<Halide::Expr, 2> &steps,
                                       const std::vector<int> &window_counts, int lanes) {
    using Halide::Expr;
    using Halide::Internal::Call;
    const Halide::Var lane("lane"), a("a"), b("b"), outer("outer");  // NOLINT
    const auto vectors = [&](int axis) {
        return div_round_to_zero(x.dim(axis + 1).extent() + steps[axis] - 1, steps[axis]);
    };
    const auto start = [&](int axis, const Expr &vector) {
        return min(vector * steps[axis], x.dim(axis + 1).extent() - steps[axis]);
    };
    ShuffleByTable s{Halide::Func("shuffled"), {}};
    s.out(lane, a, b, outer) = Halide::undef(x.type());
    for (const int count : window_counts) {
        Expr value = Halide::Internal::make_zero(x.type());
        for (int window = 0; window < count; ++window) {
            const Expr is_wanted = table(lane, 0) == window;
            // Halide wants some bound on an index that comes from memory.
            const Expr offset = unsafe_promise_clamped(offsets(window), -(1 << 29), 1 << 29);
            const Expr loaded =
                Call::make(x.type(), Call::if_then_else,
                           {is_wanted, x(offset + lane, start(0, a), start(1, b), outer)},
                           Call::PureIntrinsic);
            value = select(is_wanted, loaded, value);
        }
        const Halide::Func gathered("gathered");
        gathered(lane, a, b, outer) = value;
        const Halide::Func permuted("permuted");
        const auto row = [&](const Expr &entry) -> Expr { return gathered(entry, a, b, outer); };
        permuted(lane, a, b, outer) = permute(target, row, lanes, table(lane, 1));
        Halide::RDom place(0, lanes, 0, vectors(0), 0, select(windows == count, vectors(1), 0));
        place.where(table(place.x, 2) != 0);
        s.out(place.x, start(0, place.y), start(1, place.z), outer) =
            permuted(place.x, place.y, place.z, outer);
        s.forms.push_back({gathered, permuted, place});
    }
    return s;
}

struct BlockedShuffle {
    int groups;
    int lanes;
    Halide::Func
        mixed;  // mixed(group, member, pixel): `groups` whole blocks, in the output's order.
    Halide::Expr value;  // Of out(lane, block, pixel).
};

// Forward shuffle of a channel-blocked tensor, for `lanes` members of each group.
//
// A group's members start anywhere in one block and go on in the next. In the flat `x`, member m of
// the first pixel is at plan(0, group) + m if m < plan(2, group), and else at plan(1, group) + m.
// Both places are read, so the pixels on either side must exist. Members from `members` on are
// padding, and become zeros.
inline BlockedShuffle blocked_shuffle(const Halide::Func &x, const Halide::Func &plan,
                                      const Halide::Expr &members, int groups, int lanes,
                                      const std::array<Halide::Var, 3> &lane_block_pixel) {
    const auto &[lane, block, pixel] = lane_block_pixel;
    const Halide::Var group("group");
    const Halide::Var member("member");
    const Halide::Func mixed("mixed");
    const auto in_block = [&, at = pixel * lanes + member](int which) {
        // Halide wants some bound on an index that comes from memory.
        return x(clamp(plan(which, group), 0, 1 << 29) + at);
    };
    mixed(group, member, pixel) =
        select(member < members, select(member < plan(2, group), in_block(0), in_block(1)), 0);
    const Halide::Expr channel = block % groups * lanes + lane % lanes;
    return {groups, lanes, mixed, mixed(channel % groups, channel / groups, pixel)};
}

}  // namespace sylvite::algorithms
