#include <HalideRuntime.h>
#include <sys/time.h>
#include <sys/utsname.h>

#include <array>
#include <cmath>
#include <cstring>
#include <ctime>
#include <fstream>

#include "rig.h"

namespace sylvite::tune {
namespace {

class HostMemory final : public Memory {
public:
    explicit HostMemory(int64_t bytes)
        : bytes_(bytes + kCacheLine),
          start_(bytes_.data() + (-reinterpret_cast<uintptr_t>(bytes_.data()) % kCacheLine)) {}

    void write(int64_t offset, const void *data, int64_t size) override {
        std::memcpy(start_ + offset, data, size);
    }
    void read(int64_t offset, void *data, int64_t size) const override {
        std::memcpy(data, start_ + offset, size);
    }
    void place(Tensor &view, int64_t offset) override { view.data = start_ + offset; }

private:
    static constexpr size_t kCacheLine = 64;

    std::vector<char> bytes_;
    char *start_;
};

Context context_for(const std::string &variant, int32_t threads) {
    ContextOptions options;
    options.num_threads = threads;
    for (sylvite_isa isa = SYLVITE_ISA_BASELINE; isa <= SYLVITE_ISA_NEON; ++isa) {
        options.max_isa = variant == sylvite_isa_name(isa) ? isa : options.max_isa;
    }
    Context context(options);
    if (variant != "best" && variant != sylvite_isa_name(get_isa(context))) {
        throw std::runtime_error("this machine cannot run the " + variant + " variant");
    }
    return context;
}

double thread_seconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) * 1e-9);
}

// Some sandboxes count a thread's time in ticks of 10 ms.
bool has_fine_thread_clock() {
    const double start = thread_seconds();
    double now = start;
    while (now == start) {
        now = thread_seconds();
    }
    return now - start < 1e-4;
}

// One thread is timed by its processor time, which other processes disturb less than the clock's.
class CpuRig final : public Rig {
public:
    CpuRig(const std::string &variant, int32_t threads)
        : context_(context_for(variant, threads)), threaded_(threads != 1) {}

    [[nodiscard]] std::string describe() const override {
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
        return sylvite_isa_name(get_isa(context_)) + (" " + processor) + " (model " + model +
               "), " + system.sysname + " " + system.machine;
    }

    [[nodiscard]] sylvite_context *context() const override { return context_; }

    std::unique_ptr<Memory> allocate(int64_t bytes) override {
        return std::make_unique<HostMemory>(bytes);
    }

    double run(const Work &work) override {
        if (!times_thread_) {
            return wall_seconds_of(work);
        }
        const double start = thread_seconds();
        work();
        return thread_seconds() - start;
    }

    [[nodiscard]] double shortest_run() const override { return threaded_ ? 1e-3 : 300e-6; }

    void expect_about(double seconds) override {
        const double limit = seconds == 0 ? 0 : 1 + (1000 * seconds);
        if (threaded_) {
            return allow_wall_seconds(10 * limit);
        }
        itimerval timer{};
        timer.it_value.tv_sec = static_cast<time_t>(std::ceil(limit));
        setitimer(ITIMER_PROF, &timer, nullptr);
    }

    // The kernel comes from generators/fixed.
    Work load_whole(void *library, const std::vector<Tensor> &operands) override {
        auto *const kernel = reinterpret_cast<void (*)(void **)>(symbol_of(library, "whole_argv"));
        for (size_t i = 0; i < operands.size(); ++i) {
            arguments_.at(i) = operands[i].data;
        }
        return [this, kernel] { kernel(arguments_.data()); };
    }

private:
    Context context_;
    bool threaded_;
    bool times_thread_ = !threaded_ && has_fine_thread_clock();
    std::array<void *, 8> arguments_{};
};

}  // namespace

std::unique_ptr<Rig> open_cpu(const std::string &variant, int32_t threads) {
    return std::make_unique<CpuRig>(variant, threads);
}

}  // namespace sylvite::tune
