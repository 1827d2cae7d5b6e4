#pragma once

#include <string>

#include "platform/platform.h"

namespace sylvite::internal {

struct UsableCpus {
    platform::CpuMask mask;
    int count = 0;  // Capped by the control groups' quotas; at least 1.
};

// Masks change, so a thread's answer is read again once it is 10 ms old.
const UsableCpus &usable_cpus() noexcept;
void refresh_usable_cpus() noexcept;

// The tightest CPU quota, rounded up, on the control group `group` ("/a/b") or an ancestor, in a
// version 1 or 2 hierarchy mounted at `mount`. INT_MAX if there is none.
int cgroup_cpu_limit(const std::string &mount, std::string group);

}  // namespace sylvite::internal
