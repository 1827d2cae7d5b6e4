#include "core/cpu_count.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

#include "core/arithmetic.h"

namespace sylvite::internal {
namespace {

// The start of a small system file; empty if it cannot be read.
std::string read_text(const std::string &path) {
    std::array<char, 4096> text{};
    size_t length = 0;
    if (std::FILE *file = std::fopen(path.c_str(), "re")) {
        length = std::fread(text.data(), 1, text.size(), file);
        std::fclose(file);
    }
    return {text.data(), length};
}

// `text` is "QUOTA PERIOD"; a quota of "max" or -1 is no limit.
int quota_in_cpus(const std::string &text) {
    char *rest = nullptr;
    const int64_t quota = std::strtoll(text.c_str(), &rest, 10);
    const int64_t period = std::strtoll(rest, nullptr, 10);
    if (quota <= 0 || period <= 0) {
        return INT_MAX;
    }
    return static_cast<int>(std::min<int64_t>(ceil_div(quota, period), INT_MAX));
}

// Lines of /proc/self/cgroup read "ID:CONTROLLERS:GROUP"; version 2 names no controllers.
[[gnu::cold]] int read_own_cgroup_cpu_limit() {
    const std::string groups = platform::kHasControlGroups ? read_text("/proc/self/cgroup") : "";
    int limit = INT_MAX;
    for (const std::string controllers : {"", "cpu", "cpu,cpuacct"}) {
        const size_t found = groups.find(":" + controllers + ":/");
        if (found != std::string::npos) {
            const size_t start = found + controllers.size() + 2;
            const std::string group = groups.substr(start, groups.find('\n', start) - start);
            limit = std::min(limit, cgroup_cpu_limit("/sys/fs/cgroup/" + controllers, group));
        }
    }
    return limit;
}

// Racing first callers store the same value. Without the memory to read it, there is no limit yet.
int own_cgroup_cpu_limit() noexcept {
    static std::atomic<int> limit{0};
    try {
        return limit != 0 ? limit.load() : (limit = read_own_cgroup_cpu_limit());
    } catch (const std::bad_alloc &) {
        return INT_MAX;
    }
}

constexpr int64_t kShelfLifeMilliseconds = 10;
thread_local UsableCpus known_cpus;
thread_local int64_t known_since = 0;

}  // namespace

[[gnu::cold]] int cgroup_cpu_limit(const std::string &mount, std::string group) {
    int limit = INT_MAX;
    while (true) {
        const std::string folder = mount + group;
        limit = std::min({limit, quota_in_cpus(read_text(folder + "/cpu.max")),
                          quota_in_cpus(read_text(folder + "/cpu.cfs_quota_us") +
                                        read_text(folder + "/cpu.cfs_period_us"))});
        const size_t slash = group.rfind('/');
        if (slash == std::string::npos) {
            return limit;
        }
        group.resize(slash);
    }
}

const UsableCpus &usable_cpus() noexcept {
    if (known_cpus.count == 0 ||
        platform::coarse_milliseconds() - known_since >= kShelfLifeMilliseconds) {
        refresh_usable_cpus();
    }
    return known_cpus;
}

[[gnu::cold]] void refresh_usable_cpus() noexcept {
    UsableCpus cpus;
    cpus.mask = platform::allowed_cpus();
    const size_t count = cpus.mask.any() ? cpus.mask.count() : std::thread::hardware_concurrency();
    cpus.count = std::clamp(static_cast<int>(count), 1, own_cgroup_cpu_limit());
    known_cpus = cpus;
    known_since = platform::coarse_milliseconds();
}

}  // namespace sylvite::internal
