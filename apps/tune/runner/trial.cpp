#include "trial.h"

#include <algorithm>
#include <cmath>

namespace sylvite::tune {
namespace {

// Equal code wins 13 of 15 rounds in one trial of 270, and the tuner asks for three such trials.
constexpr int kRounds = 15;
constexpr int kLeastWins = 13;
constexpr double kLeastGain = 0.98;
// For the others' gain a workload may pay half of the largest, within these bounds.
constexpr double kFreeLoss = 0.03;
constexpr double kMostLoss = 0.15;
// A challenger this much slower in each of the first rounds gets no more.
constexpr int kFirstRounds = 3;
constexpr double kHopeless = 1.5;

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

struct Contest {
    Contest(Rig &on, const Match &pair) : rig(on), match(pair) {
        while (rig.run([&] { match.incumbent(calls); }) < rig.shortest_run()) {
            calls *= 2;
        }
    }

    // The order ABBA cancels a steady drift, and rounds alternate who is A. An untimed call first
    // pays for the cold caches and sleeping threads that the other contests leave.
    double play_round(bool incumbent_first) {
        rig.run([&] { (incumbent_first ? match.challenger : match.incumbent)(1); });
        double incumbent = 0;
        double challenger = 0;
        for (const bool outer : {true, false, false, true}) {
            const bool is_incumbent = outer == incumbent_first;
            (is_incumbent ? incumbent : challenger) +=
                rig.run([&] { (is_incumbent ? match.incumbent : match.challenger)(calls); });
        }
        incumbent_ns.push_back(incumbent / (2 * calls) * 1e9);
        return ratios.emplace_back(challenger / incumbent);
    }

    Rig &rig;
    const Match &match;
    int calls = 1;
    std::vector<double> incumbent_ns;
    std::vector<double> ratios;
};

}  // namespace

Verdict time_matches(Rig &rig, const std::vector<Match> &matches) {
    std::vector<Contest> contests;
    contests.reserve(matches.size());
    for (const Match &match : matches) {
        contests.emplace_back(rig, match);
    }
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
    double least = 1;
    double most = 1;
    for (const Contest &contest : contests) {
        const double ratio = median(contest.ratios);
        verdict.timings.push_back({median(contest.incumbent_ns), ratio});
        least = std::min(least, ratio);
        most = std::max(most, ratio);
    }
    verdict.faster = verdict.faster && most - 1 < std::clamp((1 - least) / 2, kFreeLoss, kMostLoss);
    return verdict;
}

}  // namespace sylvite::tune
