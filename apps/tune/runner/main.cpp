// One step of tuning, in a process of its own so that a candidate may crash or hang.
//
//   runner machine PLACE KERNELS                          names the processor or the GPU
//   runner operations PLACE KERNELS                       lists them, with family and types
//   runner uses    PLACE KERNELS WORKLOAD                 lists the kernels that the workload calls
//   runner swap    PLACE KERNELS CANDIDATE WORKLOAD...    tries a replacement for some of KERNELS
//   runner verify  PLACE KERNELS CANDIDATE WORKLOAD...    only checks its results
//   runner whole   PLACE KERNELS CANDIDATE WORKLOAD       tries a kernel for the whole workload
//
// rig.h explains PLACE. KERNELS, the incumbent, and CANDIDATE are lists of shared objects, as
// slots.h describes. `swap` and `whole` print one line of JSON.
#include <algorithm>
#include <cstdio>
#include <list>
#include <optional>

#include "slots.h"
#include "trial.h"
#include "workload.h"

namespace sylvite::tune {
namespace {

// The exported script and sylvite_tune/trials.py read these.
enum Exit : uint8_t {
    kPassed = 0,  // If it was timed, it was also faster.
    kNotFaster = 10,
    kWrongResult = 11,
    kUnused = 12,
    kError = 13,
    kUnsupported = 14
};

std::unique_ptr<Rig> open_rig(const std::string &place) {
    const std::vector<std::string> parts = split(place, ':');
    const int32_t number = parts.size() > 1 ? std::stoi(parts[1]) : 1;
    return parts.at(0) == "vulkan" ? open_vulkan(number) : open_cpu(parts[0], number);
}

Calls calls_with(const Replacements &records, const Workload &workload) {
    return [&](int count) {
        install(records);
        for (int i = 0; i < count; ++i) {
            workload.run();
        }
    };
}

// Runs the incumbent and then the challenger, which may hang, and compares what they leave.
Agreement compare(Rig &rig, Workload &workload, const Match &match) {
    const double seconds = workload.keep_result_of([&] { match.incumbent(1); });
    rig.expect_about(std::max(seconds, 1e-9));
    const Agreement agreement = workload.compare_result_of([&] { match.challenger(1); });
    rig.expect_about(0);
    return agreement;
}

Exit report(const Verdict &verdict, Agreement agreement) {
    std::printf(R"({"same_bits": %s, "timings": [)",
                agreement == Agreement::kSameBits ? "true" : "false");
    for (const Timing &timing : verdict.timings) {
        std::printf("%s[%.1f, %.4f]", &timing == verdict.timings.data() ? "" : ", ",
                    timing.incumbent_ns, timing.ratio);
    }
    std::puts("]}");
    return verdict.faster ? kPassed : kNotFaster;
}

class Swap {
public:
    Swap(Rig &rig, const Replacements &incumbent, const std::string &candidate)
        : rig_(rig), incumbent_(incumbent), challenger_(load_candidates(candidate, incumbent)) {}

    Exit try_on(const std::vector<std::string> &descriptions) {
        std::list<Workload> workloads;
        std::vector<Match> matches;
        for (const std::string &text : descriptions) {
            Workload &workload = workloads.emplace_back(Description(text), rig_);
            if (!gives_same_bits(workload)) {
                return kWrongResult;
            }
            matches.push_back(match_on(workload));
        }
        const bool tails_first = !rig_.compiles_each_shape();
        if (tails_first && !has_right_tails(descriptions)) {
            return kWrongResult;
        }
        const Verdict verdict = time_matches(rig_, matches);
        if (!tails_first && verdict.faster && !has_right_tails(descriptions)) {
            return kWrongResult;
        }
        return report(verdict, Agreement::kSameBits);
    }

    Exit verify_on(const std::vector<std::string> &descriptions) {
        rig_.treat_all_as_large();
        bool was_called = false;
        for (const std::string &text : descriptions) {
            Workload workload(Description(text), rig_);
            if (!gives_same_bits(workload)) {
                return kWrongResult;
            }
            was_called = was_called || calls_candidate(workload);
        }
        if (!was_called) {
            return kUnused;
        }
        return has_right_tails(descriptions) ? kPassed : kWrongResult;
    }

private:
    [[nodiscard]] Match match_on(const Workload &workload) const {
        return {calls_with(incumbent_, workload), calls_with(challenger_, workload)};
    }

    bool gives_same_bits(Workload &workload) {
        return compare(rig_, workload, match_on(workload)) == Agreement::kSameBits;
    }

    // A setting is taken to be read.
    bool calls_candidate(const Workload &workload) {
        const std::set<std::string> used =
            symbols_used_by([&] { rig_.run([&] { workload.run(); }); });
        return std::any_of(challenger_.begin(), challenger_.end(), [&](const auto &entry) {
            const auto before = incumbent_.find(entry.first);
            return (before == incumbent_.end() || before->second != entry.second) &&
                   (used.count(entry.first) != 0 || is_setting(entry.first));
        });
    }

    bool has_right_tails(const std::vector<std::string> &descriptions) {
        rig_.treat_all_as_large();
        for (const std::string &text : descriptions) {
            for (const Description &description : Description(text).relatives()) {
                std::optional<Workload> relative;
                try {
                    relative.emplace(description, rig_);
                } catch (const Error &) {
                    continue;  // The operation takes no such shape.
                }
                if (!gives_same_bits(*relative)) {
                    return false;
                }
            }
        }
        return true;
    }

    Rig &rig_;
    const Replacements &incumbent_;
    Replacements challenger_;
};

// A kernel for one shape may order its sums otherwise than the library does.
Exit try_whole(Rig &rig, const Replacements &incumbent, const std::string &candidate,
               const std::string &description) {
    Workload workload(Description(description), rig);
    const Work kernel = rig.load_whole(open_library(candidate), workload.operands());
    const Match match = {calls_with(incumbent, workload), [&](int count) {
                             for (int i = 0; i < count; ++i) {
                                 kernel();
                             }
                         }};
    const Agreement agreement = compare(rig, workload, match);
    return agreement == Agreement::kWrong ? kWrongResult
                                          : report(time_matches(rig, {match}), agreement);
}

void print_kernels_used(Rig &rig, const std::string &description) {
    const Workload workload(Description(description), rig);
    for (const std::string &symbol : symbols_used_by([&] { rig.run([&] { workload.run(); }); })) {
        std::puts(symbol.c_str());
    }
}

void print_operations() {
    for (const sylvitek_operation *operation : all_operations()) {
        const char *const families[] = {"map", "along_axes", "sliding_window", "special"};
        std::printf("%s %s", operation->name,
                    operation->stride_option >= 0 ? "strided_window" : families[operation->family]);
        for (sylvite_dtype type = 1; type < 32; ++type) {
            if (((operation->operands[operation->lead].types >> type) & 1U) != 0) {
                std::printf(" %s", sylvite_dtype_name(type));
            }
        }
        std::puts("");
    }
}

int run(const std::vector<std::string> &words) {
    if (words.size() < 3) {
        throw std::invalid_argument(
            "this program is run by ./dev tune and by the run.sh beside it");
    }
    const std::string &command = words[0];
    const Replacements incumbent = load_candidates(words[2]);
    const std::unique_ptr<Rig> rig = open_rig(words[1]);
    if (command == "machine") {
        std::puts(rig->describe().c_str());
        return 0;
    }
    if (command == "operations") {
        print_operations();
        return 0;
    }
    if (command == "uses") {
        print_kernels_used(*rig, words.at(3));
        return 0;
    }
    const std::string &candidate = words.at(3);
    if (command == "whole") {
        return try_whole(*rig, incumbent, candidate, words.at(4));
    }
    Swap swap(*rig, incumbent, candidate);
    const std::vector<std::string> workloads(words.begin() + 4, words.end());
    return command == "verify" ? swap.verify_on(workloads) : swap.try_on(workloads);
}

}  // namespace
}  // namespace sylvite::tune

int main(int argc, char **argv) try {
    return sylvite::tune::run({argv + 1, argv + argc});
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    const auto *refusal = dynamic_cast<const sylvite::Error *>(&error);
    const bool is_unsupported = refusal != nullptr && refusal->status() == SYLVITE_UNSUPPORTED;
    return is_unsupported ? sylvite::tune::kUnsupported : sylvite::tune::kError;
}
