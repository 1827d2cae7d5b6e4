// Channel shuffle: with the channel axis seen as groups of members, a transposition.
#pragma once

#include <Halide.h>

#include <array>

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
