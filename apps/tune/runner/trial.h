// Times a challenger against an incumbent in interleaved rounds.
#pragma once

#include <functional>
#include <vector>

namespace sylvite::tune {

// Two ways to do one piece of work. Each makes the given number of calls.
struct Match {
    std::function<void(int calls)> incumbent;
    std::function<void(int calls)> challenger;
};

struct Timing {
    double incumbent_ns;
    double ratio;  // The challenger's time over the incumbent's: the median of the rounds.
};

struct Verdict {
    std::vector<Timing> timings;  // One for each match.
    bool faster;
};

Verdict time_matches(const std::vector<Match> &matches);

// The thread's processor time, which other processes disturb less than the clock's.
double seconds_of(const std::function<void()> &work);

// The process dies of SIGPROF once it has computed for this much longer.
void allow_seconds(double seconds);

}  // namespace sylvite::tune
