// Channel shuffle: with the channel axis seen as groups of members, a transposition.
#pragma once

#include <Halide.h>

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

}  // namespace sylvite::algorithms
