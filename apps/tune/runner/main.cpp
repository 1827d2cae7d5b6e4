// One step of tuning, in a process of its own so that a candidate may crash or hang.
//
//   runner machine ISA                                  names the processor, if it has ISA
//   runner uses    ISA KERNELS WORKLOAD                 lists the kernels that the workload calls
//   runner swap    ISA KERNELS CANDIDATE WORKLOAD...    tries a replacement for some of KERNELS
//   runner whole   ISA KERNELS CANDIDATE WORKLOAD       tries a kernel for the whole workload
//
// KERNELS is a list of shared objects separated by colons, in which later ones win. The last two
// commands print one line of JSON.
#include <HalideRuntime.h>
#include <dlfcn.h>
#include <sys/utsname.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <list>
#include <string_view>

#include "slots.h"
#include "trial.h"
#include "workload.h"

namespace sylvite::tune {
namespace {

// The exported script and sylvite_tune/trials.py read these.
enum Exit : uint8_t {
    kFaster = 0,
    kNotFaster = 10,
    kDifferentBits = 11,
    kUnused = 12,
    kError = 13
};

using Functions = std::vector<void *>;  // One for each slot.

void *open_library(const std::string &path) {
    void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        throw std::runtime_error(dlerror());
    }
    return library;
}

Functions load_kernels(const std::string &paths, Functions functions = Functions(slots.size())) {
    for (const std::string &path : split(paths, ':')) {
        void *library = open_library(path);
        for (size_t i = 0; i < slots.size(); ++i) {
            void *found = dlsym(library, slots[i].symbol);
            functions[i] = found != nullptr ? found : functions[i];
        }
    }
    return functions;
}

void install(const Functions &functions) {
    for (size_t i = 0; i < slots.size(); ++i) {
        slots[i].function = functions[i];
    }
}

std::function<void(int)> calls_with(const Functions &functions, const Workload &workload) {
    return [&](int calls) {
        install(functions);
        for (int i = 0; i < calls; ++i) {
            workload.run();
        }
    };
}

Context one_thread_on(const std::string &name) {
    ContextOptions options;
    options.num_threads = 1;
    for (sylvite_isa isa = SYLVITE_ISA_BASELINE; isa <= SYLVITE_ISA_NEON; ++isa) {
        options.max_isa = name == sylvite_isa_name(isa) ? isa : options.max_isa;
    }
    Context context(options);
    if (name != "best" && name != sylvite_isa_name(get_isa(context))) {
        throw std::runtime_error("this machine cannot run the " + name + " variant");
    }
    return context;
}

void print_machine(sylvite_context *context) {
    std::string processor = "unnamed processor";
    std::ifstream cpuinfo("/proc/cpuinfo");
    std::string model = "unknown";
    for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
        const std::string key = line.substr(0, line.find('\t'));
        const std::string value = line.substr(std::min(line.find(": "), line.size() - 2) + 2);
        processor = key == "model name" ? value : processor;
        model = key == "model" || key == "CPU part" ? value : model;
    }
    utsname system{};
    uname(&system);
    std::printf("%s %s (model %s), %s %s\n", sylvite_isa_name(get_isa(context)), processor.c_str(),
                model.c_str(), system.sysname, system.machine);
}

// A challenger that takes a thousand times as long as this work has hung.
template <class Work> void limit_time_by(const Work &work) {
    allow_seconds(0);
    allow_seconds(1 + (1000 * seconds_of(work)));
}

Exit report(const Verdict &verdict, const std::string &more_fields = "") {
    std::printf("{%s\"timings\": [", more_fields.c_str());
    for (const Timing &timing : verdict.timings) {
        std::printf("%s[%.1f, %.4f]", &timing == verdict.timings.data() ? "" : ", ",
                    timing.incumbent_ns, timing.ratio);
    }
    std::puts("]}");
    return verdict.faster ? kFaster : kNotFaster;
}

Exit try_swap(sylvite_context *context, const Functions &incumbent, const std::string &candidate,
              const std::vector<std::string> &descriptions) {
    const Functions challenger = load_kernels(candidate, incumbent);
    const auto gives_same_bits = [&](Workload &workload) {
        std::vector<uint8_t> expected;
        limit_time_by(
            [&] { expected = workload.result_of([&] { calls_with(incumbent, workload)(1); }); });
        return expected == workload.result_of([&] { calls_with(challenger, workload)(1); });
    };
    std::list<Workload> workloads;
    std::vector<Match> matches;
    for (const std::string &text : descriptions) {
        allow_seconds(0);
        Workload &workload = workloads.emplace_back(Description(text), context);
        if (!gives_same_bits(workload)) {
            return kDifferentBits;
        }
        matches.push_back({calls_with(incumbent, workload), calls_with(challenger, workload)});
    }
    bool used = false;
    for (size_t i = 0; i < slots.size(); ++i) {
        used = used || (slots[i].used && incumbent[i] != challenger[i]);
    }
    if (!used) {
        return kUnused;
    }
    for (const std::string &text : descriptions) {
        for (const Description &description : Description(text).relatives()) {
            Workload relative(description, context);
            if (!gives_same_bits(relative)) {
                return kDifferentBits;
            }
        }
    }
    allow_seconds(0);
    return report(time_matches(matches));
}

// The candidate comes from generators/register/fixed.cpp. Its sums may be ordered otherwise than
// the library's, so it reports a digest by which candidates are compared with one another.
Exit try_whole(sylvite_context *context, const Functions &incumbent, const std::string &candidate,
               const std::string &description) {
    auto *const kernel =
        reinterpret_cast<int (*)(void **)>(dlsym(open_library(candidate), "whole_argv"));
    if (kernel == nullptr) {
        throw std::runtime_error(dlerror());
    }
    Workload workload(Description(description), context);
    std::array<halide_dimension_t, 4> unread_axes{};
    std::array<halide_buffer_t, 3> buffers{};
    std::array<void *, 3> arguments{};
    for (size_t i = 0; i < workload.operands().size(); ++i) {
        buffers.at(i).host = static_cast<uint8_t *>(workload.operands()[i]);
        buffers[i].dim = unread_axes.data();
        arguments[i] = &buffers[i];
    }
    const Match match = {calls_with(incumbent, workload), [&](int calls) {
                             for (int i = 0; i < calls; ++i) {
                                 kernel(arguments.data());
                             }
                         }};
    std::vector<uint8_t> expected;
    limit_time_by([&] { expected = workload.result_of([&] { match.incumbent(1); }); });
    const std::vector<uint8_t> result = workload.result_of([&] { match.challenger(1); });
    allow_seconds(0);
    const size_t digest = std::hash<std::string_view>()(
        {reinterpret_cast<const char *>(result.data()), result.size()});
    return report(time_matches({match}),
                  "\"digest\": " + std::to_string(digest) +
                      ", \"as_library\": " + (result == expected ? "true, " : "false, "));
}

int run(const std::vector<std::string> &words) {
    const std::string command = words.empty() ? "" : words[0];
    if (command == "machine" && words.size() == 2) {
        print_machine(one_thread_on(words[1]));
        return 0;
    }
    if (command == "uses" && words.size() == 4) {
        const Context context = one_thread_on(words[1]);
        install(load_kernels(words[2]));
        Workload(Description(words[3]), context).run();
        for (const Slot &slot : slots) {
            if (slot.used) {
                std::puts(slot.symbol);
            }
        }
        return 0;
    }
    if (command == "swap" && words.size() >= 5) {
        return try_swap(one_thread_on(words[1]), load_kernels(words[2]), words[3],
                        {words.begin() + 4, words.end()});
    }
    if (command == "whole" && words.size() == 5) {
        return try_whole(one_thread_on(words[1]), load_kernels(words[2]), words[3], words[4]);
    }
    throw std::invalid_argument("this program is run by ./dev tune and by the run.sh beside it");
}

}  // namespace
}  // namespace sylvite::tune

int main(int argc, char **argv) try {
    return sylvite::tune::run({argv + 1, argv + argc});
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return sylvite::tune::kError;
}
