#pragma once

#include <string>

namespace sylvite::internal {

// The CPUs in the process's affinity mask, capped by its control groups' quotas; at least 1.
int usable_cpu_count();

// The tightest CPU quota, rounded up, on the control group `group` ("/a/b") or an ancestor, in a
// version 1 or 2 hierarchy mounted at `mount`. INT_MAX if there is none.
int cgroup_cpu_limit(const std::string &mount, std::string group);

}  // namespace sylvite::internal
