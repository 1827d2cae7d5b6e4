#include "trial.h"

#include <sys/time.h>

#include <algorithm>
#include <cmath>
#include <ctime>

namespace sylvite::tune {
namespace {

// Equal code wins 13 of 15 rounds in one trial of 270, and the tuner asks for three such trials.
constexpr int kRounds = 15;
constexpr int kLeastWins = 13;
constexpr double kLeastGain = 0.98;
// No workload may pay more than this for the others' gain.
constexpr double kMostLoss = 1.03;
constexpr double kBatchSeconds = 300e-6;
// A challenger this much slower in each of the first rounds gets no more.
constexpr int kFirstRounds = 3;
constexpr double kHopeless = 1.5;

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

struct Contest {
    explicit Contest(const Match &pair) : match(pair) {
        while (seconds_of([&] { match.incumbent(calls); }) < kBatchSeconds) {
            calls *= 2;
        }
    }

    // The order ABBA cancels a steady drift, and rounds alternate who is A.
    double play_round(bool incumbent_first) {
        double incumbent = 0;
        double challenger = 0;
        for (const bool outer : {true, false, false, true}) {
            const bool is_incumbent = outer == incumbent_first;
            (is_incumbent ? incumbent : challenger) +=
                seconds_of([&] { (is_incumbent ? match.incumbent : match.challenger)(calls); });
        }
        incumbent_ns.push_back(incumbent / (2 * calls) * 1e9);
        return ratios.emplace_back(challenger / incumbent);
    }

    const Match &match;
    int calls = 1;
    std::vector<double> incumbent_ns;
    std::vector<double> ratios;
};

}  // namespace

Verdict time_matches(const std::vector<Match> &matches) {
    std::vector<Contest> contests(matches.begin(), matches.end());
    std::vector<double> overall;
    while (overall.size() < kRounds) {
        double log_sum = 0;
        for (Contest &contest : contests) {
            log_sum += std::log(contest.play_round(overall.size() % 2 == 0));
        }
        overall.push_back(std::exp(log_sum / static_cast<double>(contests.size())));
        if (overall.size() == kFirstRounds &&
            *std::min_element(overall.begin(), overall.end()) > kHopeless) {
            break;
        }
    }
    const auto wins = std::count_if(overall.begin(), overall.end(), [](double r) { return r < 1; });
    Verdict verdict{{}, wins >= kLeastWins && median(overall) < kLeastGain};
    for (const Contest &contest : contests) {
        verdict.timings.push_back({median(contest.incumbent_ns), median(contest.ratios)});
        verdict.faster = verdict.faster && verdict.timings.back().ratio < kMostLoss;
    }
    return verdict;
}

double seconds_of(const std::function<void()> &work) {
    timespec start{};
    timespec end{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    work();
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return static_cast<double>(end.tv_sec - start.tv_sec) +
           (static_cast<double>(end.tv_nsec - start.tv_nsec) * 1e-9);
}

void allow_seconds(double seconds) {
    itimerval limit{};
    limit.it_value.tv_sec = static_cast<time_t>(std::ceil(seconds));
    setitimer(ITIMER_PROF, &limit, nullptr);
}

}  // namespace sylvite::tune
