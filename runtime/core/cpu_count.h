#pragma once

#include <bitset>
#include <string>

namespace sylvite::internal {

struct UsableCpus {
    // The main thread's affinity mask, which is the process's, joined with the calling thread's.
    // Empty where the system has none.
    std::bitset<1024> mask;
    int count = 0;  // Capped by the control groups' quotas; at least 1.
};

// Masks change, so a thread's answer is read again once it is 10 ms old.
const UsableCpus &usable_cpus() noexcept;
void refresh_usable_cpus() noexcept;

// The system's number for the calling thread, as confine_thread takes it.
int own_thread_number();

// Does nothing if the mask is empty.
void confine_thread(int thread_number, const UsableCpus &cpus);

// The tightest CPU quota, rounded up, on the control group `group` ("/a/b") or an ancestor, in a
// version 1 or 2 hierarchy mounted at `mount`. INT_MAX if there is none.
int cgroup_cpu_limit(const std::string &mount, std::string group);

}  // namespace sylvite::internal
