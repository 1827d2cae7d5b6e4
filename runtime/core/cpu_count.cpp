#include "core/cpu_count.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <thread>

#if defined(__linux__)
#include <sched.h>
#endif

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

#if defined(__linux__)
// Lines of /proc/self/cgroup read "ID:CONTROLLERS:GROUP"; version 2 names no controllers.
int own_cgroup_cpu_limit() {
    const std::string groups = read_text("/proc/self/cgroup");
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
#endif

}  // namespace

int cgroup_cpu_limit(const std::string &mount, std::string group) {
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

int usable_cpu_count() {
    auto count = static_cast<int>(std::thread::hardware_concurrency());
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        count = CPU_COUNT(&allowed);
    }
    count = std::min(count, own_cgroup_cpu_limit());
#endif
    return std::max(count, 1);
}

}  // namespace sylvite::internal
