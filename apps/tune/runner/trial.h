// Times a challenger against an incumbent in interleaved rounds.
#pragma once

#include <functional>
#include <vector>

#include "rig.h"

namespace sylvite::tune {

using Calls = std::function<void(int count)>;

// Two ways to do one piece of work.
struct Match {
    Calls incumbent;
    Calls challenger;
};

struct Timing {
    double incumbent_ns;
    double ratio;  // The challenger's time over the incumbent's: the median of the rounds.
};

struct Verdict {
    std::vector<Timing> timings;  // One for each match.
    bool faster;
};

Verdict time_matches(Rig &rig, const std::vector<Match> &matches);

}  // namespace sylvite::tune
